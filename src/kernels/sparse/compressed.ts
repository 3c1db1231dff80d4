// Products straight from compressed sparse rows, with the work split by entries rather than by rows.
import type { Profile } from '../../context/profile';
import { arithmetic } from '../arithmetic';
import type { Traversal } from '../formula/pass';
import { defineKernel, input, output, type Pointer } from '../kernel';
import { forEach } from '../map';
import { defineReadOnce, readOnce } from '../nvidia';
import { declare, reduceGroup, type Accumulator } from '../reduce';
import { repeat } from '../text';
import type { Codec } from './codec';

const indexParameters = { row_pointers: input('int32'), column_indices: input('int32') };

/** For CPUs: each group finds its own range of rows, of equal cost, and sweeps it. */
export function sweptProduct(codec: Codec): Traversal {
  return {
    key: `swept ${codec.key}`,
    parameters: { ...indexParameters, ...codec.readerParameters },
    prelude: () => `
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

/**
 * How GPU kernels get the term for entry k. If the matrix has popular columns, x at those has been packed into
 * `popular_x`, which stays in the first cache, and their indices are complements of places there.
 */
export class Terms {
  readonly key: string;

  constructor(
    readonly codec: Codec,
    private readonly hasPopular: boolean,
  ) {
    this.key = `${codec.key} ${String(hasPopular)}`;
  }

  get parameters(): Record<'column_indices' | 'popular_x' | 'coded' | 'dictionary', Pointer> {
    return {
      column_indices: input('int32'),
      popular_x: input(this.codec.dtype),
      ...this.codec.readerParameters,
    };
  }

  prelude(profile: Profile): string {
    const { dtype, stored } = this.codec;
    const factor = this.hasPopular
      ? `column < 0 ? popular_x[~column] : ${readOnce(dtype, 'x[column]')}`
      : 'x[column]';
    return `
      ${defineReadOnce(profile, 'int32', stored, dtype)}
      static inline element factor_at(global const element* x, global const element* popular_x, int column) {
        return ${factor};
      }`;
  }

  at(k: string, x: string): string {
    return `multiply(${this.codec.read(k, true)}, factor_at(${x}, popular_x, ${readOnce('int32', `column_indices[${k}]`)}))`;
  }
}

/** Adds the uses of each column to `counts`, from every `step`th entry. */
export const countColumns = defineKernel('count_columns', (profile) => ({
  parameters: { count: 'int64', step: 'int64', column_indices: input('int32'), counts: output('int32') },
  body: forEach(profile, 'count', 'atomic_inc(&counts[column_indices[i * step]]);', {
    vectorize: false,
    unroll: 1,
  }),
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
export function blockedProduct(terms: Terms): Traversal {
  const { codec } = terms;
  return {
    key: `blocked ${terms.key}`,
    prelude: (profile) => terms.prelude(profile),
    parameters: {
      ...indexParameters,
      ...terms.parameters,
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
            terms[part + lane] = ${terms.at('k', x)};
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
export const sumPieces = defineKernel('sum_pieces', (profile, terms: Terms) => {
  const { codec } = terms;
  const sum: Accumulator = { name: 'sum', dtype: codec.dtype, reducer: 'sum' };
  return {
    parameters: {
      ...terms.parameters,
      x: input(codec.dtype),
      pieces: input('int32'),
      piece_sums: output(codec.dtype),
    },
    prelude: arithmetic(codec.dtype) + terms.prelude(profile),
    body: `
      ${codec.beginReading}
      ${declare(sum)}
      const long end = pieces[2 * group + 1];
      for (long first = (long)pieces[2 * group] + lane; first < end; first += 4 * GROUP_SIZE) {
        ${repeat(4, (b) => `const element term_${b} = ${terms.at(`min(first + ${b} * GROUP_SIZE, end - 1)`, 'x')};`)}
        ${repeat(4, (b) => `sum += first + ${b} * GROUP_SIZE < end ? term_${b} : (element)0;`)}
      }
      ${reduceGroup(profile, [sum], 'first')}
      if (lane == 0) piece_sums[group] = sum;`,
  };
});
