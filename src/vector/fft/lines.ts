// The lines that run along one axis of a vector or matrix.
import type { Context } from '../../context/context';
import { isComplex, type DType } from '../../dtype';
import type { DenseArray } from '../array';
import { Formula } from '../formula';
import { isPacked, rowMajorStrides, sizeOf } from '../layout';
import { Vector } from '../vector';

const realPart = new Formula('y = real(x)');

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

/** A view of some shape in which every line is `line`. */
export function broadcast(line: DenseArray, shape: readonly number[], axis: number): DenseArray {
  return line.cells(
    0,
    shape,
    shape.map((_, other) => (other === axis ? line.strides[0] : 0)),
  );
}

/** Zeroes each line from `first` on. */
export function clearFrom(array: DenseArray, axis: number, first: number): void {
  using rest = section(array, axis, first, array.shape[axis] - first);
  if (sizeOf(rest.shape) > 0) rest.assign(0);
}

/** Copies lines, cutting them or padding them with zeros. A real target takes the real parts. */
export function copyResized(source: DenseArray, target: DenseArray, axis: number): void {
  const length = Math.min(source.shape[axis], target.shape[axis]);
  using x = section(source, axis, 0, length);
  using y = section(target, axis, 0, length);
  if (isComplex(x.dtype) && !isComplex(y.dtype)) realPart.run(x.dtype, { x, y });
  else y.copyFrom(x);
  clearFrom(target, axis, length);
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
