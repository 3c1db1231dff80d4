// Turns nested host arrays into flat data.
import { show, type Shape } from '../../arguments';
import { hostArray, isComplex, type DType, type HostArray } from '../../dtype';
import { ShapeError } from '../../errors';
import { dtypeOfHostData, isHostData, toHostArray, type HostData } from '../../vector/host';

export const isRows = (data: unknown): data is readonly HostData[] =>
  Array.isArray(data) && isHostData(data[0]);

/** The dtype that rows keep when none is asked for. */
export function dtypeOfRows(rows: readonly HostData[]): DType {
  const found = new Set(Array.from(rows, dtypeOfHostData));
  return found.has('complex128') ? 'complex128' : found.size === 1 ? [...found][0] : 'float64';
}

/** In a plain array each item is one element, even a number among complex ones. Typed rows are interleaved. */
function rowOf(row: HostData, dtype: DType): HostArray {
  const isPromoted = isComplex(dtype) && Array.isArray(row) && dtypeOfHostData(row) !== 'complex128';
  return toHostArray(isPromoted ? row.map((re: number) => ({ re, im: 0 })) : row, dtype);
}

/** The shape of the rows, and their elements one row after another. */
export function joinRows(rows: readonly HostData[], dtype: DType): { shape: Shape; values: HostArray } {
  const width = rowOf(rows[0], dtype).length;
  const shape = [rows.length, isComplex(dtype) ? width / 2 : width] as const;
  const values = hostArray(dtype, shape[0] * shape[1]);
  for (const [index, given] of rows.entries()) {
    const row = rowOf(given, dtype);
    if (row.length !== width) {
      throw new ShapeError(`Row ${index}, ${show(given)}, is not as long as row 0. Give rows of one length.`);
    }
    (values as Float64Array).set(row as Float64Array, index * width);
  }
  return { shape, values };
}
