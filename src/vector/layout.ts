// Where the elements of an array lie in its storage.
import type { Region, Storage } from '../context/memory/storage';
import { dtypes, type DType } from '../dtype';
import { ArgumentError, ShapeError } from '../errors';
import { show } from '../arguments';

/** A scalar, vector or matrix on the device, as kernels see it. Offset and strides count elements. */
export interface Strided extends Region {
  readonly dtype: DType;
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  /**
   * Whether each element is the conjugate of what is stored, as in `A.H` and its rows. Only complex views have it.
   * Formulas obey it. Any other kernel must too, for loads and stores, or else take only arrays that are `isPacked`.
   */
  readonly conjugated?: boolean;
}

// These helpers run for every operation. They use plain loops, since array methods are slow on frozen arrays.

let lastFrozen: readonly number[] | undefined;

/** `Object.freeze` is slow even on a frozen array, and most results have the same shape object as the last. */
export const frozen = (shape: readonly number[]): readonly number[] =>
  shape === lastFrozen ? shape : (lastFrozen = Object.freeze(shape));

export function sizeOf(shape: readonly number[]): number {
  let size = 1;
  for (let axis = 0; axis < shape.length; axis++) size *= shape[axis];
  return size;
}

export function sameShape(a: readonly number[], b: readonly number[]): boolean {
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return a.length === b.length;
}

export const rowMajorStrides = (shape: readonly number[]): number[] =>
  shape.length === 1 ? [1] : shape.map((_, axis) => sizeOf(shape.slice(axis + 1)));

type StridePattern = Pick<Strided, 'shape' | 'strides' | 'conjugated'>;

/** Whether memory holds the elements themselves, unconjugated, in row-major order without gaps. */
export function isPacked({ shape, strides, conjugated }: StridePattern): boolean {
  if (conjugated) return false;
  for (let axis = shape.length - 1, step = 1; axis >= 0; step *= shape[axis--]) {
    if (shape[axis] > 1 && strides[axis] !== step) return false;
  }
  return true;
}

/** Whether a matrix's columns, rather than its rows, run along memory. */
export const isByColumn = ({ shape, strides }: StridePattern): boolean =>
  shape.length === 2 && (shape[1] === 1 || (shape[0] > 1 && Math.abs(strides[0]) < Math.abs(strides[1])));

/** A whole storage as a packed row-major array. */
export function packed(storage: Storage, shape: readonly number[], dtype: DType): Strided {
  return { storage, offset: 0, dtype, shape, strides: rowMajorStrides(shape) };
}

/** Other elements of the same memory, starting `skip` elements further on. It borrows the storage. */
export function viewOf(
  array: Strided,
  skip: number,
  shape: readonly number[],
  strides: readonly number[],
): Strided {
  const { storage, offset, dtype, conjugated } = array;
  return { storage, offset: offset + skip, dtype, shape, strides, conjugated };
}

export const transposed = (array: Strided): Strided =>
  viewOf(array, 0, array.shape.toReversed(), array.strides.toReversed());

/**
 * A view of another shape, which repeats a scalar, or a row or column to fill a matrix. A vector counts as a row, as in
 * NumPy. It borrows the storage, and must not be written.
 */
export function broadcast(array: Strided, shape: readonly number[]): Strided {
  const missing = shape.length - array.shape.length;
  const extentAt = (axis: number): number => (axis < missing ? 1 : array.shape[axis - missing]);
  const isMatrix = shape.length === 2;
  const fits = (extent: number, axis: number): boolean =>
    axis < missing || extentAt(axis) === extent || (isMatrix && extentAt(axis) === 1);
  if (missing < 0 || !shape.every(fits)) {
    const advice = isMatrix ? ', a vector as long as a row, or a column from Matrix.asColumn' : '';
    throw new ShapeError(
      `The shapes [${shape.join(', ')}] and [${array.shape.join(', ')}] differ. Give operands of one shape${advice}.`,
    );
  }
  const strides = shape.map((_, axis) => (extentAt(axis) === 1 ? 0 : array.strides[axis - missing]));
  return viewOf(array, 0, shape, strides);
}

/** Whether `shape` is what the `other` would have to be broadcast to, rather than the reverse. */
export const outranks = (shape: readonly number[], other: readonly number[]): boolean =>
  shape.length === other.length
    ? shape.length === 2 && shape.some((extent, axis) => other[axis] === 1 && extent !== 1)
    : shape.length > other.length;

/** Whether memory holds the elements without gaps, by row or by column. */
export const isContiguous = (array: Strided): boolean => isPacked(array) || isPacked(transposed(array));

