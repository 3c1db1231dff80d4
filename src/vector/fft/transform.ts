import type { FloatDType } from '../../dtype';
import type { DenseArray } from '../array';
import { sizeOf } from '../layout';
import { bluestein } from './bluestein';
import { fittedCopy } from './lines';
import { radicesOf, Stockham, type Direction } from './stockham';

/** One transform of every line along an axis. Lines are first cut, or padded with zeros, to `length`. */
export interface Transform {
  readonly axis: number;
  readonly length: number;
  readonly direction: Direction;
  readonly scale: number;
}

/** Fills a new, packed, complex `target` with the transform of any view. */
export function transformComplex(x: DenseArray, target: DenseArray, transform: Transform): void {
  const { axis, length, direction, scale } = transform;
  if (sizeOf(target.shape) === 0) return;
  using copy = fittedCopy(x, axis, length, target.dtype);
  const radices = radicesOf(length);
  if (!radices) return bluestein(copy ?? x, target, axis, direction, scale);
  using stockham = new Stockham(radices, target.dtype as FloatDType, target.context);
  stockham.run(copy ?? x, target, axis, direction, scale);
}
