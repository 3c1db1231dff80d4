// What the QR iterations on tridiagonal and bidiagonal matrices share.
import { ConvergenceError } from '../../../errors';
import { breathe, type Task } from '../../../task';

/** The columns to which an iteration applies its plane rotations. */
export interface Rotated {
  /** Columns (x, y) at `first` and after it become (c·x + s·y, c·y − s·x). */
  rotate(first: number, c: number, s: number): void;
  /** Comes after each sweep, whose rotations move on by one column each. */
  endSweep?(): Task<void>;
}

/** Below this, squares lose digits to underflow. */
const TINY = 2 ** -500;
/** About two are usual. */
const MAX_SWEEPS_PER_VALUE = 60;

/** The rotation that takes (x, y) to (r, 0). Neither may be near overflow. */
export class Givens {
  c = 1;
  s = 0;

  /** Gives r. */
  aim(x: number, y: number): number {
    const r = Math.sqrt(x * x + y * y);
    if (r < TINY && (x !== 0 || y !== 0)) return this.aim(x / TINY, y / TINY) * TINY;
    this.c = r === 0 ? 1 : x / r;
    this.s = r === 0 ? 0 : y / r;
    return r;
  }
}

/** The eigenvalue of [a b; b c] that is nearer to c, for b ≠ 0. */
export function wilkinsonShift(a: number, b: number, c: number): number {
  const gap = (a - c) / 2;
  return c - b ** 2 / (gap + (gap < 0 ? -1 : 1) * Math.hypot(gap, b));
}

export const largestMagnitude = (values: Float64Array): number =>
  values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);

/** A power of two near `magnitude`, by which numbers divide exactly. */
export const binade = (magnitude: number): number =>
  magnitude === 0 ? 1 : 2 ** Math.min(1023, Math.floor(Math.log2(magnitude)));

/**
 * Sweeps over the last unreduced block of a matrix with diagonal `d` and off-diagonal `e`, until it is diagonal.
 * Meanwhile the matrix is scaled so that its largest entry is near 1.
 */
export function* deflating(
  d: Float64Array,
  e: Float64Array,
  sweep: (first: number, last: number) => void,
  targets: readonly (Rotated | undefined)[],
): Task<void> {
  const scale = binade(Math.max(largestMagnitude(d), largestMagnitude(e)));
  for (const entries of [d, e]) entries.set(entries.map((entry) => entry / scale));
  const isNegligible = (i: number): boolean =>
    Math.abs(e[i]) <= (Number.EPSILON / 4) * (Math.abs(d[i]) + Math.abs(d[i + 1]) + Number.EPSILON);
  let sweepsLeft = MAX_SWEEPS_PER_VALUE * d.length;
  for (let last = d.length - 1; last > 0;) {
    let first = last;
    while (first > 0 && !isNegligible(first - 1)) first--;
    if (first > 0) e[first - 1] = 0;
    if (first === last) {
      last--;
      continue;
    }
    if (sweepsLeft-- === 0)
      throw new ConvergenceError('The QR iteration did not end. Check the matrix for NaN and infinity.', d);
    sweep(first, last);
    for (const target of targets) if (target?.endSweep) yield* target.endSweep();
    yield* breathe();
  }
  d.set(d.map((entry) => entry * scale));
}

/** The indices that put values in ascending order. */
export const ascendingOrder = (values: Float64Array): Int32Array =>
  Int32Array.from(values.keys()).sort((i, j) => values[i] - values[j]);
