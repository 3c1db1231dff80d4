// Reads and writes the listed rows and columns of a dense array, which has any strides.
import { dtypes, type DType } from '../dtype';
import { conjugatedIf } from './arithmetic';
import { forEachCell } from './grid';
import { defineKernel, input, output } from './kernel';
import { forEachScalar } from './map';
import { SimdLoop } from './simd';

/** Which rows, or columns, of an array take part: all, those of a list, or the `only` one that a vector has. */
export type Coverage = 'all' | 'listed' | 'only';

/** What a value does to the element that it goes to. */
export type ScatterMode = 'assign' | 'add';

const indexOf = (coverage: Coverage, list: string, position: string): string =>
  ({ all: position, listed: `${list}[${position}]`, only: '0' })[coverage];

/** Fills a packed `target` of `count` elements, with `columns` to a row. */
export const gatherCells = defineKernel(
  'gather_cells',
  (profile, dtype: DType, rows: Coverage, columns: Coverage, conjugates: boolean) => {
    const [row, column] = [indexOf(rows, 'row_list', 'row'), indexOf(columns, 'column_list', 'column')];
    const value = conjugatedIf(conjugates, `source[${row} * row_stride + ${column} * column_stride]`, dtype);
    const simd = new SimdLoop();
    simd.isScattered = true;
    return {
      parameters: {
        count: 'int64',
        columns: 'int64',
        row_list: input('int32'),
        column_list: input('int32'),
        source: input(dtype),
        row_stride: 'int64',
        column_stride: 'int64',
        target: output(dtype),
      } as const,
      body: forEachCell(
        profile,
        { statements: '', stores: [{ dtype, address: 'target[i]', value }] },
        { isCrossed: false, simd },
      ),
    };
  },
);

/** `values` has `rows` rows and `columns` columns, and `target` has `height` rows. */
const scatterParameters = (dtype: DType, listDType: DType) =>
  ({
    rows: 'int64',
    columns: 'int64',
    row_list: input(listDType),
    column_list: input(listDType),
    values: input(dtype),
    values_row_stride: 'int64',
    values_column_stride: 'int64',
    chunk_sums: input(dtype),
    target: output(dtype),
    height: 'int64',
    row_stride: 'int64',
    column_stride: 'int64',
  }) as const;

const valueAt = (row: string, column: string, conjugates: boolean, dtype: DType): string =>
  conjugatedIf(conjugates, `values[${row} * values_row_stride + ${column} * values_column_stride]`, dtype);

/** Positions that a group sifts at once, without a branch to mispredict. */
const SIFTED = 256;

/** For CPUs. Each group owns a range of the target's rows, and takes their values in the order given. */
export const scatterInOrder = defineKernel(
  'scatter_in_order',
  (_, dtype: DType, mode: ScatterMode, rows: Coverage, columns: Coverage, conjugates: boolean) => {
    const place = `${indexOf(rows, 'row_list', 'i')} * row_stride + ${indexOf(columns, 'column_list', 'j')} * column_stride`;
    const scatterRow = `
      for (long j = 0; j < ${columns === 'only' ? 1 : 'columns'}; j++)
        target[${place}] ${mode === 'add' ? '+=' : '='} ${valueAt('i', 'j', conjugates, dtype)};`;
    const ownRows = `
      for (long i = least; i < min(least + span, rows); i++) {
        ${scatterRow}
      }`;
    const listedRows = `
      for (long first = 0; first < rows; first += ${SIFTED}) {
        int owned[${SIFTED}], count = 0;
        for (long i = first; i < min(first + ${SIFTED}, rows); i++) {
          owned[count] = i;
          count += (ulong)(row_list[i] - least) < span;
        }
        for (int k = 0; k < count; k++) {
          const long i = owned[k];
          ${scatterRow}
        }
      }`;
    return {
      parameters: scatterParameters(dtype, 'int32'),
      body: `
        const long span = (height + groups - 1) / groups, least = group * span;
        ${rows === 'listed' ? listedRows : ownRows}`,
    };
  },
);

/** So many values of one index are summed apart, so that no work-item has to add all those of a frequent index. */
export const CHUNK_KEYS = 128;

type AxisName = 'row' | 'column';