/** The first and last elements that an array reaches, leaving out the axes that step by multiples of `pitch`. */
function span({ offset, shape, strides }: Strided, pitch = Infinity): [first: number, last: number] {
  let [first, last] = [offset, offset];
  for (let axis = 0; axis < shape.length; axis++) {
    const reach = strides[axis] % pitch === 0 ? 0 : (shape[axis] - 1) * strides[axis];
    if (reach < 0) first += reach;
    else last += reach;
  }
  return [first, last];
}

/** Whether two arrays may share an element. Different columns, or blocks side by side, are known not to. */
export function mayOverlap(a: Strided, b: Strided): boolean {
  if (a.storage !== b.storage) return false;
  if (a === b && sizeOf(a.shape) > 0) return true;
  // A solver's scalars share one buffer, and each formula compares dozens of pairs of them.
  if (a.shape.length + b.shape.length === 0 && a.dtype === b.dtype) return a.offset === b.offset;
  const [[aStart, aEnd], [bStart, bEnd]] = [span(a), span(b)];
  const [aBytes, bBytes] = [dtypes[a.dtype].bytes, dtypes[b.dtype].bytes];
  if ((aEnd + 1) * aBytes <= bStart * bBytes || (bEnd + 1) * bBytes <= aStart * aBytes) return false;
  if (a.dtype !== b.dtype) return true;
  const pitch = Math.max(1, ...a.strides.map(Math.abs), ...b.strides.map(Math.abs));
  const [[aFirst, aLast], [bFirst, bLast]] = [span(a, pitch), span(b, pitch)];
  const gap = (((bFirst - aFirst) % pitch) + pitch) % pitch;
  return gap <= aLast - aFirst || gap + bLast - bFirst >= pitch;
}

/** Whether two arrays are the same elements in the same order. */
export const coincide = (a: Strided, b: Strided): boolean =>
  a === b ||
  (a.storage === b.storage &&
    a.offset === b.offset &&
    a.dtype === b.dtype &&
    !a.conjugated === !b.conjugated &&
    sameShape(a.shape, b.shape) &&
    sameShape(a.strides, b.strides));

/** An index into an axis. A negative one counts from the end. */
export function checkIndex(index: number, extent: number, what: string): number {
  if (Number.isInteger(index) && index >= -extent && index < extent)
    return index < 0 ? index + extent : index;
  throw new ShapeError(
    `The ${what} ${show(index)} is out of range. Give a whole number from ${-extent} up to, but not including, ${extent}.`,
  );
}

/** Where the `k`th diagonal above the main one begins, and how long it is. */
export function locateDiagonal(
  [rows, columns]: readonly number[],
  k: number,
): Record<'row' | 'column' | 'length', number> {
  if (!Number.isSafeInteger(k)) throw new ShapeError(`A diagonal's number must be whole; got ${show(k)}.`);
  const [row, column] = [Math.max(-k, 0), Math.max(k, 0)];
  return { row, column, length: Math.max(0, Math.min(rows - row, columns - column)) };
}

/** The indices that a slice takes of an axis. */
export type SlicedAxis = Readonly<Record<'first' | 'length' | 'step', number>>;

/** Applies Python's rules for `[start:end:step]` to an axis. */
export function sliceAxis(extent: number, start?: number, end?: number, step = 1): SlicedAxis {
  if (![start ?? 0, end ?? 0, step].every(Number.isSafeInteger) || step === 0) {
    throw new ShapeError(
      `A slice takes whole numbers and a step other than 0; got ${show([start, end, step])}.`,
    );
  }
  const [low, high] = step > 0 ? [0, extent] : [-1, extent - 1];
  const clamp = (index: number): number => Math.min(high, Math.max(low, index < 0 ? index + extent : index));
  const first = start === undefined ? (step > 0 ? low : high) : clamp(start);
  const stop = end === undefined ? (step > 0 ? high : low) : clamp(end);
  const length = Math.max(0, Math.ceil((stop - first) / step));
  return { first: length > 0 ? first : 0, length, step };
}

/** `[start, end, step]` by Python's rules. `undefined` leaves an end open. */
export type Range = readonly [start?: number, end?: number, step?: number];

/** Like `sliceAxis`, for one side of a matrix. */
export function sliceRange(extent: number, range: Range): SlicedAxis {
  const given: unknown = range;
  if (Array.isArray(given) && given.length <= 3) return sliceAxis(extent, ...range);
  throw new ArgumentError(`A matrix is sliced by ranges [start, end, step]; got ${show(given)}.`);
}

/** A distance between long rows or columns that keeps them aligned, and out of each other's cache sets. */
export const alignedPitch = (length: number): number => (Math.ceil(length / 32) | 1) * 32;
