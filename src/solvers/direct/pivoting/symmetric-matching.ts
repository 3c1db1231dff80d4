// Plans 2×2 pivots for a matrix with small diagonal entries, after Duff and Pralet, "Strategies for scaling and
// pivoting for sparse symmetric indefinite problems" (2005). Rows that a matching pairs are ordered as one vertex.
import { inBlocks, inRowBlocks } from '../../../cooperative-loops';
import type { Graph } from '../../../matrix/sparse/ordering/graph';
import { NONE, noIndices } from '../../../permutation';
import type { Task } from '../../../task';
import { diagonalExponents, type Exponents, type Magnitudes } from './scaling';

/** A partition of the rows into those that are eliminated together. */
export interface Groups {
  readonly pointers: Int32Array;
  readonly rows: Int32Array;
  readonly ofRow: Int32Array;
  readonly sizes: Int32Array;
}

/** A matrix of which a smaller share of the entries has a mirror image is not searched for pairs. */
const LEAST_MIRRORED = 0.7;

/** Each entry's geometric mean with its mirror image, which measures their 2×2 pivot; unless few entries have one. */
export function* symmetrized(magnitudes: Magnitudes): Task<Magnitudes | undefined> {
  const { rowPointers, columnIndices } = magnitudes;
  const logs = new Float32Array(columnIndices.length).fill(-Infinity);
  const next = rowPointers.slice();
  let mirrored = 0;
  yield* inRowBlocks(
    rowPointers,
    (begin, end) => (mirrored += averageMirrors(magnitudes, logs, next, begin, end)),
  );
  return mirrored >= LEAST_MIRRORED * logs.length ? { ...magnitudes, logs } : undefined;
}

/** The rows are visited in order, so each one's `next` entry only moves on. It counts the mirror images. */
function averageMirrors(
  { rowPointers, columnIndices, logs, diagonals }: Magnitudes,
  means: Float32Array,
  next: Int32Array,
  begin: number,
  end: number,
): number {
  let found = 0;
  for (let row = begin; row < end; row++) {
    for (let p = Math.max(rowPointers[row], diagonals[row]); p < rowPointers[row + 1]; p++) {
      const column = columnIndices[p];
      if (column < row) continue;
      let mirror = next[column];
      while (mirror < rowPointers[column + 1] && columnIndices[mirror] < row) mirror++;
      next[column] = mirror;
      if (mirror === rowPointers[column + 1] || columnIndices[mirror] !== row) continue;
      means[p] = means[mirror] = (logs[p] + logs[mirror]) / 2;
      found += column === row ? 1 : 2;
    }
  }
  return found;
}

/** In binary orders of magnitude: a diagonal entry this far below its row's largest is weak. */
const WEAK = 10;

/**
 * A symmetric scaling that leaves no entry above 1, row by row after Bunch (1971). Rows with a fair diagonal go first, so
 * that a saddle point's definite block gets a unit diagonal, and then each constraint a largest entry of 1.
 */
export function* symmetricScaling(magnitudes: Magnitudes): Task<Float64Array> {
  const unit = diagonalExponents(magnitudes);
  const exponents = new Float64Array(unit.length).fill(Infinity);
  for (const scale of [scaleFairRows, scaleWeakRows])
    yield* inRowBlocks(magnitudes.rowPointers, (begin, end) =>
      scale(magnitudes, unit, exponents, begin, end),
    );
  return exponents;
}

/** A diagonal entry is fair if it is so as it stands, or in any units among the rows that have one. */
function scaleFairRows(
  { rowPointers, columnIndices, logs }: Magnitudes,
  unit: Float64Array,
  exponents: Float64Array,
  begin: number,
  end: number,
): void {
  for (let row = begin; row < end; row++) {
    if (unit[row] === Infinity) continue;
    let largest = -Infinity;
    let largestInUnits = -Infinity;
    let bound = -unit[row];
    for (let p = rowPointers[row]; p < rowPointers[row + 1]; p++) {
      const inUnits = logs[p] + unit[columnIndices[p]];
      const scaled = logs[p] + exponents[columnIndices[p]];
      if (logs[p] > largest) largest = logs[p];
      if (inUnits < Infinity && inUnits > largestInUnits) largestInUnits = inUnits;
      if (scaled < Infinity && scaled > bound) bound = scaled;
    }
    if (Math.min(largest + unit[row], largestInUnits) + unit[row] <= WEAK) exponents[row] = -bound;
  }
}

