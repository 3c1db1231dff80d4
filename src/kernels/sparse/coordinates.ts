// Products from a list of entries, sorted by row, that is cut into `runs` of `run_length` whatever the rows.
import type { FloatDType } from '../../dtype';
import { arithmetic } from '../arithmetic';
import { defineKernel, input, output } from '../kernel';
import type { Codec } from './codec';

const runParameters = (dtype: FloatDType) =>
  ({
    entries: 'int64',
    runs: 'int64',
    run_length: 'int64',
    row_indices: input('int32'),
    carries: output(dtype),
    rest_sums: output(dtype),
  }) as const;

/** The row of the entry before a run is `inherited`. */
const forEachRun = (body: string): string => `
  for (long run = group * GROUP_SIZE + lane; run < runs; run += groups * GROUP_SIZE) {
    const long first = run * run_length;
    const int inherited = run > 0 ? row_indices[first - 1] : -1;
    ${body}
  }`;

/** Sums each row's part of each run: into the row's sum if the row begins in that run, and else into the run's carry. */
export const sumRuns = defineKernel('sum_runs', (_, codec: Codec) => ({
  parameters: {
    ...runParameters(codec.dtype),
    ...codec.readerParameters,
    column_indices: input('int32'),
    x: input(codec.dtype),
  },
  prelude: arithmetic(codec.dtype),
  body: `
    ${codec.beginReading}
    ${forEachRun(`
      const long end = min(first + run_length, entries);
      element sum = 0;
      for (long k = first; k < end; k++) {
        sum += multiply(${codec.read('k')}, x[column_indices[k]]);
        const int row = row_indices[k];
        if (k + 1 < end && row_indices[k + 1] == row) continue;
        if (row == inherited) carries[run] = sum;
        else rest_sums[row] = sum;
        sum = 0;
      }`)}`,
}));

/** The run in which a row begins adds, in order, the carries of the runs that it goes on into. */
export const addCarries = defineKernel('add_carries', (_, dtype: FloatDType) => ({
  parameters: runParameters(dtype),
  prelude: arithmetic(dtype),
  body: forEachRun(`
    const int row = row_indices[min(first + run_length, entries) - 1];
    if (row == inherited) continue;
    element sum = rest_sums[row];
    for (long next = run + 1; next < runs && row_indices[next * run_length] == row; next++) sum += carries[next];
    rest_sums[row] = sum;`),
}));
