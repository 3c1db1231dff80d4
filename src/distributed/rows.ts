// Cuts a matrix on the host into the rows of each part.
import { hostArray, partsOf } from '../dtype';
import type { CSRData } from '../matrix/sparse/build';
import type { CanonicalCSR } from '../matrix/sparse/sparse-matrix';
import type { Part } from './partition';

/** One part's rows. */
export interface Rows {
  /** The entries in the part's own columns. */
  readonly diagonal: CSRData;
  /** The other entries, with one column for each ghost. */
  readonly coupling: CSRData;
  /** The columns of other parts in which it has entries, in ascending order. */
  readonly ghosts: Int32Array;
}

export function rowsOf(matrix: CanonicalCSR, part: Part): Rows {
  const { rowPointers, columnIndices } = matrix;
  const { start, end } = part;
  const isOwn = (column: number): boolean => column >= start && column < end;
  const foreign = columnIndices
    .subarray(rowPointers[start], rowPointers[end])
    .filter((column) => !isOwn(column));
  const ghosts = foreign.sort().filter((column, index) => index === 0 || column !== foreign[index - 1]);
  const places = new Map(Array.from(ghosts, (column, place) => [column, place]));
  const ownEntries = rowPointers[end] - rowPointers[start] - foreign.length;
  return {
    diagonal: select(matrix, part, end - start, ownEntries, (column) =>
      isOwn(column) ? column - start : undefined,
    ),
    coupling: select(matrix, part, ghosts.length, foreign.length, (column) =>
      isOwn(column) ? undefined : places.get(column),
    ),
    ghosts,
  };
}

/** The entries of a part's rows whose columns have a place. */
function select(
  matrix: CanonicalCSR,
  { start, end }: Part,
  columns: number,
  entries: number,
  placeOf: (column: number) => number | undefined,
): CSRData {
  const width = partsOf(matrix.dtype);
  const rowPointers = new Int32Array(end - start + 1);
  const columnIndices = new Int32Array(entries);
  const values = hostArray(matrix.dtype, entries);
  let kept = 0;
  for (let row = start; row < end; row++) {
    for (let entry = matrix.rowPointers[row]; entry < matrix.rowPointers[row + 1]; entry++) {
      const place = placeOf(matrix.columnIndices[entry]);
      if (place === undefined) continue;
      for (let k = 0; k < width; k++) values[kept * width + k] = matrix.values[entry * width + k];
      columnIndices[kept++] = place;
    }
    rowPointers[row - start + 1] = kept;
  }
  return { shape: [end - start, columns], rowPointers, columnIndices, values };
}
