import type { Shape } from '../../arguments';
import type { DType, FloatDType } from '../../dtype';
import { SingularMatrixError } from '../../errors';
import type { Task } from '../../task';
import { Formula } from '../../vector/formula';
import type { Fusion, LinearOperator } from '../../vector/operator';
import type { StoredMatrix } from '../../vector/stored';
import type { Vector } from '../../vector/vector';
import { PreconditionerOperator } from './operator';
import type { Preconditioner } from './preconditioner';

const scale = new Formula('y = diagonal * x');
const invert = new Formula('inverse = 1 / diagonal');

/** Does nothing, at no cost inside a formula. */
export function identity({ shape, dtype }: { shape: Shape; dtype: FloatDType }): Preconditioner {
  return {
    shape,
    dtype,
    recordable: true,
    hermitian: true,
    fusion: { form: 'identity' },
    apply: (x, y) => y.assign(x),
    [Symbol.dispose]: () => undefined,
  };
}

/** Multiplies by a vector, which it takes over. */
export class Diagonal implements Preconditioner {
  readonly shape: Shape;
  readonly recordable = true;
  readonly hermitian = true;
  readonly fusion: Fusion;

  constructor(
    private readonly diagonal: Vector,
    readonly dtype: FloatDType,
  ) {
    this.shape = [diagonal.length, diagonal.length];
    this.fusion = { form: 'diagonal', diagonal };
  }

  apply(x: Vector, y: Vector): void {
    scale.run(this.dtype, { y, diagonal: this.diagonal, x });
  }

  [Symbol.dispose](): void {
    this.diagonal.dispose();
  }
}

export function* buildJacobi(matrix: StoredMatrix): Task<Preconditioner> {
  const { diagonal, firstZeroDiagonal } = yield* matrix.surveyRows();
  if (firstZeroDiagonal !== undefined) {
    throw new SingularMatrixError(
      `Jacobi needs a nonzero diagonal, but row ${firstZeroDiagonal} has none. Use preconditioner: 'auto', or reorder the rows.`,
    );
  }
  const inverse = diagonal.blank();
  invert.run(matrix.dtype, { inverse, diagonal });
  return new Diagonal(inverse, matrix.dtype);
}

/** The inverse of a matrix's diagonal. */
export function jacobi<D extends DType>(A: LinearOperator<D>): PreconditionerOperator<D> {
  return new PreconditionerOperator('jacobi', A, buildJacobi);
}
