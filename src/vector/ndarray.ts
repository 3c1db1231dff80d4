// To and from the `ndarray` package.
import ndarray, { type Data, type NdArray } from 'ndarray';
import { hostArray, isComplex, type DType, type HostArray, type HostArrays } from '../dtype';
import { ShapeError } from '../errors';
import { dtypeOfHostData, isHostData, type HostData } from './host';
import { isPacked, sizeOf } from './layout';

export const isNdarray = (data: unknown): data is NdArray =>
  typeof data === 'object' && data !== null && 'shape' in data && 'stride' in data && 'data' in data;

/** The elements of a view with `dimensions` axes, row by row. Complex data may add a last axis of length 2. */
export function flatten(view: NdArray, dimensions: number, dtype: DType | undefined): HostData {
  const { shape, stride, offset, data } = view;
  const hasPartsAxis =
    dtype !== undefined && isComplex(dtype) && shape.length === dimensions + 1 && shape.at(-1) === 2;
  if (shape.length !== dimensions && !hasPartsAxis) {
    throw new ShapeError(`Expected an ndarray of ${dimensions} dimensions; got shape [${shape.join(', ')}].`);
  }
  const size = sizeOf(shape);
  const isTyped = isHostData(data) && !Array.isArray(data);
  if (isTyped && isPacked({ shape, strides: stride }))
    return (data as HostArray).subarray(offset, offset + size);

  const flat = isTyped ? hostArray(dtypeOfHostData(data), size) : new Array<number>(size);
  const elementAt = (index: number): number => ('get' in data ? data.get(index) : data[index]);
  let next = 0;
  const visit = (axis: number, start: number): void => {
    for (let i = 0, at = start; i < shape[axis]; i++, at += stride[axis]) {
      if (axis < shape.length - 1) visit(axis + 1, at);
      else flat[next++] = elementAt(at);
    }
  };
  visit(0, offset);
  return flat;
}

/** An `ndarray` over the typed array of a dtype. */
export type NdArrayOf<D extends DType> = NdArray<
  Extract<HostArrays[D] & { buffer: ArrayBuffer }, Data<bigint> | Data<number>>
>;

/** Wraps row-major data. Complex data gains a last axis of length 2. */
export function toNdarray<D extends DType>(
  data: HostArrays[D],
  shape: readonly number[],
  dtype: D,
): NdArrayOf<D> {
  return ndarray(data as NdArrayOf<D>['data'], isComplex(dtype) ? [...shape, 2] : [...shape]);
}
