// Kernels in which a row needs the results of the rows that its entries name.
import type { Profile } from '../../context/profile';
import type { FloatDType } from '../../dtype';
import { arithmetic } from '../arithmetic';
import { defineKernel, input, output, type KernelText, type Parameters } from '../kernel';
import { shortLoop } from '../map';
import { csrParameters } from './csr';

/**
 * `forward` and `backward`: one work-item takes the rows of a block one after another.
 * `levels`: a group takes steps, each of a few independent rows, with a team of work-items for each row.
 */
export type SweepForm = 'forward' | 'backward' | 'levels';

/** A team is large enough to leave each member at most this many entries, if the group allows. */
export const ENTRIES_PER_MEMBER = 4;

const levelParameters = {
  first_task: 'int32',
  task_starts: input('int32'),
  step_starts: input('int32'),
  step_lengths: input('int32'),
  order: input('int32'),
} as const;

/**
 * Runs the body for each row `i`, in place `slot` of the schedule, after all rows that it depends on. The body also
 * sees `team` and `member`. In the `levels` form the whole group runs it, so that it may hold barriers: `is_active`
 * tells who has a row, and `longest` is the most entries that a row of the step depends on.
 */
export function sweep(profile: Profile, form: SweepForm, text: KernelText, declarations = ''): KernelText {
  const own: Parameters = form === 'levels' ? levelParameters : { block_size: 'int64' };
  const parameters = { ...text.parameters, ...own };
  if (form !== 'levels') {
    const loop = form === 'forward' ? 'long i = first; i < last; i++' : 'long i = last - 1; i >= first; i--';
    const body = `
      const int team = 1, member = 0;
      for (long first = group * block_size; first < rows; first += groups * block_size) {
        const long last = min(first + block_size, rows);
        for (${loop}) {
          ${text.body}
        }
      }`;
    return { ...text, parameters, body, groupSize: 1 };
  }
  const body = `
    ${declarations}
    const int last_step = task_starts[first_task + group + 1];
    for (int step = task_starts[first_task + group]; step < last_step; step++) {
      const int first = step_starts[step], last = step_starts[step + 1], longest = step_lengths[step];
      const int team_bits = 32 - clz(min(max(longest - 1, 0) / ${ENTRIES_PER_MEMBER}, GROUP_SIZE - 1));
      const int team = 1 << team_bits, member = lane & (team - 1);
      for (long pass = first; pass < last; pass += GROUP_SIZE >> team_bits) {
        const bool is_active = pass + (lane >> team_bits) < last;
        const int slot = is_active ? pass + (lane >> team_bits) : first;
        const int i = order[slot];
        ${text.body}
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
      }
    }`;
  return { ...text, parameters, body, groupSize: profile.groupSize };
}

/** Solves (I + T) x = b, (I + T) x = diagonal · b, or (diagonal + T) x = b. */
export type DiagonalRole = 'unit' | 'scales' | 'divides';

/** The rows of T are strictly triangular, and stored in the schedule's order. */
export const substitute = defineKernel(
  'substitute',
  (profile, dtype: FloatDType, form: SweepForm, role: DiagonalRole) => {
    const given = role === 'scales' ? 'multiply(diagonal[i], b[i])' : 'b[i]';
    const subtract = 'rest -= multiply(values[k], x[column_indices[k]]);';
    const store = `x[i] = ${role === 'divides' ? 'divide(rest, diagonal[i])' : 'rest'};`;
    // The nearest column comes last, as its unknown is the last to be ready.
    const alone = `
      const long begin = row_pointers[i], end = row_pointers[i + 1];
      element rest = ${given};
      ${shortLoop(profile)}
      for (${form === 'forward' ? 'long k = begin; k < end; k++' : 'long k = end - 1; k >= begin; k--'}) ${subtract}
      ${store}`;
    const inTeams = `
      const uint end = is_active ? row_pointers[slot + 1] : 0;
      element rest = member == 0 ? ${given} : (element)0;
      for (uint k = (uint)row_pointers[slot] + member; k < end; k += team) ${subtract}
      for (int distance = team >> 1; distance > 0; distance >>= 1) {
        if (member >= distance && member < 2 * distance) shares[lane] = rest;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < distance) rest += shares[lane + distance];
      }
      if (is_active && member == 0) ${store}`;
    const parameters = {
      ...csrParameters(dtype),
      ...(role !== 'unit' && { diagonal: input(dtype) }),
      b: input(dtype),
      x: output(dtype),
    };
    const text = { parameters, prelude: arithmetic(dtype), body: form === 'levels' ? inTeams : alone };
    return sweep(profile, form, text, 'local element shares[GROUP_SIZE];');
  },
);
