// Transforms of the lines along one axis, from any view into a new packed array.
import { complexOf, type FloatDType } from '../../dtype';
import type { DenseArray } from '../array';
import { Formula } from '../formula';
import { isPacked, sameShape, sizeOf } from '../layout';
import { bluestein } from './bluestein';
import { copyResized, scratch, section } from './lines';
import { radicesOf, Stockham, type Direction } from './stockham';

const conjugate = new Formula('y = conj(x)');

/** One transform of every line along an axis. Lines are first cut, or padded with zeros, to `length`. */
export interface Transform {
  readonly axis: number;
  readonly length: number;
  readonly direction: Direction;
  readonly scale: number;
}

const complexLines = ({ shape, dtype, context }: DenseArray, { axis, length }: Transform): DenseArray =>
  scratch(shape.with(axis, length), complexOf(dtype as FloatDType), context);

/** Fills a complex `target` with the whole transform. */
export function transformWhole(x: DenseArray, target: DenseArray, transform: Transform): void {
  const { axis, length, direction, scale } = transform;
  if (sizeOf(target.shape) === 0) return;
  const isReady = x.dtype === target.dtype && isPacked(x) && sameShape(x.shape, target.shape);
  using copy = isReady ? undefined : target.blank();
  if (copy) copyResized(x, copy, axis);

  const radices = radicesOf(length);
  if (!radices) return bluestein(copy ?? x, target, axis, direction, scale);
  using stockham = new Stockham(radices, target.dtype as FloatDType, target.context);
  stockham.run(copy ?? x, target, axis, direction, scale);
}

/** Fills `target` with the start of the transform, or with its real parts. */
export function transformPart(x: DenseArray, target: DenseArray, transform: Transform): void {
  using whole = complexLines(x, transform);
  transformWhole(x, whole, transform);
  copyResized(whole, target, transform.axis);
}

/** Fills a real `target` with the transform of the conjugate-symmetric lines that begin with those of `half`. */
export function transformSymmetric(half: DenseArray, target: DenseArray, transform: Transform): void {
  const { axis, length } = transform;
  if (sizeOf(target.shape) === 0) return;
  using whole = complexLines(half, transform);
  const mirrored = Math.floor((length - 1) / 2);
  using head = section(whole, axis, 0, length - mirrored);
  using x = section(whole, axis, 1, mirrored);
  using y = section(whole, axis, length - 1, mirrored, -1);
  copyResized(half, head, axis);
  conjugate.run(whole.dtype, { x, y });
  transformPart(whole, target, transform);
}
