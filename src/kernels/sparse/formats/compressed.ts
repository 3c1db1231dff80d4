// Products straight from compressed sparse rows, with the work split by entries rather than by rows.
import type { Profile } from '../../../context/profile';
import { dtypes } from '../../../dtype';
import { arithmetic } from '../../arithmetic';
import type { Traversal } from '../../formula/pass';
import { defineKernel, input, output } from '../../kernel';
import { forEachScalar } from '../../map';
import { defineReadOnce, readOnce } from '../../nvidia';
import { declare, reduceGroup, type Accumulator } from '../../reduce';
import { repeat } from '../../text';
import { indexParameters } from '../csr';
import type { Codec } from './codec';

/** Defines `first_row_of`: where one of so many shares of equal cost begins. */
export const firstRowOf = `
  static inline long first_row_of(global const int* row_pointers, long rows, long share, long shares) {
    const long cost = (row_pointers[rows] + 2 * rows) * share / shares;
    long low = 0, high = rows;
    while (low < high) {
      const long middle = (low + high) / 2;
      if (row_pointers[middle] + 2 * middle < cost) low = middle + 1;
      else high = middle;
    }
    return low;
  }`;

/** The range of rows for a CPU's group, with both ends at a multiple of `alignment`. It needs `firstRowOf`. */
export function evenChunk(alignment = 1): [begin: string, end: string] {
  const boundary = (share: string): string =>
    `first_row_of(row_pointers, count, ${share}, groups) / ${alignment} * ${alignment}`;
  return [boundary('group'), boundary('group + 1')];
}

/** For CPUs: each group finds its own range of rows, of equal cost, and sweeps it. */
export function sweptProduct(codec: Codec): Traversal {
  return {
    key: `swept ${codec.key}`,
    parameters: { ...indexParameters, ...codec.readerParameters },
    prelude: () => firstRowOf,
    loop({ x, finishRow, forEachRow }) {
      const term = (k: string): string => `multiply(${codec.read(k)}, ${x}[column_indices[${k}]])`;
      const { c, bytes } = dtypes[codec.dtype];
      const bits = bytes === 16 ? 'long2' : bytes === 8 ? 'long' : 'int';
      // Two sums halve the chain of additions. Vector gathers would be slower than scalar loads. A row's odd entry is
      // masked in, since a branch on that is mispredicted half the time.
      const body = `
        element even = 0, odd = 0;
        const long end = row_pointers[i + 1];
        long k = row_pointers[i];
        if (k < end) even = as_${c}(as_${bits}(${term('end - 1')}) & (${bits})(-((end - k) & 1)));
        #pragma clang loop vectorize(disable) unroll(disable)
        for (; k + 1 < end; k += 2) {
          even += ${term('k')};
          odd += ${term('k + 1')};
        }
        ${finishRow('even + odd')}`;
      return `
        ${codec.beginReading}
        ${forEachRow(body, { vectorize: false, chunk: evenChunk() })}`;
    },
  };
}

const BATCH = 4;

const streamingPrelude = (profile: Profile, codec: Codec): string =>
  defineReadOnce(profile, 'int32', codec.stored);

/**
 * Loads `term_0` onwards: the terms of entries `k`, `k + GROUP_SIZE` and so on, which stop at `last`. Each kind of load
 * is issued for the whole batch before the first is needed. With `hasFrequent`, a negative column is the complement of
 * a place in `frequent_x`.
 */
function loadTerms(codec: Codec, hasFrequent: boolean, x: string, k: string, last: string): string {
  const factor = (column: string): string =>
    hasFrequent ? `*(${column} < 0 ? frequent_x + ~${column} : ${x} + ${column})` : `${x}[${column}]`;
  return `
    ${repeat(BATCH, (b) => `const uint entry_${b} = min((uint)(${k}) + ${b} * GROUP_SIZE, (uint)(${last}));`)}
    ${repeat(BATCH, (b) => `const int column_${b} = ${readOnce('int32', `column_indices[entry_${b}]`)};`)}
    ${repeat(BATCH, (b) => `const element value_${b} = ${codec.read(`entry_${b}`, true)};`)}
    ${repeat(BATCH, (b) => `const element factor_${b} = ${factor(`column_${b}`)};`)}
    ${repeat(BATCH, (b) => `const element term_${b} = multiply(value_${b}, factor_${b});`)}`;
}

