import type { Shape } from '../../../arguments';
import { checkFloatDType, realOf, type DType } from '../../../dtype';
import { SingularMatrixError } from '../../../errors';
import { extractRKernel, normalizeColumnsKernel } from '../../../kernels/dense/qr';
import { runSync, type Task } from '../../../task';
import { Vector } from '../../../vector/vector';
import { adjoint, asColumns, checkMatrix } from '../blocks';
import { Matrix } from '../matrix';
import { sidesLike } from '../sides';
import { substitute } from '../substitution';
import { Factorization } from './factorization';
import { Reflectors } from './householder';
import { firstFlaw, kept, notFiniteMessage, workspace, type Flaw } from './workspace';

const topRows = (sides: Vector | Matrix, count: number): Vector | Matrix =>
  sides instanceof Vector ? sides.slice(0, count) : sides.slice([0, count]);

/**
 * A = Q·R, by Householder reflections. `solve` gives the least-squares solution for a tall matrix and the shortest one
 * for a wide matrix, and throws unless the rank is full.
 */
export class QR<D extends DType = DType> extends Factorization<D> {
  readonly #q: Reflectors;
  readonly #r: Matrix<D>;
  /** A pivot that bars a solve, or for a wide matrix the factors of Aᴴ, through which solves go. */
  readonly #rest: Flaw | QR<D> | undefined;

  /** @internal */
  constructor(shape: Shape, q: Reflectors, r: Matrix<D>, rest: Flaw | QR<D> | undefined) {
    super(shape, rest instanceof QR ? [r, q, rest] : [r, q]);
    this.#q = q;
    this.#r = r;
    this.#rest = rest;
  }

  /** Copies of the reduced factors: for an m×n matrix and k = min(m, n), Q is m×k and R is k×n. */
  factors(): { q: Matrix<D>; r: Matrix<D> } {
    const q = Matrix.allocate([this.shape[1], this.#r.shape[0]], this.dtype, this.context).filled(
      (matrix) => {
        matrix.assign(0).diagonal().assign(1).dispose();
        this.#q.apply(matrix, false);
      },
    );
    return { q, r: this.#r.clone() };
  }

  /** @internal */
  solveInto(b: Vector | Matrix, x: Vector | Matrix, isAdjoint: boolean): void {
    const rest = this.#rest;
    if (rest instanceof QR) return rest.solveInto(b, x, !isAdjoint);
    if (rest) throw deficiency(rest);
    const [count] = this.#r.shape;
    if (isAdjoint) {
      using top = topRows(x.assign(0), count);
      substitute(adjoint(this.#r), 'lower', asColumns(top.copyFrom(b)));
      this.#q.apply(asColumns(x), false);
    } else {
      using rotated = sidesLike(b, b.shape[0]);
      using top = topRows(rotated.copyFrom(b), count);
      this.#q.apply(asColumns(rotated), true);
      substitute(this.#r, 'upper', asColumns(x.copyFrom(top)));
    }
  }
}

function deficiency(flaw: Flaw): SingularMatrixError {
  return new SingularMatrixError(
    flaw.isFinite
      ? `The matrix lacks full rank: pivot ${flaw.index} of R is zero or lost in rounding. Remove the dependent columns or rows, or use the singular value decomposition.`
      : notFiniteMessage(flaw),
  );
}

/** `qr` as a task, which copies A before its first wait. */
export function* factoringQR<D extends DType>(A: Matrix<D>): Task<QR<D>> {
  const { shape, dtype, context } = checkMatrix(A);
  const [rows, columns] = shape;
  const height = Math.min(rows, columns);
  using a = workspace(shape, checkFloatDType(dtype, 'QR'), context);
  using scales = Vector.allocate(columns, realOf(dtype), context);
  using verdicts = Vector.allocate(height, 'int32', context);
  using r = Matrix.allocate([height, columns], dtype, context, 'column');
  const pitch = a.strides[1];
  a.copyFrom(A);
  if (height > 0) normalizeColumnsKernel(context, dtype).launch(columns, { a, pitch, rows, scales });
  const q = Reflectors.triangulate(a);
  try {
    const extract = context.withoutBuildOptions(() => extractRKernel(context, dtype));
    if (height > 0) extract.launch(columns, { a, pitch, scales, r, height, verdicts });
    using tall = A.H;
    const rest = rows < columns ? yield* factoringQR(tall) : firstFlaw(yield* verdicts.reading());
    return new QR(shape, q, kept(r), rest);
  } catch (error) {
    q[Symbol.dispose]();
    throw error;
  }
}

/** Factors a matrix of any shape, and waits to learn whether its rank is full. */
export function qr<D extends DType>(A: Matrix<D>): QR<D> {
  return runSync(factoringQR(A));
}
