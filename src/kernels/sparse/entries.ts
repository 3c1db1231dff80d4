// Work that is split by entries, so that one long row holds nobody up.
import { groupsFor, type Profile } from '../../context/profile';
import { defineKernel, input, output } from '../kernel';

export const rowParameters = { rows: 'int64', row_pointers: input('int32') } as const;

/** A GPU gets many more groups than it runs at once, which evens out entries of unequal cost. */
export function entryGroups(profile: Profile, entries: number): number {
  const maxGroups = profile.style === 'gpu' ? 8 * profile.maxGroups : profile.maxGroups;
  return groupsFor({ ...profile, maxGroups }, entries);
}

/** One work-item for each entry `k`. It lies in row `i`, whose entries are `begin` to `end`. */
export const forEachEntry = (body: string): string => `{
  const uint entries = row_pointers[rows], share = (entries / groups + GROUP_SIZE) & -GROUP_SIZE;
  const uint share_end = min((group + 1) * share, entries);
  uint i = 0, begin = 0, end = 0;
  for (uint k = group * share + lane; k < share_end; k += GROUP_SIZE) {
    if (k >= end) {
      // Rows only move forward, so gallop from the last one.
      uint leap = 1;
      for (; i + leap < rows && row_pointers[i + leap] <= k; leap *= 2) i += leap;
      for (leap /= 2; leap > 0; leap /= 2) {
        if (i + leap < rows && row_pointers[i + leap] <= k) i += leap;
      }
      begin = row_pointers[i];
      end = row_pointers[i + 1];
    }
    ${body}
  }
}`;

/** Writes the row of each entry. */
export const expandRows = defineKernel('expand_rows', () => ({
  parameters: { ...rowParameters, row_indices: output('int32') },
  body: forEachEntry('row_indices[k] = i;'),
}));
