// The implicit QR iteration with Wilkinson's shift (Golub and Van Loan, "Matrix Computations", section 8.3).
import type { Task } from '../../../task';
import { deflating, Givens, wilkinsonShift, type Rotated } from './rotations';

/**
 * Overwrites the diagonal `d` of a real symmetric tridiagonal matrix with its eigenvalues, in no order, and destroys the
 * off-diagonal `e`. The columns of `vectors` are multiplied by the eigenvectors.
 */
export function diagonalizingTridiagonal(d: Float64Array, e: Float64Array, vectors?: Rotated): Task<void> {
  const givens = new Givens();
  const sweep = (first: number, last: number): void => {
    let lead = d[first] - wilkinsonShift(d[last - 1], e[last - 1], d[last]);
    let bulge = e[first];
    for (let i = first; i < last; i++) {
      const r = givens.aim(lead, bulge);
      const { c, s } = givens;
      if (i > first) e[i - 1] = r;
      const mixed = s * (d[i + 1] - d[i]) + 2 * c * e[i];
      d[i] += s * mixed;
      d[i + 1] -= s * mixed;
      lead = e[i] = c * mixed - e[i];
      if (i + 1 < last) {
        bulge = s * e[i + 1];
        e[i + 1] *= c;
      }
      vectors?.rotate(i, c, s);
    }
  };
  return deflating(d, e, sweep, [vectors]);
}
