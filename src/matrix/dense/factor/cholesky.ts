import { checkOptions } from '../../../arguments';
import { dtypes, realOf, type DType, type ValueOf } from '../../../dtype';
import { ArgumentError, SingularMatrixError } from '../../../errors';
import { choleskyBlockKernel } from '../../../kernels/dense/cholesky';
import { seedErrorsKernel } from '../../../kernels/dense/factors';
import { SMALL_TRIANGLE } from '../../../kernels/dense/triangular';
import { runSync, type Task } from '../../../task';
import { Formula } from '../../../vector/formula';
import { transposed } from '../../../vector/layout';
import type { Scalar } from '../../../vector/scalar';
import { withLaunchTemplate } from '../../../vector/formula/template-cache';
import { Vector } from '../../../vector/vector';
import { adjoint, asColumns, block, checkSquare, splitPoint } from '../blocks';
import { checkTriangle } from '../gemm';
import type { Triangle } from '../gemm/launch';
import { subtractProduct } from '../gemm/multiply';
import { Matrix } from '../matrix';
import { substitute } from '../substitution';
import { Determinant, type LogDeterminant } from './determinant';
import { Factorization } from './factorization';
import { classifyPivots, hasCorrectDigits, NO_CORRECT_DIGIT, PivotReport } from './singularity';
import { clearUpper, workspace } from './workspace';

/** How to read a Hermitian matrix. */
export interface CholeskyOptions {
  /** The only triangle to read. By default both are read, and must agree. */
  triangle?: Triangle;
}

/** Factors the columns from `start` to `end`, which are up to date with all before them. */
function factorColumns(a: Matrix, start: number, end: number): void {
  const [size] = a.shape;
  if (end - start <= SMALL_TRIANGLE) {
    const corner = block(a, start, end, start, end);
    choleskyBlockKernel(a.context, a.dtype).launch(1, { a: corner, pitch: a.strides[1], size: end - start });
    return substitute(transposed(adjoint(corner)), 'lower', transposed(block(a, end, size, start, end)));
  }
  const middle = start + splitPoint(end - start, SMALL_TRIANGLE);
  factorColumns(a, start, middle);
  const done = block(a, middle, size, start, middle);
  subtractProduct(block(a, middle, size, middle, end), done, adjoint(block(done, 0, end - middle)), 'lower');
  factorColumns(a, middle, end);
}

/** `a` has one row more than columns, which carries the screen for singularity at no cost. */
const factor = withLaunchTemplate((a: Matrix, errors: Matrix, statuses: Vector<'int32'>) => {
  const { context, dtype, shape, strides } = a;
  const size = shape[1];
  seedErrorsKernel(context, dtype).launchOver(size, { a, pitch: strides[1], size });
  factorColumns(a, 0, size);
  classifyPivots(a, 'cholesky', errors, statuses);
});

const substituteTwice = withLaunchTemplate((lower: Matrix, sides: Vector | Matrix) => {
  substitute(lower, 'lower', asColumns(sides));
  substitute(adjoint(lower), 'upper', asColumns(sides));
});

/** A = L·Lᴴ, for a Hermitian positive definite matrix. */
export class Cholesky<D extends DType = DType> extends Factorization<D> {
  readonly hermitian = true;
  readonly #lower: Matrix<D>;

  /** @internal */
  constructor(lower: Matrix<D>) {
    super(lower.shape, [lower]);
    this.#lower = lower;
  }

  /** A copy of the lower triangular factor. */
  factors(): { l: Matrix<D> } {
    return { l: this.#lower.clone().filled(clearUpper) };
  }

  /** The determinant of A. It waits for the device. */
  determinant(): ValueOf<D> {
    return new Determinant(this.#lower, 1, 2).value;
  }

  /** The determinant of A by its sign and logarithm. It waits for the device. */
  logDeterminant(): LogDeterminant<D> {
    return new Determinant(this.#lower, 1, 2).logarithm;
  }

  /** @internal */
  solveInto(b: Vector | Matrix, x: Vector | Matrix): void {
    substituteTwice(this.#lower, x.copyFrom(b));
  }
}

// Each difference is compared with its two diagonal elements, so that the scaling of the unknowns does not matter.
const rooting = new Formula('roots = sqrt(abs(diagonal))');
const counting = new Formula('count = sum(abs(a - mirror) <= tolerance * down * across ? 0 : 1)');

/** Queues a count of the elements that keep A from being Hermitian. */
const countAsymmetries = withLaunchTemplate((A: Matrix, copy: Matrix, count: Scalar) => {
  const { dtype, context, shape } = A;
  using diagonal = A.diagonal();
  using roots = Vector.allocate(shape[0], realOf(dtype), context);
  rooting.run(dtype, { roots, diagonal });
  using down = new Matrix(roots.viewing(0, shape, [1, 0]));
  using across = down.T;
  using mirror = copy.H;
  const tolerance = dtypes[dtype].epsilon ** (2 / 3);
  counting.run(dtype, { count, a: A, mirror, down, across, tolerance });
});

/** The Hermitian matrix that has the lower triangle of A. */
function hermitianFromLower(A: Matrix): Matrix {
  using lower = A.clone();
  using diagonal = lower.diagonal();
  using mirror = lower.H;
  clearUpper(lower);
  using halves = diagonal.div(2);
  diagonal.assign(halves);
  return lower.add(mirror);
}

/** `cholesky` as a task, for an A that stays as it is meanwhile. */
export function* factoringCholesky<D extends DType>(
  A: Matrix<D>,
  options: CholeskyOptions = {},
): Task<Cholesky<D>> {
  const size = checkSquare(A, 'Cholesky');
  const { triangle } = checkOptions(options, ['triangle']);
  using mirror = triangle !== undefined && checkTriangle(triangle) === 'upper' ? A.H : undefined;
  using bordered = workspace([size + 1, size], A.dtype, A.context);
  using lower = new Matrix<D>(bordered.viewing(0, A.shape, bordered.strides));
  lower.copyFrom(mirror ?? A);
  using report = new PivotReport(size, A.dtype, A.context);
  if (triangle === undefined) countAsymmetries(A, lower, report.asymmetries);
  factor(bordered, report.errors, report.statuses);
  const { firstBad, isSuspect, asymmetries } = yield* report.reading();
  if (firstBad) {
    throw new SingularMatrixError(
      `The matrix is not positive definite: pivot ${firstBad.index} is not a positive number above its rounding error. Use lu instead.`,
    );
  }
  if (triangle === undefined && asymmetries > 0) {
    throw new ArgumentError(
      "The matrix is not Hermitian (symmetric). Use lu, or pass { triangle: 'lower' } or 'upper' if only one is filled in.",
    );
  }
  if (isSuspect) {
    using whole = hermitianFromLower(mirror ?? A);
    using trial = new Cholesky(lower.share());
    if (!(yield* hasCorrectDigits(whole, trial)))
      throw new SingularMatrixError(
        `The matrix is singular ${NO_CORRECT_DIGIT}. Use eigh to find its null space.`,
      );
  }
  return new Cholesky(lower.share());
}

/** Factors a Hermitian positive definite matrix, and waits to see that it is one. */
export function cholesky<D extends DType>(A: Matrix<D>, options: CholeskyOptions = {}): Cholesky<D> {
  return runSync(factoringCholesky(A, options));
}
