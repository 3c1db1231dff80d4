// A dense matrix's factorizations, as direct solvers.
import type { FloatDType } from '../../dtype';
import { factoringCholesky } from '../../matrix/dense/factor/cholesky';
import { factoringLU } from '../../matrix/dense/factor/lu';
import { factoringQR } from '../../matrix/dense/factor/qr';
import type { Matrix } from '../../matrix/dense/matrix';
import type { DenseSnapshot } from '../../matrix/dense/snapshot';
import type { Task } from '../../task';
import type { Preconditioner } from '../preconditioners/preconditioner';
import type { DirectSolver } from './direct-solver';

/** An m×n matrix takes `work` · m · n · min(m, n) operations. */
const denseSolver = (
  name: string,
  work: number,
  factorize: (A: Matrix<FloatDType>) => Task<Preconditioner>,
): DirectSolver => ({
  name,
  *analyze(matrix) {
    const entries = matrix.shape[0] * matrix.shape[1];
    return {
      entries,
      flops: work * entries * Math.min(...matrix.shape),
      factorize: () => factorize((matrix as DenseSnapshot).copy as Matrix<FloatDType>),
    };
  },
});

export const denseCholesky = denseSolver('cholesky', 1 / 3, (A) =>
  factoringCholesky(A, { triangle: 'lower' }),
);
export const denseLU = denseSolver('lu', 2 / 3, factoringLU);
export const denseQR = denseSolver('qr', 2, factoringQR);
/** For a matrix whose last rows are a diagonal block. */
export const dampedQR = denseSolver('qr', 2, (A) => factoringQR(A, A.shape[0] - A.shape[1]));
