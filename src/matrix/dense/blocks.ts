// Checks and light views for blocked algorithms. The views take no reference to their storage.
import { show } from '../../arguments';
import { checkFloatDType, isComplex } from '../../dtype';
import { ArgumentError, ShapeError } from '../../errors';
import { DenseArray } from '../../vector/array';
import { transposed, type Strided } from '../../vector/layout';

/** The rows from `top` up to `bottom`, and the columns from `left` up to `right`. */
export function block(
  { storage, offset, dtype, shape, strides, conjugated }: Strided,
  top: number,
  bottom: number,
  left = 0,
  right = shape[1],
): Strided {
  const start = offset + top * strides[0] + left * strides[1];
  return { storage, offset: start, dtype, shape: [bottom - top, right - left], strides, conjugated };
}

export const adjoint = (matrix: Strided): Strided => ({
  ...transposed(matrix),
  conjugated: isComplex(matrix.dtype) && !matrix.conjugated,
});

/** A vector as one column, or a matrix as it is. */
export function asColumns({ storage, offset, dtype, shape, strides, conjugated }: Strided): Strided {
  const [rows, columns = 1] = shape;
  const [down, across = rows * down] = strides;
  return { storage, offset, dtype, shape: [rows, columns], strides: [down, across], conjugated };
}

export const firstColumn = ({ storage, offset, dtype, shape, strides, conjugated }: Strided): Strided => ({
  storage,
  offset,
  dtype,
  shape: [shape[0]],
  strides: [strides[0]],
  conjugated,
});

export const roundUp = (count: number, unit: number): number => Math.ceil(count / unit) * unit;

/** Where a recursion divides `count`: near the middle, at a multiple of `leaf`. */
export const splitPoint = (count: number, leaf: number): number => roundUp(count / 2, leaf);

export function checkMatrix<M extends DenseArray>(matrix: M): M {
  if (matrix instanceof DenseArray && matrix.shape.length === 2) return matrix;
  throw new ArgumentError(`Expected a dense Matrix; got ${show(matrix)}. Make one with Matrix.from().`);
}

/** Gives the side of a square matrix of a floating dtype. */
export function checkSquare(matrix: DenseArray, what: string): number {
  const [rows, columns] = checkMatrix(matrix).shape;
  checkFloatDType(matrix.dtype, what);
  if (rows === columns) return rows;
  throw new ShapeError(`${what} needs a square matrix, not ${rows}×${columns}. For least squares, use qr.`);
}
