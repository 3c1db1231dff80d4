// The QR iteration on a Hessenberg matrix (Golub and Van Loan, "Matrix Computations", section 7.5).
import type { Complex } from '../../../dtype';
import { ConvergenceError } from '../../../errors';
import { breathe, type Task } from '../../../task';
import { Givens } from './rotations';

/** The unitary matrix [c s; −s̄ c], where s = re + i·im, on the rows `first` and after it. */
export interface Rotation extends Complex {
  readonly first: number;
  readonly c: number;
}

const SWEEPS_PER_ODD_SHIFT = 10;
/** A block that resists for so long may split at the rounding error of the whole matrix, rather than of its neighbours. */
const PATIENCE = 30;
const MAX_SWEEPS_PER_VALUE = 1000;

export const modulus = ({ re, im }: Complex): number => Math.hypot(re, im);
export const times = (a: Complex, b: Complex): Complex => ({
  re: a.re * b.re - a.im * b.im,
  im: a.re * b.im + a.im * b.re,
});
export const minus = (a: Complex, b: Complex): Complex => ({ re: a.re - b.re, im: a.im - b.im });
export const over = (a: Complex, { re, im }: Complex): Complex =>
  times(a, { re: re / (re * re + im * im), im: -im / (re * re + im * im) });

function squareRoot(z: Complex): Complex {
  const larger = Math.sqrt((modulus(z) + Math.abs(z.re)) / 2);
  const smaller = larger && z.im / (2 * larger);
  return z.re >= 0 ? { re: larger, im: smaller } : { re: smaller, im: larger };
}

/** A square column-major matrix on the host, with its real and imaginary parts apart. */
export class SplitMatrix {
  readonly re: Float64Array;
  readonly im: Float64Array;
  /** The distance between columns. It is odd, so that a row spreads over the whole cache. */
  readonly pitch: number;

  /** While `isReal`, the imaginary parts are zero and rotations pass them by. */
  constructor(
    readonly size: number,
    public isReal: boolean,
  ) {
    this.pitch = size | 1;
    this.re = new Float64Array(size * this.pitch);
    this.im = new Float64Array(size * this.pitch);
  }

  at(row: number, column: number): Complex {
    return { re: this.re[column * this.pitch + row], im: this.im[column * this.pitch + row] };
  }

  set(row: number, column: number, { re, im }: Complex): void {
    this.re[column * this.pitch + row] = re;
    this.im[column * this.pitch + row] = im;
  }

  /** Multiplies the columns from `left` up to `right` by the rotation. */
  rotateRows({ first, c, re, im }: Rotation, left: number, right: number): void {
    this.rotate(left * this.pitch + first, right * this.pitch, this.pitch, 1, c, re, im);
  }

  /** Multiplies the rows from `top` up to `bottom` by the rotation's adjoint. */
  rotateColumns({ first, c, re, im }: Rotation, top: number, bottom: number): void {
    this.rotate(first * this.pitch + top, first * this.pitch + bottom, 1, this.pitch, c, re, -im);
  }

  private rotate(
    start: number,
    end: number,
    step: number,
    apart: number,
    c: number,
    sr: number,
    si: number,
  ): void {
    const { re, im, isReal } = this;
    for (let x = start; x < end; x += step) {
      const xr = re[x];
      const yr = re[x + apart];
      re[x] = c * xr + sr * yr;
      re[x + apart] = c * yr - sr * xr;
      if (isReal) continue;
      const xi = im[x];
      const yi = im[x + apart];
      re[x] -= si * yi;
      re[x + apart] -= si * xi;
      im[x] = c * xi + sr * yi + si * yr;
      im[x + apart] = c * yi - sr * xi + si * xr;
    }
  }
}

const givens = new Givens();

/** The rotation that takes (x, y) to (image, 0). */
function aim(first: number, x: Complex, y: Complex): { rotation: Rotation; image: Complex } {
  const xSize = givens.aim(x.re, x.im);
  const xPhase = { re: givens.c, im: givens.s };
  const ySize = givens.aim(y.re, -y.im);
  const phase = times(xPhase, { re: givens.c, im: givens.s });
  const length = givens.aim(xSize, ySize);
  return {
    rotation: { first, c: givens.c, re: givens.s * phase.re, im: givens.s * phase.im },
    image: { re: length * xPhase.re, im: length * xPhase.im },
  };
}

