import type { GraphPattern } from '../../../matrix/sparse/ordering/graph';
import { groupByKey } from '../../../permutation';
import { forEachIndex, forEachRow, repeatWhile } from '../../../cooperative-loops';
import type { Task } from '../../../task';

/** The diagonal entries of a square matrix, split by whether they can be eliminated without any work. */
export interface Singletons {
  /** Each is alone in its row or its column once those before it are gone. */
  singletons: Int32Array;
  core: Int32Array;
  /** The entries in the singletons' rows and columns, which go into L and U as they are. */
  entries: number;
}

/** Peels off the triangular part, which an ordering of A + Aᵀ cannot see. */
export function* findSingletons({
  shape: [size],
  rowPointers,
  columnIndices,
}: GraphPattern): Task<Singletons> {
  const leftInRow = new Int32Array(size);
  const leftInColumn = new Int32Array(size);
  yield* forEachRow(rowPointers, (row, start, end) => {
    for (let p = start; p < end; p++) {
      if (columnIndices[p] === row) continue;
      leftInRow[row]++;
      leftInColumn[columnIndices[p]]++;
    }
  });

  const columnPointers = new Int32Array(size + 1);
  for (let column = 0; column < size; column++) {
    columnPointers[column + 1] = columnPointers[column] + leftInColumn[column];
  }
  const next = columnPointers.slice();
  const rowIndices = new Int32Array(columnPointers[size]);
  yield* forEachRow(rowPointers, (row, start, end) => {
    for (let p = start; p < end; p++)
      if (columnIndices[p] !== row) rowIndices[next[columnIndices[p]]++] = row;
  });

  const isSingleton = new Int32Array(size);
  const singletons = new Int32Array(size);
  let [found, peeled, entries] = [0, 0, 0];
  const check = (index: number): number => {
    if (isSingleton[index] || (leftInRow[index] > 0 && leftInColumn[index] > 0)) return 1;
    singletons[found++] = index;
    return (isSingleton[index] = 1);
  };
  const release = (left: Int32Array, indices: Int32Array, start: number, end: number): number => {
    for (let p = start; p < end; p++) if (--left[indices[p]] === 0) check(indices[p]);
    return end - start;
  };
  yield* forEachIndex(size, check);
  yield* repeatWhile(
    () => peeled < found,
    () => {
      const k = singletons[peeled++];
      entries += 1 + leftInRow[k] + leftInColumn[k];
      return (
        release(leftInColumn, columnIndices, rowPointers[k], rowPointers[k + 1]) +
        release(leftInRow, rowIndices, columnPointers[k], columnPointers[k + 1])
      );
    },
  );
  const core = groupByKey(isSingleton, 2).order.subarray(0, size - found);
  return { singletons: singletons.subarray(0, found), core, entries };
}
