// Brings entries into rows, and each row into order. Keys are distinct within a row, so a key's place is the number of
// keys below it, and every key can find its own.
import type { Profile } from '../../context/profile';
import { dtypes } from '../../dtype';
import { defineKernel, input, output } from '../kernel';
import { forEach } from '../map';
import { forEachRow } from './csr';
import { forEachEntry, rowParameters } from './entries';

export type KeyDType = 'int32' | 'int64';

/** Keys that `sortRuns` orders at once. */
export const SORTED_RUN = 128;

/** Keys past the last that `sortRuns` may load, and ignores. */
export const SORT_OVERHANG = 16;

const keyParameters = (dtype: KeyDType) => ({ ...rowParameters, keys: input(dtype), sorted: output(dtype) });

/** Sorts each run of `SORTED_RUN` keys, counted from the start of its row. */
export const sortRuns = defineKernel('sort_runs', (profile, dtype: KeyDType) => {
  const { c } = dtypes[dtype];
  const byEntry = `
    const uint run = k - (k - begin) % ${SORTED_RUN}, run_end = min(run + ${SORTED_RUN}, end);
    const ${c} key = keys[k];
    uint place = run;
    #pragma unroll 4
    for (uint other = run; other < run_end; other++) place += keys[other] < key;
    sorted[place] = key;`;
  const byVector = `
    for (long k = begin; k < end; k += 16) {
      const long run = k - (k - begin) % ${SORTED_RUN}, run_end = min(run + ${SORTED_RUN}, (long)end);
      const ${c}16 own = vload16(0, keys + k);
      ${c}16 ranks = 0;
      for (long other = run; other < run_end; other++) ranks -= keys[other] < own;
      ${c} places[16];
      vstore16(ranks, 0, places);
      for (long part = 0; part < min(end - k, 16L); part++) sorted[run + places[part]] = keys[k + part];
    }`;
  return {
    parameters: keyParameters(dtype),
    body: profile.style === 'cpu' ? forEachRow(profile, byVector) : forEachEntry(byEntry),
  };
});

/** Merges each pair of sorted runs of `length` keys, a power of two. */
export const mergeRuns = defineKernel('merge_runs', (_, dtype: KeyDType) => ({
  parameters: { ...keyParameters(dtype), length: 'uint32' },
  body: forEachEntry(`
    const ${dtypes[dtype].c} key = keys[k];
    const uint run = (k - begin) & -length, partner = min(begin + (run ^ length), end);
    uint low = partner, high = min(partner + length, end);
    while (low < high) {
      const uint middle = (low + high) / 2;
      if (keys[middle] < key) low = middle + 1;
      else high = middle;
    }
    sorted[k - (run & length) + low - partner] = key;`),
}));

/**
 * Gives each item `i` the next `ticket` of its key. A GPU hands them out in any order. On a CPU each group serves one
 * range of keys, in the order of the items.
 */
function drawTickets(profile: Profile, use: string): string {
  if (profile.style === 'gpu') {
    return forEach(profile, 'count', `const int ticket = atomic_inc(&tickets[keys[i]]);\n${use}`);
  }
  return `
    const uint span = key_count / groups + 1, least = group * span;
    for (long i = 0; i < count; i++) {
      if (keys[i] - least >= span) continue;
      const int ticket = tickets[keys[i]]++;
      ${use}
    }`;
}

const ticketParameters = {
  count: 'int64',
  key_count: 'uint32',
  keys: input('int32'),
  tickets: output('int32'),
} as const;

/** Adds to `tickets` how often each key occurs. */
export const countKeys = defineKernel('count_keys', (profile) => ({
  parameters: ticketParameters,
  body: drawTickets(profile, ''),
}));

/** Lists the items key by key, given in `tickets` where each key's list begins. */
export const listByKey = defineKernel('list_by_key', (profile) => ({
  parameters: { ...ticketParameters, order: output('int32') },
  body: drawTickets(profile, 'order[ticket] = i;'),
}));
