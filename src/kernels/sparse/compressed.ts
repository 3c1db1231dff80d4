// Products straight from compressed sparse rows, with the work split by entries rather than by rows.
import { arithmetic } from '../arithmetic';
import type { Traversal } from '../formula/pass';
import { defineKernel, input, output } from '../kernel';
import { declare, reduceGroup, type Accumulator } from '../reduce';
import type { Codec } from './codec';

const indexParameters = { row_pointers: input('int32'), column_indices: input('int32') };

/** For CPUs: each group finds its own range of rows, of equal cost, and sweeps it. */
export function sweptProduct(codec: Codec): Traversal {
  return {
    key: `swept ${codec.key}`,
    parameters: { ...indexParameters, ...codec.readerParameters },
    prelude: `
      static inline long first_row_of(global const int* row_pointers, long rows, long share, long shares) {
        const long cost = (row_pointers[rows] + 2 * rows) * share / shares;
        long low = 0, high = rows;
        while (low < high) {
          const long middle = (low + high) / 2;
          if (row_pointers[middle] + 2 * middle < cost) low = middle + 1;
          else high = middle;
        }
        return low;
      }`,
    loop({ x, finishRow, forEachRow }) {
      const term = (k: string): string => `multiply(${codec.read(k)}, ${x}[column_indices[${k}]])`;
      const boundary = (share: string): string => `first_row_of(row_pointers, count, ${share}, groups)`;
      // Two sums halve the chain of additions. Vector gathers would be slower than scalar loads.
      const body = `
        element even = 0, odd = 0;
        const long end = row_pointers[i + 1];
        long k = row_pointers[i];
        #pragma clang loop vectorize(disable) unroll(disable)
        for (; k + 1 < end; k += 2) {
          even += ${term('k')};
          odd += ${term('k + 1')};
        }
        if (k < end) even += ${term('k')};
        ${finishRow('even + odd')}`;
      return `
        ${codec.beginReading}
        ${forEachRow(body, { vectorize: false, chunk: [boundary('group'), boundary('group + 1')] })}`;
    },
  };
}

/** The most terms, and the most rows, in one block. */
export const BLOCK_TERMS = 1024;
const RUN = 16;

/**
 * For GPUs. A group loads the terms of a block of rows side by side, then adds up each row. Sums of aligned runs keep
 * one long row among short ones from holding the group up. A row too long for a block has been cut in pieces, whose
 * sums are its terms.
 *
 * `blocks` has four words each: first row, rows, first entry (or the complement of the first piece), terms.
 */
export function blockedProduct(codec: Codec): Traversal {
  return {
    key: `blocked ${codec.key}`,
    parameters: {
      ...indexParameters,
      ...codec.readerParameters,
      blocks: input('int32'),
      block_count: 'uint32',
      piece_sums: input(codec.dtype),
    },
    loop: ({ x, finishRow }) => `
      ${codec.beginReading}
      local element terms[${BLOCK_TERMS}], runs[${BLOCK_TERMS / RUN}];
      for (uint index = group; index < block_count; index += groups) {
        const int4 block = ((global const int4*)blocks)[index];
        const int first_row = block.x, row_count = block.y, first = block.z, term_count = block.w;
        if (first < 0) {
          for (int t = lane; t < term_count; t += GROUP_SIZE) terms[t] = piece_sums[~first + t];
        } else if (term_count > 0) {
          #pragma unroll 4
          for (int part = 0; part < ${BLOCK_TERMS}; part += GROUP_SIZE) {
            const int k = first + min(part + (int)lane, term_count - 1);
            terms[part + lane] = multiply(${codec.read('k')}, ${x}[column_indices[k]]);
          }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int run = lane; run < term_count / ${RUN}; run += GROUP_SIZE) {
          element sum = 0;
          // Each lane starts at another place, and so in another bank.
          for (int t = 0; t < ${RUN}; t++) sum += terms[run * ${RUN} + (t + run) % ${RUN}];
          runs[run] = sum;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (long i = (long)first_row + lane; i < first_row + row_count; i += GROUP_SIZE) {
          int t = first < 0 ? 0 : row_pointers[i] - first;
          const int end = first < 0 ? term_count : row_pointers[i + 1] - first;
          element product = 0;
          while (t < end) {
            const bool is_run = t % ${RUN} == 0 && t + ${RUN} <= end;
            product += is_run ? runs[t / ${RUN}] : terms[t];
            t += is_run ? ${RUN} : 1;
          }
          ${finishRow('product')}
        }
        barrier(CLK_LOCAL_MEM_FENCE);
      }`,
  };
}

/** One group for each piece of a long row. `pieces` has two words each: its first entry and its end. */
export const sumPieces = defineKernel('sum_pieces', (profile, codec: Codec) => {
  const sum: Accumulator = { name: 'sum', dtype: codec.dtype, reducer: 'sum' };
  return {
    parameters: {
      column_indices: input('int32'),
      ...codec.readerParameters,
      x: input(codec.dtype),
      pieces: input('int32'),
      piece_sums: output(codec.dtype),
    },
    prelude: arithmetic(codec.dtype),
    body: `
      ${codec.beginReading}
      ${declare(sum)}
      const long end = pieces[2 * group + 1];
      #pragma unroll 4
      for (long k = (long)pieces[2 * group] + lane; k < end; k += GROUP_SIZE) {
        sum += multiply(${codec.read('k')}, x[column_indices[k]]);
      }
      ${reduceGroup(profile, [sum], 'first')}
      if (lane == 0) piece_sums[group] = sum;`,
  };
});
