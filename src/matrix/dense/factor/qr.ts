import type { Shape } from '../../../arguments';
import { checkFloatDType, realOf, type DType } from '../../../dtype';
import { SingularMatrixError } from '../../../errors';
import { extractRKernel, normalizeColumnsKernel } from '../../../kernels/dense/qr';
import { runSync, type Task } from '../../../task';
import { Vector } from '../../../vector/vector';
import { adjoint, asColumns, block, checkMatrix } from '../blocks';
import { Matrix } from '../matrix';
import { sidesLike } from '../sides';
import { substitute } from '../substitution';
import { Factorization } from './factorization';
import { Reflectors } from './householder';
import {
  hasCorrectDigits,
  NO_CORRECT_DIGIT,
  notFinite,
  PivotReport,
  screenPivots,
  type BadPivot,
} from './singularity';
import { setIdentity, workspace } from './workspace';

const topRows = (sides: Vector | Matrix, count: number): Vector | Matrix =>
  sides instanceof Vector ? sides.slice(0, count) : sides.slice([0, count]);

/**
 * A = Q·R, by Householder reflections. `solve` gives the least-squares solution for a tall matrix and the shortest one
 * for a wide matrix, and throws unless the rank is full.
 */
export class QR<D extends DType = DType> extends Factorization<D> {
  readonly #q: Reflectors;
  readonly #r: Matrix<D>;
  /** For a wide matrix the factors of Aᴴ, through which solves go. */
  readonly #ofAdjoint: QR<D> | undefined;
  /** @internal The error that a solve throws if the rank is not full. */
  deficiency: SingularMatrixError | undefined;

  /** @internal */
  constructor(shape: Shape, q: Reflectors, r: Matrix<D>, ofAdjoint?: QR<D>) {
    super(shape, ofAdjoint ? [r, q, ofAdjoint] : [r, q]);
    this.#q = q;
    this.#r = r;
    this.#ofAdjoint = ofAdjoint;
    this.deficiency = ofAdjoint?.deficiency;
  }

  /** Copies of the reduced factors: for an m×n matrix and k = min(m, n), Q is m×k and R is k×n. */
  factors(): { q: Matrix<D>; r: Matrix<D> } {
    const q = Matrix.allocate([this.shape[1], this.#r.shape[0]], this.dtype, this.context);
    q.filled(() => this.#q.apply(setIdentity(q), false));
    return { q, r: this.#r.clone() };
  }

  /** @internal R, which belongs to the factorization. */
  get r(): Matrix<D> {
    return this.#r;
  }

  /** @internal x ← Q·x or Qᴴ·x, for the square Q. */
  applyQ(x: Vector, isAdjoint: boolean): void {
    this.#q.apply(asColumns(x), isAdjoint);
  }

  /** @internal */
  solveInto(b: Vector | Matrix, x: Vector | Matrix, isAdjoint: boolean): void {
    if (this.deficiency) throw this.deficiency;
    if (this.#ofAdjoint) return this.#ofAdjoint.solveInto(b, x, !isAdjoint);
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

function deficiency(pivot: BadPivot | undefined): SingularMatrixError {
  if (pivot?.isFinite === false) return notFinite(pivot);
  const cause = pivot ? `: pivot ${pivot.index} of R is zero or lost in rounding` : ` ${NO_CORRECT_DIGIT}`;
  return new SingularMatrixError(
    `The matrix lacks full rank${cause}. Remove the dependent columns or rows, or use solve(A, b), which takes any rank.`,
  );
}

/** `qr` as a task, for an A that stays as it is meanwhile. It saves the work below A's `subdiagonals`, where all is zero. */
export function* factoringQR<D extends DType>(A: Matrix<D>, subdiagonals?: number): Task<QR<D>> {
  const { shape, dtype, context } = checkMatrix(A);
  const [rows, columns] = shape;
  const height = Math.min(rows, columns);
  using a = workspace(shape, checkFloatDType(dtype, 'QR'), context);
  using scales = Vector.allocate(columns, realOf(dtype), context);
  using report = new PivotReport(height, dtype, context);
  const { errors, statuses } = report;
  using r = Matrix.allocate([height, columns], dtype, context, 'column');
  const pitch = a.strides[1];
  a.copyFrom(A);
  if (height > 0) normalizeColumnsKernel(context, dtype).launch(columns, { a, pitch, rows, scales });
  const q = Reflectors.triangulate(a, subdiagonals);
  let factored: QR<D> | undefined;
  try {
    const extract = context.withoutBuildOptions(() => extractRKernel(context, dtype));
    if (height > 0) extract.launch(columns, { errors, statuses, a, pitch, scales, r, height });
    using tall = A.H;
    const ofAdjoint = rows < columns ? yield* factoringQR(tall) : undefined;
    factored = new QR(shape, q, r.share(), ofAdjoint);
    if (ofAdjoint) return factored;
    screenPivots(block(a, 0, columns), errors);
    const { firstBad, isSuspect } = yield* report.reading();
    if (firstBad || (isSuspect && !(yield* hasCorrectDigits(A, factored))))
      factored.deficiency = deficiency(firstBad);
    return factored;
  } catch (error) {
    (factored ?? q)[Symbol.dispose]();
    throw error;
  }
}

/** Factors a matrix of any shape, and waits to learn whether its rank is full. */
export function qr<D extends DType>(A: Matrix<D>): QR<D> {
  return runSync(factoringQR(A));
}