function scaleWeakRows(
  { rowPointers, columnIndices, logs }: Magnitudes,
  _: Float64Array,
  exponents: Float64Array,
  begin: number,
  end: number,
): void {
  for (let row = begin; row < end; row++) {
    if (exponents[row] < Infinity) continue;
    let bound = -Infinity;
    for (let p = rowPointers[row]; p < rowPointers[row + 1]; p++) {
      // Two weak rows share the scaling of their entry. Otherwise scales could grow along a chain of them.
      const other = exponents[columnIndices[p]];
      const scaled = logs[p] + (other < Infinity ? other : -logs[p] / 2);
      if (scaled > bound) bound = scaled;
    }
    exponents[row] = bound > -Infinity ? -bound : 0;
  }
}

/** The symmetric scaling between a matching's two, under which the matched entries are still 1. */
export function meanOf({ rows, columns }: Exponents): Float64Array {
  const mean = new Float64Array(rows.length);
  for (let k = 0; k < rows.length; k++) mean[k] = (rows[k] + columns[k]) / 2;
  return mean;
}

/**
 * Cuts the cycles of a matching into pairs. A cycle of odd length leaves out the row with the largest scaled diagonal,
 * which follows the last pair, so that it has been updated by then.
 */
export function* groupsOf(
  columnOf: Int32Array,
  magnitudes: Magnitudes,
  exponents: Float64Array,
): Task<Groups> {
  const size = columnOf.length;
  const groups = {
    pointers: new Int32Array(size + 1),
    rows: new Int32Array(size),
    ofRow: noIndices(size),
    sizes: new Int32Array(size),
  };
  let count = 0;
  yield* inBlocks(
    size,
    (begin, end) => (count = cutCycles(columnOf, magnitudes, exponents, groups, count, begin, end)),
  );
  const { pointers, rows, ofRow, sizes } = groups;
  return { pointers: pointers.subarray(0, count + 1), rows, ofRow, sizes: sizes.subarray(0, count) };
}

/** Adds to `count` groups those of the cycles through some rows, and gives the new count. */
function cutCycles(
  columnOf: Int32Array,
  magnitudes: Magnitudes,
  exponents: Float64Array,
  { pointers, rows, ofRow, sizes }: Groups,
  count: number,
  begin: number,
  end: number,
): number {
  for (let start = begin, filled = pointers[count]; start < end; start++) {
    if (ofRow[start] !== NONE) continue;
    let length = 1;
    for (let row = columnOf[start]; row !== start; row = columnOf[row]) length++;
    const last =
      length % 2 === 0 || length === 1 ? start : strongestInCycle(columnOf, magnitudes, exponents, start);
    for (let k = 1, row = columnOf[last]; k <= length; k++, row = columnOf[row]) {
      rows[filled++] = row;
      ofRow[row] = count;
      sizes[count]++;
      if (k === length || (k % 2 === 0 && k + 1 < length)) pointers[++count] = filled;
    }
  }
  return count;
}

function strongestInCycle(
  columnOf: Int32Array,
  { logs, diagonals }: Magnitudes,
  exponents: Float64Array,
  start: number,
): number {
  let [row, strongest, largest] = [start, start, -Infinity];
  do {
    const scaled = diagonals[row] === NONE ? -Infinity : logs[diagonals[row]] + 2 * exponents[row];
    if (scaled > largest) [strongest, largest] = [row, scaled];
    row = columnOf[row];
  } while (row !== start);
  return strongest;
}

/** The graph with one vertex for each group. */
export function* contract({ pointers, neighbors }: Graph, groups: Groups): Task<Graph> {
  const size = groups.sizes.length;
  const [starts, others, listedBy] = [
    new Int32Array(size + 1),
    new Int32Array(neighbors.length),
    noIndices(size),
  ];
  const visit = (begin: number, end: number): void =>
    mergeLists(pointers, neighbors, groups, starts, others, listedBy, begin, end);
  yield* inRowBlocks(pointers, visit, groups.rows);
  return { size, pointers: starts, neighbors: others.subarray(0, starts[size]) };
}

/** The rows come group by group, and a block of them may end within a group. */
function mergeLists(
  pointers: Int32Array,
  neighbors: Int32Array,
  { pointers: groupPointers, rows, ofRow }: Groups,
  starts: Int32Array,
  others: Int32Array,
  listedBy: Int32Array,
  begin: number,
  end: number,
): void {
  for (let k = begin; k < end; k++) {
    const row = rows[k];
    const group = ofRow[row];
    let filled = starts[k === groupPointers[group] ? group : group + 1];
    listedBy[group] = group;
    for (let p = pointers[row]; p < pointers[row + 1]; p++) {
      const other = ofRow[neighbors[p]];
      if (listedBy[other] !== group) others[filled++] = other;
      listedBy[other] = group;
    }
    starts[group + 1] = filled;
  }
}
