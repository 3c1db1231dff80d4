// The lines that run along one axis of a vector or matrix.
import type { Context } from '../../context/context';
import type { DType } from '../../dtype';
import type { DenseArray } from '../array';
import { isPacked, rowMajorStrides, sizeOf } from '../layout';
import { Vector } from '../vector';

/** A packed array with undefined contents. */
export function scratch(shape: readonly number[], dtype: DType, context: Context): DenseArray {
  using memory = Vector.allocate(sizeOf(shape), dtype, context);
  return memory.cells(0, shape, rowMajorStrides(shape));
}

/** A view of `length` elements of each line, from `first` on. */
export function section(
  array: DenseArray,
  axis: number,
  first: number,
  length: number,
  step = 1,
): DenseArray {
  const { shape, strides } = array;
  return array.cells(
    first * strides[axis],
    shape.with(axis, length),
    strides.with(axis, step * strides[axis]),
  );
}

/** Copies lines, cutting them or padding them with zeros. */
export function copyResized(source: DenseArray, target: DenseArray, axis: number): void {
  const length = Math.min(source.shape[axis], target.shape[axis]);
  using x = section(source, axis, 0, length);
  using y = section(target, axis, 0, length);
  using rest = section(target, axis, length, target.shape[axis] - length);
  y.copyFrom(x);
  if (sizeOf(rest.shape) > 0) rest.assign(0);
}

/** A packed copy with lines of this length and dtype, unless the array is such already. */
export function fittedCopy(
  array: DenseArray,
  axis: number,
  length: number,
  dtype: DType,
): DenseArray | undefined {
  if (array.dtype === dtype && array.shape[axis] === length && isPacked(array)) return undefined;
  return scratch(array.shape.with(axis, length), dtype, array.context).filled((copy) =>
    copyResized(array, copy, axis),
  );
}