/** The eigenvalue of the last 2×2 block that is nearer to its corner. Now and then an odd one breaks a cycle. */
function shiftFor(h: SplitMatrix, last: number, sweeps: number): Complex {
  const [corner, below] = [h.at(last, last), h.at(last, last - 1)];
  if (sweeps % SWEEPS_PER_ODD_SHIFT === 0) {
    const reach = modulus(below) + (last > 1 ? modulus(h.at(last - 1, last - 2)) : 0);
    return minus(corner, { re: reach * Math.cos(sweeps), im: reach * Math.sin(sweeps) });
  }
  const gap = times(minus(h.at(last - 1, last - 1), corner), { re: 0.5, im: 0 });
  const coupling = times(h.at(last - 1, last), below);
  const square = times(gap, gap);
  const root = squareRoot({ re: square.re + coupling.re, im: square.im + coupling.im });
  const sign = gap.re * root.re + gap.im * root.im < 0 ? -1 : 1;
  const divisor = { re: gap.re + sign * root.re, im: gap.im + sign * root.im };
  return modulus(divisor) < Number.EPSILON ** 4 ? corner : minus(corner, over(coupling, divisor));
}

/** The first column of H − σ, or for a real matrix of (H − σ)(H − σ̄), which keeps it real. */
function firstColumn(h: SplitMatrix, first: number, shift: Complex): Complex[] {
  if (!h.isReal) return [minus(h.at(first, first), shift), h.at(first + 1, first)];
  const at = (i: number, j: number): number => h.at(first + i, first + j).re - (i === j ? shift.re : 0);
  return [
    at(0, 0) ** 2 + shift.im ** 2 + at(0, 1) * at(1, 0),
    at(1, 0) * (at(0, 0) + at(1, 1)),
    at(1, 0) * at(2, 1),
  ].map((re) => ({ re, im: 0 }));
}

const ZERO = { re: 0, im: 0 };

/** Without a `record`, only the eigenvalues matter, so nothing outside the block is kept up. */
function sweep(
  h: SplitMatrix,
  first: number,
  last: number,
  shift: Complex,
  record?: (rotation: Rotation) => void,
): void {
  const start = firstColumn(h, first, shift);
  for (let k = first; k < last; k++) {
    const bulge = k === first ? start : start.slice(0, last + 1 - k).map((_, i) => h.at(k + i, k - 1));
    for (let i = bulge.length - 1; i > 0; i--) {
      const { rotation, image } = aim(k + i - 1, bulge[i - 1], bulge[i]);
      bulge[i - 1] = image;
      bulge[i] = ZERO;
      h.rotateRows(rotation, k, record ? h.size : last + 1);
      h.rotateColumns(rotation, record ? 0 : first, Math.min(k + bulge.length, last) + 1);
      record?.(rotation);
    }
    if (k > first) bulge.forEach((entry, i) => h.set(k + i, k - 1, entry));
  }
}

/**
 * Takes a Hessenberg matrix, whose largest entries are near 1, to Schur form. That is triangular, but a real matrix keeps
 * 2×2 blocks. Each similarity H ← G·H·Gᴴ is passed to `record`.
 */
export function* triangularizing(h: SplitMatrix, record?: (rotation: Rotation) => void): Task<void> {
  let sweeps = 0;
  const isNegligible = (i: number): boolean => {
    const floor = sweeps > PATIENCE ? 1 : Number.EPSILON;
    return (
      modulus(h.at(i, i - 1)) <=
      (Number.EPSILON / 2) * (modulus(h.at(i, i)) + modulus(h.at(i - 1, i - 1)) + floor)
    );
  };
  for (let last = h.size - 1; last > 0;) {
    let first = last;
    while (first > 0 && !isNegligible(first)) first--;
    if (first > 0) h.set(first, first - 1, ZERO);
    if (last - first < (h.isReal ? 2 : 1)) {
      last = first - 1;
      sweeps = 0;
      continue;
    }
    if (++sweeps > MAX_SWEEPS_PER_VALUE)
      throw new ConvergenceError('The QR iteration did not end. Try the transposed matrix.', undefined);
    sweep(h, first, last, shiftFor(h, last, sweeps), record);
    yield* breathe();
  }
}
