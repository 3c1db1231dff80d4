import { SingularMatrixError } from '../errors';
import { Resources } from '../resources';
import type { Recipe } from '../solvers/choice';
import { Diagonal, identity } from '../solvers/preconditioners/diagonal';
import type { Preconditioner } from '../solvers/preconditioners/preconditioner';
import type { Task } from '../task';
import type { StoredMatrix } from '../vector/stored';
import { Vector } from '../vector/vector';
import { BlockOperator } from './blocks';
import type { DistributedData } from './data';

/** The same preconditioner, built from each part's diagonal block alone. */
export function blockwise({ name, factory }: Recipe, matrix: DistributedData): Recipe {
  function* build(): Task<Preconditioner> {
    using built = new Resources();
    const blocks: Preconditioner[] = [];
    for (const [index, block] of matrix.diagonalBlocks.entries()) {
      try {
        blocks.push(built.own(factory ? yield* factory(block) : neutral(block, matrix.moderation)));
      } catch (error) {
        if (!(error instanceof SingularMatrixError)) throw error;
        const { start } = matrix.partition.parts[index];
        throw new SingularMatrixError(
          `In the diagonal block whose row 0 is row ${start} of A: ${error.message}`,
        );
      }
    }
    const operator = new BlockOperator(matrix.shape, matrix.dtype, blocks);
    operator.own(built.retain());
    return operator;
  }
  return { name, factory: build };
}

/** One factor for all blocks changes no iterate. */
function neutral(block: StoredMatrix, factor: number): Preconditioner {
  const { shape, dtype, context } = block;
  return factor === 1
    ? identity(block)
    : new Diagonal(Vector.allocate(shape[0], dtype, context).assign(factor), dtype);
}