/** Adds the uses of each column to `counts`, from every `step`th entry. */
export const countColumns = defineKernel('count_columns', (profile) => ({
  parameters: { count: 'int64', step: 'int64', column_indices: input('int32'), counts: output('int32') },
  body: forEachScalar(profile, 'count', 'atomic_inc(&counts[column_indices[i * step]]);'),
}));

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
export function blockedProduct(codec: Codec, hasFrequent: boolean): Traversal {
  const addUp = (array: string, begin: string, end: string): string => `
    for (int t = ${begin}; t < ${end}; t += ${BATCH}) {
      ${repeat(BATCH, (b) => `const element part_${b} = t + ${b} < ${end} ? ${array}[t + ${b}] : (element)0;`)}
      product += (part_0 + part_1) + (part_2 + part_3);
    }`;
  return {
    key: `blocked ${codec.key} ${String(hasFrequent)}`,
    prelude: (profile) => streamingPrelude(profile, codec),
    parameters: {
      ...indexParameters,
      ...codec.readerParameters,
      frequent_x: input(codec.dtype),
      blocks: input('int32'),
      block_count: 'uint32',
      piece_sums: input(codec.dtype),
    },
    loop: ({ x, finishRow }) => `
      ${codec.beginReading}
      local element terms[${BLOCK_TERMS}], runs[${BLOCK_TERMS / RUN}];
      global const int4* block = (global const int4*)blocks;
      int4 next = group < block_count ? block[group] : (int4)0;
      for (uint index = group; index < block_count; index += groups) {
        const int first_row = next.x, row_count = next.y, first = next.z, term_count = next.w;
        // The next block's words and this block's first pointers are loaded early, to overlap the loads of the terms.
        next = block[min(index + groups, block_count - 1)];
        const long own_row = first_row + min((int)lane, row_count - 1);
        const int own_begin = row_pointers[own_row], own_end = row_pointers[own_row + 1];
        if (first < 0) {
          for (int t = lane; t < term_count; t += GROUP_SIZE) terms[t] = piece_sums[~first + t];
        } else {
          for (int t = lane; t < term_count; t += ${BATCH} * GROUP_SIZE) {
            ${loadTerms(codec, hasFrequent, x, 'first + t', 'first + term_count - 1')}
            ${repeat(BATCH, (b) => `terms[t + ${b} * GROUP_SIZE] = term_${b};`)}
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
          const int begin = first < 0 ? 0 : (i == own_row ? own_begin : row_pointers[i]) - first;
          const int end = first < 0 ? term_count : (i == own_row ? own_end : row_pointers[i + 1]) - first;
          const int first_run = (begin + ${RUN - 1}) / ${RUN}, end_run = end / ${RUN};
          const bool has_runs = first_run < end_run;
          element product = 0;
          ${addUp('terms', 'begin', `(has_runs ? first_run * ${RUN} : end)`)}
          if (has_runs) {
            ${addUp('runs', 'first_run', 'end_run')}
            ${addUp('terms', `end_run * ${RUN}`, 'end')}
          }
          ${finishRow('product')}
        }
        barrier(CLK_LOCAL_MEM_FENCE);
      }`,
  };
}

/** One group for each piece of a long row. `pieces` has two words each: its first entry and its end. */
export const sumPieces = defineKernel('sum_pieces', (profile, codec: Codec, hasFrequent: boolean) => {
  const sum: Accumulator = { name: 'sum', dtype: codec.dtype, reducer: 'sum' };
  return {
    parameters: {
      column_indices: input('int32'),
      ...codec.readerParameters,
      x: input(codec.dtype),
      frequent_x: input(codec.dtype),
      pieces: input('int32'),
      piece_sums: output(codec.dtype),
    },
    prelude: arithmetic(codec.dtype) + streamingPrelude(profile, codec),
    body: `
      ${codec.beginReading}
      ${declare(sum)}
      const long end = pieces[2 * group + 1];
      for (long k = (long)pieces[2 * group] + lane; k < end; k += ${BATCH} * GROUP_SIZE) {
        ${loadTerms(codec, hasFrequent, 'x', 'k', 'end - 1')}
        ${repeat(BATCH, (b) => `sum += k + ${b} * GROUP_SIZE < end ? term_${b} : (element)0;`)}
      }
      ${reduceGroup(profile, [sum], 'first')}
      if (lane == 0) piece_sums[group] = sum;`,
  };
});
