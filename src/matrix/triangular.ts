import type { DType, FloatDType } from '../dtype';
import type { Matrix } from './dense/matrix';
import type { RightHandSide, SolutionFor } from './dense/sides';
import { solveDenseTriangular, type TriangularOptions } from './dense/triangular';
import { SparseMatrix } from './sparse/sparse-matrix';
import { solveSparseTriangular } from './sparse/triangular/solve';

/**
 * The solution of A·x = b for a triangular A, dense or sparse. It waits to see that no pivot is zero; for a sparse
 * matrix only once, since that keeps what the first call finds.
 */
export function solveTriangular<D extends DType, B extends RightHandSide>(
  A: Matrix<D> | SparseMatrix<D & FloatDType>,
  b: B,
  options: TriangularOptions,
): SolutionFor<B, D> {
  return A instanceof SparseMatrix
    ? solveSparseTriangular<D, B>(A.data, b, options)
    : solveDenseTriangular(A, b, options);
}
