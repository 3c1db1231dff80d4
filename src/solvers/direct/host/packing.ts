import { hostArray, type FloatDType } from '../../../dtype';
import type { HostCSR } from '../../../matrix/sparse/host';
import { positionsIn } from '../../../permutation';
import { forEachIndex, forEachRow } from '../../../cooperative-loops';
import type { Task } from '../../../task';
import { arithmeticFor } from './arithmetic';
import type { LUFactors } from './factors';

/** y[i] = 2 ^ exponents[i] · x[sources[i]] */
export interface Gather {
  readonly sources: Int32Array;
  readonly exponents: Int32Array;
}

/** A⁻¹ = exit · (I + U)⁻¹ · inversePivots · (I + L)⁻¹ · entry, where the rows hold L and U side by side. */
export interface PackedFactors extends Pick<HostCSR, 'rowPointers' | 'columnIndices' | 'values'> {
  readonly inversePivots: HostCSR['values'];
  readonly entry: Gather;
  readonly exit: Gather;
}

/** Puts factors in the form that a device applies, rounded to `dtype`. */
export function* packFactors(factors: LUFactors, dtype: FloatDType): Task<PackedFactors> {
  const { lower, upper } = factors;
  const arithmetic = arithmeticFor(dtype);
  const size = factors.rowOrder.length;
  const rowPointers = new Int32Array(size + 1);
  const columnIndices = new Int32Array(lower.rowPointers[size] + upper.rowPointers[size] - size);
  const values = hostArray(dtype, columnIndices.length);
  const inversePivots = hostArray(dtype, size);
  const quotient = new Float64Array(arithmetic.parts);
  let filled = 0;

  yield* forEachRow(upper.rowPointers, (row, pivot, end) => {
    for (let p = lower.rowPointers[row]; p < lower.rowPointers[row + 1]; p++) {
      columnIndices[filled] = lower.columnIndices[p];
      arithmetic.assign(values, filled++, lower.values, p, 1);
    }
    for (let p = pivot + 1; p < end; p++) {
      columnIndices[filled] = upper.columnIndices[p];
      arithmetic.assign(quotient, 0, upper.values, p, 1);
      arithmetic.divide(quotient, 0, upper.values, pivot);
      arithmetic.assign(values, filled++, quotient, 0, 1);
    }
    arithmetic.set(inversePivots, row, 1);
    arithmetic.divide(inversePivots, row, upper.values, pivot);
    rowPointers[row + 1] = filled;
  });
  return { rowPointers, columnIndices, values, inversePivots, ...(yield* gathersOf(factors)) };
}

/** A common factor moves from the rows' scales to the columns', so that the vector between them stays in range. */
function* gathersOf(factors: LUFactors): Task<Pick<PackedFactors, 'entry' | 'exit'>> {
  const { rowOrder, columnOrder, rowScale, columnScale } = factors;
  const least = rowScale.reduce((a, b) => Math.min(a, b), Infinity);
  const greatest = rowScale.reduce((a, b) => Math.max(a, b), 0);
  const middle = Math.round((Math.log2(least) + Math.log2(greatest)) / 2);
  const entry = { sources: rowOrder, exponents: new Int32Array(rowOrder.length) };
  const exit = { sources: positionsIn(columnOrder), exponents: new Int32Array(rowOrder.length) };
  yield* forEachIndex(rowOrder.length, (k) => {
    entry.exponents[k] = Math.round(Math.log2(rowScale[rowOrder[k]])) - middle;
    exit.exponents[k] = Math.round(Math.log2(columnScale[k])) + middle;
    return 16;
  });
  return { entry, exit };
}
