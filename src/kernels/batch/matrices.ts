// The matrices of a batch, as its kernel sees them. Rows and columns are numbered in their order of elimination.
import { input, type Parameters } from '../kernel';

export interface MatrixText {
  readonly parameters: Parameters;
  /** Defines `given_row(i)` and `given_column(j)`, which are the user's numbers. */
  readonly prelude: string;
  /** Whether packs of this width need a copy of the matrices, in `entries`. */
  isCopied(width: number): boolean;
  /** Makes that copy. */
  readonly load: string;
  /** A loop over row `i`, whose body sees each `entry`, its column `j` and, if sparse, its index `p`. */
  forEachEntry(body: string): string;
  /** May put the matrices in `factors`, where `forEachStagedEntry` reads them until they are overwritten. */
  readonly stage: string;
  forEachStagedEntry(body: string): string;
}

/** An odd pitch keeps the elements of a row in different cache sets and memory banks. */
export const denseSlots = (order: number): number => order * (order | 1);

const forEachInDenseRow = (uncopied: string, body: string): string => `
  for_run(j, 0, order) {
    const pack entry = WIDTH > 1 ? entries[i * pitch + j] : ${uncopied};
    ${body}
  }`;

/** A pack of one system is read where it lies, which lets twice as many systems share a GPU's local memory. */
export const denseMatrices: MatrixText = {
  parameters: { a_row: 'int64', a_column: 'int64' },
  prelude: `
    #define given_row(i) (i)
    #define given_column(j) (j)
    #define given_entry(i, j) gather(a, a_starts, (i) * a_row + (j) * a_column)
    #define pitch (order | 1)`,
  isCopied: (width) => width > 1,
  load: `
    for_each(i, 0, order) {
      for_share(j, 0, order) entries[i * pitch + j] = given_entry(i, j);
    }`,
  forEachEntry: (body) => forEachInDenseRow('given_entry(i, j)', body),
  // Members that each read their own row touch a cache line each. Along the rows, they share one or two.
  stage: `
    if (IS_LOCAL) {
      for_share(j, 0, order) {
        for_run(i, 0, order) factors[j * pitch + i] = given_entry(i, j);
      }
      sync();
    }`,
  forEachStagedEntry: (body) =>
    forEachInDenseRow('IS_LOCAL ? factors[j * pitch + i] : given_entry(i, j)', body),
};

const forEachInSparseRow = (body: string): string => `
  for (int p = row_pointers[given_row(i)], end = row_pointers[given_row(i) + 1]; p < end; p++) {
    const int j = entry_columns[p];
    const pack entry = entries[p];
    ${body}
  }`;

/** An entry is the sum of the given values at `sources`, from `source_starts[p]` on. Each list may be left out. */
export const sparseMatrices: MatrixText = {
  parameters: {
    a_column: 'int64',
    row_pointers: input('int32'),
    entry_columns: input('int32'),
    row_order: input('int32'),
    column_order: input('int32'),
    sources: input('int32'),
    source_starts: input('int32'),
    has_sources: 'int32',
    has_source_starts: 'int32',
  },
  prelude: `
    #define given_row(i) row_order[i]
    #define given_column(j) column_order[j]`,
  isCopied: () => true,
  load: `
    for_share(p, 0, entry_count) {
      const int first = has_source_starts ? source_starts[p] : p, end = has_source_starts ? source_starts[p + 1] : p + 1;
      pack sum = 0;
      for (int q = first; q < end; q++) {
        const long source = (has_sources ? sources[q] : q) * a_column;
        sum += gather(a, a_starts, source);
      }
      entries[p] = sum;
    }`,
  forEachEntry: forEachInSparseRow,
  stage: '',
  forEachStagedEntry: forEachInSparseRow,
};
