// The Galerkin product for plain aggregation, which only adds up the entries between each two aggregates.
// The pattern that the merging kernels walk is the coarse one.
import type { FloatDType } from '../../dtype';
import { arithmetic } from '../arithmetic';
import { defineKernel, input, output } from '../kernel';
import { forEachRow, findEntry, patternParameters } from '../sparse/csr';
import { forEachEntry } from '../sparse/entries';
import { forEachRowCyclically } from '../sparse/product-pattern';

/** Gives each entry of the fine matrix its coarse column. One that has none gets its row's, which is there anyway. */
export const coarsenColumns = defineKernel('coarsen_columns', (profile) => ({
  parameters: { ...patternParameters, aggregates: input('int32'), coarse_columns: output('int32') },
  body: forEachRow(
    profile,
    `const int own = max(aggregates[i], 0);
     #pragma clang loop vectorize(disable)
     for (int k = begin; k < end; k++) {
       const int column = aggregates[column_indices[k]];
       coarse_columns[k] = column < 0 ? own : column;
     }`,
  ),
}));

const mergeParameters = (dtype: FloatDType) => ({
  ...patternParameters,
  values: output(dtype),
  aggregates: input('int32'),
  member_pointers: input('int32'),
  members: input('int32'),
  fine_pointers: input('int32'),
  fine_columns: input('int32'),
  fine_values: input(dtype),
});

/** Visits each `term` of coarse row `i`, and its coarse `column`, which is -1 for a point in no aggregate. */
const forEachTerm = (body: string): string => `
  for (int m = member_pointers[i], members_end = member_pointers[i + 1]; m < members_end; m++) {
    const int member = members[m], fine_end = fine_pointers[member + 1];
    #pragma clang loop vectorize(disable)
    for (int f = fine_pointers[member]; f < fine_end; f++) {
      const int column = aggregates[fine_columns[f]];
      const element term = fine_values[f];
      ${body}
    }
  }`;

/** For CPUs. Each group adds up a row in its own `rows` + 1 elements of `sums`, which start at 0. */
export const mergeInDenseRows = defineKernel('merge_in_dense_rows', (_, dtype: FloatDType) => ({
  parameters: { ...mergeParameters(dtype), sums: output(dtype) },
  prelude: arithmetic(dtype),
  body: `
    sums += group * (rows + 1) + 1;
    ${forEachRowCyclically(`
      ${forEachTerm('sums[column] += term;')}
      #pragma clang loop vectorize(disable)
      for (int k = row_pointers[i], end = row_pointers[i + 1]; k < end; k++) {
        values[k] = sums[column_indices[k]];
        sums[column_indices[k]] = 0;
      }`)}`,
}));

/** In a longer row, having each entry read all the row's terms would cost too much, so one work-item sums the row. */
const LONG_ROW = 256;

/** For GPUs. Each entry's work-item reads all its row's terms and sums its own. Neighbours share the loads. */
export const mergeByEntries = defineKernel('merge_by_entries', (_, dtype: FloatDType) => ({
  parameters: mergeParameters(dtype),
  prelude: arithmetic(dtype) + findEntry,
  body: forEachEntry(`
    if (end - begin <= ${LONG_ROW}) {
      const int own = column_indices[k];
      element sum = 0;
      ${forEachTerm('sum += column == own ? term : (element)0;')}
      values[k] = sum;
    } else if (k == begin) {
      for (uint other = begin; other < end; other++) values[other] = 0;
      ${forEachTerm('if (column >= 0) values[find_entry(column_indices, begin, end, column)] += term;')}
    }`),
}));
