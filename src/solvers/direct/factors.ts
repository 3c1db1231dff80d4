import { totalmem } from 'node:os';
import { partsOf, type FloatDType } from '../../dtype';
import { ShapeError } from '../../errors';
import { MAX_SPARSE_SIZE, type HostCSR } from '../../matrix/sparse/host';
import { forEachIndex, forEachRow } from '../../pacing';
import type { Task } from '../../task';
import { arithmeticFor } from './arithmetic';
import type { Arrangement } from './plan';

/** B = (I + lower) · upper, exactly or nearly, for the B of the arrangement. Always in double precision. */
export interface LUFactors extends Arrangement {
  /** Strictly lower triangular: the unit diagonal is not stored. */
  lower: HostCSR;
  /** Each row starts with its diagonal entry, which is not zero. */
  upper: HostCSR;
}

/** The most entries that a factorization can have within half of the host's memory. */
export function affordableEntries(dtype: FloatDType): number {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  // Arrays grow by copying, and U is copied once more at the end.
  const peakBytesPerEntry = 2.5 * (4 + 8 * partsOf(dtype));
  return Math.min(Math.floor(memory / 2 / peakBytesPerEntry), MAX_SPARSE_SIZE >> 1);
}

/** The x that solves A·x = b, as far as the factors are those of A. Both are interleaved if A is complex. */
export function* solveLU(factors: LUFactors, b: HostCSR['values']): Task<Float64Array> {
  const { lower, upper, rowOrder, columnOrder, rowScale, columnScale } = factors;
  const arithmetic = arithmeticFor(upper.dtype);
  const size = rowOrder.length;
  if (b.length !== size * arithmetic.parts) {
    throw new ShapeError(`b must hold ${size * arithmetic.parts} numbers for this matrix, not ${b.length}.`);
  }
  const given = Float64Array.from(b);
  const y = new Float64Array(b.length);
  const x = new Float64Array(b.length);
  const substitute = ({ values, columnIndices }: HostCSR, row: number, start: number, end: number): void => {
    for (let p = start; p < end; p++) arithmetic.subtractProduct(y, row, values, p, y, columnIndices[p]);
  };

  yield* forEachRow(lower.rowPointers, (row, start, end) => {
    arithmetic.assign(y, row, given, rowOrder[row], rowScale[rowOrder[row]]);
    substitute(lower, row, start, end);
  });
  yield* forEachIndex(size, (done) => {
    const row = size - 1 - done;
    const diagonal = upper.rowPointers[row];
    const end = upper.rowPointers[row + 1];
    substitute(upper, row, diagonal + 1, end);
    arithmetic.divide(y, row, upper.values, diagonal);
    arithmetic.assign(x, columnOrder[row], y, row, columnScale[columnOrder[row]]);
    return end - diagonal;
  });
  return x;
}
