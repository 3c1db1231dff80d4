// The implicit QR iteration for singular values (Golub and Van Loan, "Matrix Computations", section 8.6).
import type { Task } from '../../../task';
import { deflating, Givens, wilkinsonShift, type Rotated } from './rotations';

/** Beside a largest entry near 1, a diagonal entry this small counts as zero. */
const NEGLIGIBLE = Number.EPSILON ** 2;

/**
 * Overwrites the diagonal `d` of a real upper bidiagonal matrix with its singular values, in no order and of either sign,
 * and destroys the superdiagonal `e`. The columns of `left` and `right` are multiplied by the singular vectors.
 */
export function diagonalizingBidiagonal(
  d: Float64Array,
  e: Float64Array,
  left?: Rotated,
  right?: Rotated,
): Task<void> {
  const [across, down] = [new Givens(), new Givens()];
  const record = (i: number): void => {
    right?.rotate(i, across.c, across.s);
    left?.rotate(i, down.c, down.s);
  };

  const shiftedSweep = (first: number, last: number): void => {
    const above = last - 1 > first ? e[last - 2] : 0;
    const shift = wilkinsonShift(
      d[last - 1] ** 2 + above ** 2,
      d[last - 1] * e[last - 1],
      d[last] ** 2 + e[last - 1] ** 2,
    );
    let lead = d[first] ** 2 - shift;
    let bulge = d[first] * e[first];
    for (let i = first; i < last; i++) {
      const r = across.aim(lead, bulge);
      if (i > first) e[i - 1] = r;
      const upper = across.c * e[i] - across.s * d[i];
      const lower = across.c * d[i + 1];
      d[i] = down.aim(across.c * d[i] + across.s * e[i], across.s * d[i + 1]);
      lead = e[i] = down.c * upper + down.s * lower;
      d[i + 1] = down.c * lower - down.s * upper;
      if (i + 1 < last) {
        bulge = down.s * e[i + 1];
        e[i + 1] *= down.c;
      }
      record(i);
    }
  };

  // Demmel and Kahan's sweep (SIAM J. Sci. Stat. Comput. 11, 1990), which splits a zero on the diagonal off exactly.
  const unshiftedSweep = (first: number, last: number): void => {
    across.c = down.c = 1;
    for (let i = first; i < last; i++) {
      const r = across.aim(d[i] * across.c, e[i]);
      if (i > first) e[i - 1] = down.s * r;
      d[i] = down.aim(down.c * r, d[i + 1] * across.s);
      record(i);
    }
    const corner = d[last] * across.c;
    e[last - 1] = corner * down.s;
    d[last] = corner * down.c;
  };

  const sweep = (first: number, last: number): void => {
    let isSingular = false;
    for (let i = first; i <= last; i++) {
      if (Math.abs(d[i]) > NEGLIGIBLE) continue;
      d[i] = 0;
      isSingular = true;
    }
    (isSingular ? unshiftedSweep : shiftedSweep)(first, last);
  };
  return deflating(d, e, sweep, [left, right]);
}
