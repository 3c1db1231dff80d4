import { inBlocks, inRowBlocks } from '../../../cooperative-loops';
import { isComplex } from '../../../dtype';
import type { HostCSR } from '../../../matrix/sparse/host';
import type { GraphPattern } from '../../../matrix/sparse/ordering/graph';
import { NONE } from '../../../permutation';
import type { Task } from '../../../task';

/** A finite matrix's entries, as the base-2 logarithms of their magnitudes. That of a stored zero is −∞. */
export interface Magnitudes extends GraphPattern {
  logs: Float32Array;
  /** Where each row has its diagonal entry, or `NONE`. */
  diagonals: Int32Array;
}

/** The base-2 logarithms of the factors that multiply each row and column. */
export interface Exponents {
  rows: Float64Array;
  columns: Float64Array;
}

export function* magnitudesOf({
  shape,
  dtype,
  rowPointers,
  columnIndices,
  values,
}: HostCSR): Task<Magnitudes> {
  const logs = new Float32Array(columnIndices.length);
  const take = isComplex(dtype) ? takeComplexLogs : takeLogs;
  yield* inBlocks(logs.length, (begin, end) => take(values, logs, begin, end));
  const diagonals = new Int32Array(shape[0]);
  yield* inRowBlocks(rowPointers, (begin, end) =>
    findDiagonals(rowPointers, columnIndices, diagonals, begin, end),
  );
  return { shape, rowPointers, columnIndices, logs, diagonals };
}

function findDiagonals(
  pointers: Int32Array,
  columns: Int32Array,
  diagonals: Int32Array,
  begin: number,
  end: number,
): void {
  for (let row = begin; row < end; row++) {
    let p = pointers[row];
    const last = pointers[row + 1];
    while (p < last && columns[p] !== row) p++;
    diagonals[row] = p < last ? p : NONE;
  }
}

const double = new DataView(new ArrayBuffer(8));
const TABLE_BITS = 10;
const MANTISSA_LOGS = Float64Array.from({ length: 2 ** TABLE_BITS + 1 }, (_, k) =>
  Math.log2(1 + k / 2 ** TABLE_BITS),
);

/** To about six digits, which is ample for choosing pivots, and several times as fast as `Math.log2`. */
function quickLog2(size: number): number {
  double.setFloat64(0, size, true);
  const high = double.getInt32(4, true);
  if (high >> 20 === 0) return size === 0 ? -Infinity : quickLog2(size * 2 ** 64) - 64;
  const k = (high & 0xfffff) >> (20 - TABLE_BITS);
  const rest = (high & ((1 << (20 - TABLE_BITS)) - 1)) / (1 << (20 - TABLE_BITS));
  return (high >> 20) - 1023 + MANTISSA_LOGS[k] + rest * (MANTISSA_LOGS[k + 1] - MANTISSA_LOGS[k]);
}

function takeLogs(values: HostCSR['values'], logs: Float32Array, begin: number, end: number): void {
  for (let p = begin; p < end; p++) logs[p] = quickLog2(Math.abs(values[p]));
}

function takeComplexLogs(values: HostCSR['values'], logs: Float32Array, begin: number, end: number): void {
  for (let p = begin; p < end; p++) {
    const larger = Math.max(Math.abs(values[2 * p]), Math.abs(values[2 * p + 1]));
    const ratio = Math.min(Math.abs(values[2 * p]), Math.abs(values[2 * p + 1])) / larger;
    logs[p] = quickLog2(larger) + (ratio > 0 ? quickLog2(1 + ratio * ratio) / 2 : 0);
  }
}

/** A scaling of a square matrix after which no entry is above 1 and each nonempty row and column has a 1. */
export function* equilibrate(magnitudes: Magnitudes): Task<Exponents> {
  const { shape, rowPointers } = magnitudes;
  const exponents = { rows: new Float64Array(shape[0]), columns: new Float64Array(shape[0]).fill(Infinity) };
  yield* inRowBlocks(rowPointers, (begin, end) => scaleColumns(magnitudes, exponents, begin, end));
  yield* inRowBlocks(rowPointers, (begin, end) => scaleRows(magnitudes, exponents, begin, end));
  return exponents;
}

/** Rows count as half scaled, so that a symmetric matrix stays about symmetric. */
function scaleColumns(
  { rowPointers, columnIndices, logs }: Magnitudes,
  { columns }: Exponents,
  begin: number,
  end: number,
): void {
  for (let row = begin; row < end; row++) {
    let largest = -Infinity;
    for (let p = rowPointers[row]; p < rowPointers[row + 1]; p++) if (logs[p] > largest) largest = logs[p];
    for (let p = rowPointers[row]; p < rowPointers[row + 1]; p++) {
      const bound = largest / 2 - logs[p];
      if (bound < columns[columnIndices[p]]) columns[columnIndices[p]] = bound;
    }
  }
}

function scaleRows(
  { rowPointers, columnIndices, logs }: Magnitudes,
  { rows, columns }: Exponents,
  begin: number,
  end: number,
): void {
  for (let row = begin; row < end; row++) {
    let largest = -Infinity;
    for (let p = rowPointers[row]; p < rowPointers[row + 1]; p++) {
      const scaled = logs[p] + columns[columnIndices[p]];
      if (scaled > largest) largest = scaled;
    }
    rows[row] = largest > -Infinity ? -largest : 0;
    columns[row] = columns[row] < Infinity ? columns[row] : 0;
  }
}

/** The exponents of the symmetric scaling to a unit diagonal. They are ∞ for rows that have none. */
export function diagonalExponents({ logs, diagonals }: Magnitudes): Float64Array {
  const exponents = new Float64Array(diagonals.length);
  for (let row = 0; row < diagonals.length; row++)
    exponents[row] = diagonals[row] === NONE ? Infinity : -logs[diagonals[row]] / 2;
  return exponents;
}

/** The base-2 logarithm of how far an entry may exceed a diagonal that is still good to pivot on. */
const MOST_EXCESS = 6;

/** The symmetric scaling to a unit diagonal, if it leaves no entry far above 1, as in any definite matrix. */
export function* unitDiagonalScaling(magnitudes: Magnitudes): Task<Exponents | undefined> {
  const exponents = diagonalExponents(magnitudes);
  let isFair = !exponents.includes(Infinity);
  yield* inRowBlocks(
    magnitudes.rowPointers,
    (begin, end) => (isFair &&= hasNoExcess(magnitudes, exponents, begin, end)),
  );
  return isFair ? { rows: exponents, columns: exponents } : undefined;
}

function hasNoExcess(
  { rowPointers, columnIndices, logs }: Magnitudes,
  exponents: Float64Array,
  begin: number,
  end: number,
): boolean {
  for (let row = begin; row < end; row++) {
    for (let p = rowPointers[row]; p < rowPointers[row + 1]; p++)
      if (logs[p] + exponents[row] + exponents[columnIndices[p]] > MOST_EXCESS) return false;
  }
  return true;
}
