// What the preconditioners that read a sparse matrix's entries have in common.
import { SingularMatrixError, UnsupportedError } from '../../errors';
import { SparseData } from '../../matrix/sparse/data';
import type { Resources } from '../../resources';
import type { Task } from '../../task';
import type { StoredMatrix } from '../../vector/stored';
import type { Preconditioner } from './preconditioner';

export function sparseEntries(matrix: StoredMatrix, name: string): SparseData {
  if (matrix instanceof SparseData) return matrix;
  throw new UnsupportedError(`'${name}' needs a SparseMatrix. Convert this matrix, or use 'jacobi'.`);
}

export function* checkDiagonal(matrix: StoredMatrix, name: string): Task<void> {
  const { firstZeroDiagonal } = yield* matrix.surveyRows();
  if (firstZeroDiagonal === undefined) return;
  throw new SingularMatrixError(
    `'${name}' needs a nonzero diagonal, but row ${firstZeroDiagonal} has none. ` +
      "Use preconditioner: 'auto' or 'ilut', or reorder the rows.",
  );
}

/** A recordable preconditioner for `matrix`, which holds `memory` until it is disposed of. */
export function assembled(
  { shape, dtype }: StoredMatrix,
  memory: Resources,
  parts: Pick<Preconditioner, 'apply' | 'fusion' | 'hermitian' | 'refresh'>,
): Preconditioner {
  memory.retain();
  return { shape, dtype, recordable: true, ...parts, [Symbol.dispose]: () => memory[Symbol.dispose]() };
}
