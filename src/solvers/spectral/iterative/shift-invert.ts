import { types } from 'node:util';
import { ConvergenceError, SingularMatrixError } from '../../../errors';
import { DenseSnapshot } from '../../../matrix/dense/snapshot';
import { SparseData } from '../../../matrix/sparse/data';
import { SparseMatrix } from '../../../matrix/sparse/sparse-matrix';
import { wait, type Task } from '../../../task';
import { axpy } from '../../../vector/blas';
import type { LinearOperator } from '../../../vector/operator';
import type { Vector } from '../../../vector/vector';
import type { SolveOptions } from '../../options';
import { createSolver } from '../../solver';
import type { Transform } from './recurrence';
import type { Run } from './run';

/** How much more accurate the solves are than the eigenpairs. */
const INNER_MARGIN = 1e-3;

/** A solve that ends above this residual is of no use. Below it, the eigenpairs' own residuals decide. */
const USELESS_RESIDUAL = 0.1;

/** (A − σI)⁻¹, whose eigenvalues of greatest magnitude belong to those of A that are nearest to σ. */
export function shiftInvert(run: Run, sigma: number, options: SolveOptions): Transform {
  const rtol = Math.max(INNER_MARGIN * run.rtol, 10 * run.epsilon);
  const settings = { ...options, rtol, signal: run.signal, onFailure: 'return' } as const;
  const solver = run.own(createSolver(shifted(run, sigma), settings));
  const advice = `If sigma = ${sigma} is an eigenvalue, move it a little.`;
  return {
    isInverse: true,
    *apply(x: Vector, out: Vector): Task<void> {
      try {
        const { residual, reason } = yield* wait({
          sync: () => solver.solveSync(x, { out }),
          async: () => solver.solve(x, { out }),
        });
        if (residual <= USELESS_RESIDUAL) return;
        throw new ConvergenceError(
          `A solve with A − sigma·I ended at a residual of ${residual.toExponential(1)} (${reason}). ` +
            `${advice} Otherwise choose another method or preconditioner in the option solver.`,
          undefined,
        );
      } catch (error) {
        if (!(error instanceof SingularMatrixError)) throw error;
        throw new SingularMatrixError(`A − sigma·I could not be factorized. ${advice} ${error.message}`);
      }
    },
  };
}

/** A stored matrix stays one, so that the solver can precondition or factorize it. */
function shifted(run: Run, sigma: number): LinearOperator {
  const { dtype, context } = run;
  const { operator } = run.A;
  if (operator instanceof SparseData) {
    using A = SparseMatrix.of(operator.retain());
    using identity = SparseMatrix.identity(A.shape[0], { dtype, context: context.id });
    using shift = identity.mul(sigma);
    return run.own(A.sub(shift));
  }
  if (operator instanceof DenseSnapshot) {
    const A = run.own(operator.copy.clone());
    using diagonal = A.diagonal();
    using lowered = diagonal.sub(sigma);
    diagonal.assign(lowered);
    return A;
  }
  return {
    shape: operator.shape,
    dtype,
    hermitian: true,
    recordable: operator.recordable,
    apply(x, y) {
      const pending = operator.apply(x, y);
      if (types.isPromise(pending)) return pending.then(() => axpy(-sigma, x, y));
      axpy(-sigma, x, y);
      return undefined;
    },
  };
}
