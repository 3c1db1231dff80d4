// The eigenpairs of a Hessenberg matrix, from its Schur form.
import { breathe, type Task } from '../../../task';
import { minus, modulus, over, SplitMatrix, triangularizing, type Rotation } from './schur';

/** H·(Z·X) = (Z·X)·diag(values). */
export interface HessenbergEigenpairs {
  /** Interleaved. */
  readonly values: Float64Array;
  /** Z is unitary, and real if H is. X has columns of length 1. */
  readonly factors?: { readonly z: SplitMatrix; readonly x: SplitMatrix };
}

/** A defective matrix makes back substitution grow without bound. */
const HUGE = 1e80;

const columnParts = ({ re, im, size, pitch }: SplitMatrix, k: number): Float64Array[] =>
  [re, im].map((part) => part.subarray(k * pitch, k * pitch + size));

const squares = (part: Float64Array): number => part.reduce((total, entry) => total + entry * entry, 0);

function normalize(parts: readonly Float64Array[]): void {
  const length = Math.sqrt(squares(parts[0]) + squares(parts[1]));
  for (const part of parts) part.set(part.map((entry) => entry / length));
}

/** Puts the k-th eigenvector of a triangular matrix into that column of `x`. */
function substituteBack(t: SplitMatrix, k: number, x: SplitMatrix): void {
  const value = t.at(k, k);
  const least = Number.EPSILON * Math.max(modulus(value), Number.EPSILON);
  const [re, im] = columnParts(x, k);
  re[k] = 1;
  for (let j = k; j >= 0; j--) {
    if (j < k) {
      const gap = minus(value, t.at(j, j));
      x.set(j, k, over(x.at(j, k), modulus(gap) < least ? { re: least, im: 0 } : gap));
      if (modulus(x.at(j, k)) > HUGE) normalize([re, im]);
    }
    const weight = x.at(j, k);
    for (let i = 0, at = j * t.pitch; i < j; i++, at++) {
      re[i] += t.re[at] * weight.re - t.im[at] * weight.im;
      im[i] += t.re[at] * weight.im + t.im[at] * weight.re;
    }
  }
}

/** Both parts of a real eigenvalue's vector are eigenvectors of a real matrix. The larger one is kept. */
function makeReal([re, im]: readonly Float64Array[]): void {
  if (squares(im) > squares(re)) re.set(im);
  im.fill(0);
}

/** Makes a column, whose eigenvalue lies below the real axis or not, and the next one conjugates with the upper one first. */
function makePair(x: SplitMatrix, k: number, isBelow: boolean): void {
  const [[re, im], [nextRe, nextIm]] = [columnParts(x, k), columnParts(x, k + 1)];
  nextRe.set(re);
  nextIm.set(im);
  (isBelow ? im : nextIm).set(im.map((entry) => -entry));
}

/**
 * Destroys a Hessenberg matrix whose largest entries are near 1. If it is real, so is each eigenpair, or else the next is
 * its exact conjugate.
 */
export function* solvingHessenberg(h: SplitMatrix, wantsVectors: boolean): Task<HessenbergEigenpairs> {
  const { size, isReal } = h;
  const factors = wantsVectors
    ? { z: new SplitMatrix(size, isReal), x: new SplitMatrix(size, false) }
    : undefined;
  for (let k = 0; k < size; k++) factors?.z.set(k, k, { re: 1, im: 0 });
  yield* triangularizing(h, factors && ((rotation) => factors.z.rotateColumns(rotation, 0, size)));

  // The rotations that split the 2×2 blocks go to X, so that Z stays real.
  const startsBlock = Array.from({ length: size }, (_, k) => k + 1 < size && h.at(k + 1, k).re !== 0);
  const inverses: Rotation[] = [];
  h.isReal = false;
  yield* triangularizing(h, factors && ((turn) => inverses.unshift({ ...turn, re: -turn.re, im: -turn.im })));

  const values = new Float64Array(2 * size);
  for (let k = 0; k < size; k++) {
    const { re, im } = h.at(k, k);
    const isPair = startsBlock[k] && (im !== 0 || h.at(k + 1, k + 1).im !== 0);
    values.set(isPair ? [re, Math.abs(im), re, -Math.abs(im)] : [re, isReal ? 0 : im], 2 * k);
    if (factors) {
      const { x } = factors;
      substituteBack(h, k, x);
      for (const inverse of inverses) x.rotateRows(inverse, k, k + 1);
      if (isReal && !isPair) makeReal(columnParts(x, k));
      normalize(columnParts(x, k));
      if (isPair) makePair(x, k, im < 0);
      yield* breathe();
    }
    if (isPair) k++;
  }
  return { values, factors };
}
