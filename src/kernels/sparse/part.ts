// Picks entries out of compressed rows, and moves values by index.
import { isComplex, type DType, type FloatDType } from '../../dtype';
import { defineKernel, input, output } from '../kernel';
import { forEach, shortLoop } from '../map';
import { patternParameters } from './csr';

/** Defines `seek`: the first place from `begin` whose column is at least `column`. Near places are found soonest. */
export const seek = `
  static inline int seek(global const int* column_indices, int begin, int end, long column) {
    if (end - begin <= 32) {
      while (begin < end && column_indices[begin] < column) begin++;
      return begin;
    }
    while (begin < end) {
      const int middle = begin + (end - begin) / 2;
      if (column_indices[middle] < column) begin = middle + 1;
      else end = middle;
    }
    return begin;
  }`;

/** For each slot, finds the run of its row's entries that lies in a band and in the row's diagonal block. */
export const measureBand = defineKernel('measure_band', (profile, isOrdered: boolean) => ({
  parameters: {
    ...patternParameters,
    ...(isOrdered && { order: input('int32') }),
    lowest: 'int64',
    highest: 'int64',
    block_size: 'uint32',
    starts: output('int32'),
    lengths: output('int32'),
  } as const,
  prelude: seek,
  body: forEach(
    profile,
    'rows',
    `const uint row = ${isOrdered ? 'order[i]' : 'i'};
     const long corner = block_size < rows ? row - row % block_size : 0;
     const int row_end = row_pointers[row + 1];
     const int begin = seek(column_indices, row_pointers[row], row_end, max(row + lowest, corner));
     starts[i] = begin;
     lengths[i] = seek(column_indices, begin, row_end, min(row + highest + 1, corner + block_size)) - begin;`,
    { vectorize: false, unroll: 1 },
  ),
}));

/** Packs one run of `source` for each row. */
export const copyRuns = defineKernel('copy_runs', (profile, dtype: DType) => ({
  parameters: {
    rows: 'int64',
    row_pointers: input('int32'),
    starts: input('int32'),
    source: input(dtype),
    packed: output(dtype),
  } as const,
  body: forEach(
    profile,
    'rows',
    `const int begin = row_pointers[i], end = row_pointers[i + 1], shift = starts[i] - begin;
     ${shortLoop(profile)}
     for (int k = begin; k < end; k++) packed[k] = source[k + shift];`,
    { vectorize: false, unroll: 1 },
  ),
}));

/** Permutes, and scales by powers of 2 that the dtype itself may be unable to hold. */
export const gatherScaled = defineKernel('gather_scaled', (profile, dtype: FloatDType) => ({
  parameters: {
    count: 'int64',
    sources: input('int32'),
    exponents: input('int32'),
    x: input(dtype),
    y: output(dtype),
  } as const,
  body: forEach(
    profile,
    'count',
    `y[i] = ldexp(x[sources[i]], (${isComplex(dtype) ? 'int2' : 'int'})exponents[i]);`,
    { vectorize: false },
  ),
}));
