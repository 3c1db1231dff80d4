// Checks the user's indices on the host, and brings them into the canonical order.
import { checkShape, show, type Shape } from '../../arguments';
import { ShapeError } from '../../errors';
import { forEachRow, inBlocks } from '../../cooperative-loops';
import type { Task } from '../../task';
import type { HostData } from '../../vector/host';
import { checkIndices } from '../../vector/indexing/indices';
import { MAX_SPARSE_SIZE } from './host';
import { identityOrder, reorder } from '../../permutation';

/** Where each canonical entry's value comes from in the user's order. */
export interface HostEntryOrder {
  readonly positions: Int32Array;
  /** Where each entry's run of positions begins, if any entry was given more than once. */
  readonly starts: Int32Array | undefined;
}

export interface HostAssembly {
  readonly rowPointers: Int32Array;
  readonly columnIndices: Int32Array;
  /** Absent if the user's order was canonical. */
  readonly origins?: HostEntryOrder;
}

const MAX_INSERTION_SORT = 32;

export function checkSparseSize(size: number, what: string): void {
  if (size >= MAX_SPARSE_SIZE) {
    throw new ShapeError(
      `A sparse matrix must have fewer than ${MAX_SPARSE_SIZE} ${what}, not ${size}. Split it.`,
    );
  }
}

export function checkSparseShape(given: Shape): Shape {
  const shape = checkShape(given);
  checkSparseSize(shape[0], 'rows');
  checkSparseSize(shape[1], 'columns');
  return shape;
}

export function checkRowPointers(data: HostData, [rows]: Shape, entries: number): Int32Array {
  const pointers = checkIndices(data, 'rowPointers', entries + 1);
  if (pointers.length !== rows + 1 || pointers[0] !== 0 || pointers[rows] !== entries) {
    throw new ShapeError(
      `rowPointers must have ${rows + 1} elements that run from 0 to ${entries}, the number of entries; ` +
        `got ${pointers.length} from ${show(pointers.at(0))} to ${show(pointers.at(-1))}.`,
    );
  }
  for (let row = 0; row < rows; row++) {
    if (pointers[row] > pointers[row + 1])
      throw new ShapeError(`rowPointers must not fall, but it does after row ${row}.`);
  }
  return pointers;
}

function ascends(columns: Int32Array, begin: number, end: number): boolean {
  for (let k = begin + 1; k < end; k++) if (columns[k - 1] >= columns[k]) return false;
  return true;
}

export function* assembleRows(rowPointers: Int32Array, columnIndices: Int32Array): Task<HostAssembly> {
  let unsorted = 0;
  yield* forEachRow(
    rowPointers,
    (_, begin, end) => (unsorted += Number(!ascends(columnIndices, begin, end))),
  );
  if (unsorted === 0) return { rowPointers, columnIndices };
  return yield* sortAndMerge(rowPointers, columnIndices.slice(), identityOrder(columnIndices.length));
}

/** A stable counting sort. The items with key j are `order[starts[j]]` up to `order[starts[j + 1]]`. */
export function* sortByKey(
  keys: Int32Array,
  keyCount: number,
): Task<{ starts: Int32Array; order: Int32Array }> {
  // Key j is counted at j + 2. The prefix sums then put its start at j + 1, and the scatter moves that on to its end.
  const cursors = new Int32Array(keyCount + 2);
  yield* inBlocks(keys.length, (start, end) => {
    for (let k = start; k < end; k++) cursors[keys[k] + 2]++;
  });
  yield* inBlocks(keyCount, (start, end) => {
    for (let key = start; key < end; key++) cursors[key + 2] += cursors[key + 1];
  });
  const order = new Int32Array(keys.length);
  yield* inBlocks(keys.length, (start, end) => {
    for (let k = start; k < end; k++) order[cursors[keys[k] + 1]++] = k;
  });
  return { starts: cursors.subarray(0, keyCount + 1), order };
}

export function* assembleEntries(shape: Shape, rows: Int32Array, columns: Int32Array): Task<HostAssembly> {
  const { starts, order } = yield* sortByKey(rows, shape[0]);
  return yield* sortAndMerge(starts, reorder(columns, order), order);
}

/** Sorts each row and merges repeated columns, in place. */
function* sortAndMerge(pointers: Int32Array, columns: Int32Array, positions: Int32Array): Task<HostAssembly> {
  const rowPointers = new Int32Array(pointers.length);
  let starts: Int32Array | undefined;
  let nnz = 0;
  yield* forEachRow(pointers, (row, begin, end) => {
    if (!ascends(columns, begin, end)) sortRow(columns, positions, begin, end);
    for (let k = begin; k < end; k++) {
      if (k > begin && columns[k] === columns[nnz - 1]) {
        starts ??= identityOrder(positions.length + 1);
      } else {
        if (starts) starts[nnz] = k;
        columns[nnz++] = columns[k];
      }
    }
    rowPointers[row + 1] = nnz;
  });
  if (starts) starts[nnz] = positions.length;
  return {
    rowPointers,
    columnIndices: columns.subarray(0, nnz),
    origins: { positions, starts: starts?.subarray(0, nnz + 1) },
  };
}

/** Orders by column, then position, so that repeats are added up in the order given. */
function sortRow(columns: Int32Array, positions: Int32Array, begin: number, end: number): void {
  if (end - begin <= MAX_INSERTION_SORT) {
    for (let k = begin + 1; k < end; k++) {
      const column = columns[k];
      const position = positions[k];
      let hole = k;
      for (; hole > begin && columns[hole - 1] > column; hole--) {
        columns[hole] = columns[hole - 1];
        positions[hole] = positions[hole - 1];
      }
      columns[hole] = column;
      positions[hole] = position;
    }
    return;
  }
  // As the halves of little-endian 64-bit keys, pairs sort natively.
  const pairs = new Int32Array(2 * (end - begin));
  for (let k = begin, at = 0; k < end; k++) {
    pairs[at++] = positions[k];
    pairs[at++] = columns[k];
  }
  new BigInt64Array(pairs.buffer).sort();
  for (let k = begin, at = 0; k < end; k++) {
    positions[k] = pairs[at++];
    columns[k] = pairs[at++];
  }
}
