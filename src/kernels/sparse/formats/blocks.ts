// For CPUs: compressed rows that consist of dense square blocks, as those of a solid's nodes do. The values stay in their
// order, and each block keeps only the index of its first column.
import { dtypes, isComplex } from '../../../dtype';
import type { Traversal } from '../../formula/pass';
import { defineKernel, input, output } from '../../kernel';
import { repeat } from '../../text';
import { forEachRow, patternParameters } from '../csr';
import type { Codec } from './codec';
import { evenChunk, firstRowOf } from './compressed';

/** Writes `block_columns`, unless it finds a row that is not made of such blocks. Then it sets `is_irregular`. */
export const indexBlocks = defineKernel('index_blocks', (profile) => ({
  parameters: {
    ...patternParameters,
    size: 'int32',
    block_columns: output('int32'),
    is_irregular: output('int32'),
  },
  body: `
    int difference = 0;
    ${forEachRow(
      profile,
      `const int down = (uint)i % size, length = end - begin;
       const int first = row_pointers[i - down], last = row_pointers[i - down + size];
       difference |= length % size | (last - first != (long)size * length);
       if (difference) break;
       // Columns ascend, so a block's two ends settle those between.
       for (int k = 0, block = first / (size * size); k < length; k += size, block++) {
         const int column = column_indices[first + k];
         difference |= (column_indices[begin + k] - column) | (column_indices[begin + k + size - 1] - column - (size - 1));
         if (down == 0) block_columns[block] = column;
       }`,
    )}
    if (difference) atomic_or(is_irregular, 1);`,
}));

/** The rows of a block share their loads of x, so all their sums are formed when the first is asked for. */
export function blockRowProduct(codec: Codec, size: number): Traversal {
  const isVectorized = !isComplex(codec.dtype) && (codec.kind === 'plain' || codec.kind === 'narrow');
  const vector = `${dtypes[codec.dtype].c}${size}`;
  const rowStart = (down: number): string => `k + ${down} * length`;
  return {
    key: `blocks ${size} ${codec.key}`,
    parameters: { row_pointers: input('int32'), block_columns: input('int32'), ...codec.readerParameters },
    prelude: () => firstRowOf,
    loop({ x, finishRow, forEachRow }) {
      const inVectors = {
        start: repeat(size, (down) => `${vector} terms_${down} = 0;`),
        add: `
          const ${vector} factors = vload${size}(0, ${x} + column);
          ${repeat(size, (down) => `terms_${down} += convert_${vector}(vload${size}(0, coded + ${rowStart(down)})) * factors;`)}`,
        total: (down: number) => `terms_${down}.x + terms_${down}.y${size === 3 ? ` + terms_${down}.z` : ''}`,
      };
      const term = (down: number, across: number): string =>
        `terms_${down} += multiply(${codec.read(`${rowStart(down)} + ${across}`)}, ${x}[column + ${across}]);`;
      const inElements = {
        start: repeat(size, (down) => `element terms_${down} = 0;`),
        add: repeat(size ** 2, (at) => term(at % size, Math.floor(at / size))),
        total: (down: number) => `terms_${down}`,
      };
      const { start, add, total } = isVectorized ? inVectors : inElements;
      const row = `
        if (sums_used == ${size}) {
          const long begin = row_pointers[i], length = row_pointers[i + 1] - begin;
          global const int* next_column = block_columns + (uint)begin / ${size ** 2};
          ${start}
          #pragma clang loop vectorize(disable) unroll(disable)
          for (long k = begin; k < begin + length; k += ${size}) {
            const long column = *next_column++;
            ${add}
          }
          ${repeat(size, (down) => `row_sums[${down}] = ${total(down)};`)}
          sums_used = 0;
        }
        const element product = row_sums[sums_used++];
        ${finishRow('product')}`;
      return `
        ${codec.beginReading}
        element row_sums[${size}];
        int sums_used = ${size};
        ${forEachRow(row, { vectorize: false, chunk: evenChunk(size) })}`;
    },
  };
}