/** The axis whose keys `sumChunks` serves, and the other. */
export function chunkedAxes(
  mode: ScatterMode,
  rows: Coverage,
  columns: Coverage,
): [AxisName, AxisName] | undefined {
  if (mode !== 'add' || (rows === 'listed') === (columns === 'listed')) return undefined;
  return rows === 'listed' ? ['row', 'column'] : ['column', 'row'];
}

/** For GPUs. Sums the values of each chunk of one axis's sorted keys that has a single index, at each place of the other axis. */
export const sumChunks = defineKernel('sum_chunks', (profile, dtype: DType, conjugates: boolean) => ({
  parameters: {
    count: 'int64',
    columns: 'int64',
    keys: input('int64'),
    values: input(dtype),
    values_row_stride: 'int64',
    values_column_stride: 'int64',
    chunk_sums: output(dtype),
  } as const,
  body: forEachScalar(
    profile,
    'count',
    `const long chunk = i / columns, column = i - chunk * columns, first = chunk * ${CHUNK_KEYS};
     if (keys[first] >> 32 == keys[first + ${CHUNK_KEYS - 1}] >> 32) {
       ${dtypes[dtype].c} sum = 0;
       #pragma unroll 8
       for (int k = 0; k < ${CHUNK_KEYS}; k++)
         sum += ${valueAt('(keys[first + k] & INT_MAX)', 'column', conjugates, dtype)};
       chunk_sums[i] = sum;
     }`,
  ),
}));

/** C code that takes a whole chunk of keys at once, if one begins at the loop's place. */
const takeChunk = ([axis, other]: [AxisName, AxisName]): string => `
  const long last = next_${axis} + ${CHUNK_KEYS - 1};
  if (next_${axis} % ${CHUNK_KEYS} == 0 && last < ${axis}s && ${axis}_list[last] >> 32 == ${axis}) {
    result += chunk_sums[next_${axis} / ${CHUNK_KEYS} * ${other}s + ${other}_at];
    next_${axis} = last;
    continue;
  }`;

/** C code for one axis of `scatterSorted`, whose work-item has the place `at` among that axis's sorted keys. */
function sortedAxis(axis: AxisName, coverage: Coverage, mode: ScatterMode) {
  const [at, keys] = [`${axis}_at`, `${axis}_list`];
  if (coverage !== 'listed') return { index: at, isOwner: 'true', loop: '', position: at };
  const repeats = (other: string): string => `${keys}[${other}] >> 32 == ${axis}`;
  const [index, next] = [`${keys}[${at}] >> 32`, `next_${axis}`];
  return mode === 'assign'
    ? {
        index,
        isOwner: `!(${at} + 1 < ${axis}s && ${repeats(`${at} + 1`)})`,
        loop: '',
        position: `(${keys}[${at}] & INT_MAX)`,
      }
    : {
        index,
        isOwner: `!(${at} > 0 && ${repeats(`${at} - 1`)})`,
        loop: `for (long ${next} = ${at}; ${next} < ${axis}s && ${repeats(next)}; ${next}++)`,
        position: `(${keys}[${next}] & INT_MAX)`,
      };
}

/**
 * For GPUs. The lists hold sorted keys, each an index and then its position. One work-item owns each element of the
 * target: it assigns the last of its values, or adds them all in a fixed order.
 */
export const scatterSorted = defineKernel(
  'scatter_sorted',
  (profile, dtype: DType, mode: ScatterMode, rows: Coverage, columns: Coverage, conjugates: boolean) => {
    const [row, column] = [sortedAxis('row', rows, mode), sortedAxis('column', columns, mode)];
    const chunked = chunkedAxes(mode, rows, columns);
    return {
      parameters: scatterParameters(dtype, 'int64'),
      body: forEachScalar(
        profile,
        'rows * columns',
        `const long row_at = ${columns === 'only' ? 'i' : 'i / columns'}, column_at = i - row_at * columns;
         const long row = ${row.index}, column = ${column.index};
         if (${row.isOwner} && ${column.isOwner}) {
           const long place = row * row_stride + column * column_stride;
           ${dtypes[dtype].c} result${mode === 'add' ? ' = target[place]' : ''};
           ${row.loop}
           ${column.loop} {
             ${chunked ? takeChunk(chunked) : ''}
             result ${mode === 'add' ? '+=' : '='} ${valueAt(row.position, column.position, conjugates, dtype)};
           }
           target[place] = result;
         }`,
      ),
    };
  },
);
