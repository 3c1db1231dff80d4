import type { Context } from '../../../context/context';
import { complexOf, isComplex, realOf, type Complex, type DType, type FloatDType } from '../../../dtype';
import { DTypeError } from '../../../errors';
import { Matrix } from '../../../matrix/dense/matrix';
import type { ComplexOf } from '../../../matrix/fft';
import { SparseMatrix } from '../../../matrix/sparse/sparse-matrix';
import type { Task } from '../../../task';
import { Formula } from '../../../vector/formula';
import type { LinearOperator } from '../../../vector/operator';
import { Vector } from '../../../vector/vector';
import { checkSquareOperator } from '../../operators';
import { decomposing } from '../dense/eig';
import { entriesOf, flattened, minus, modulus, ONE, plus, times } from '../host/complex';
import { Arnoldi, type GeneralProblem } from './arnoldi';
import type { OrthonormalBasis } from './basis';
import { estimateNorm } from './pairs';
import { homeOf, Run, type SpectralOutcome } from './run';
import { checkSizes, type LanczosOptions, type Sizes, type Verdict } from './search';
import { checkShift, shiftInvert, type ShiftOptions } from './shift-invert';

/** Which eigenpairs `eigs` finds, and how. */
export interface EigsOptions<D extends DType = DType> extends LanczosOptions {
  /** Finds the eigenvalues nearest to this number, by solving systems with A − sigma·I. */
  sigma?: number | Complex;
  /** How those systems are solved. */
  solver?: ShiftOptions<D>;
}

/** Some eigenpairs of a square operator. They are complex, whatever its dtype. */
export interface EigsResult<D extends DType = DType> extends SpectralOutcome {
  /** The greatest in magnitude, or the nearest to `sigma`, comes first. Each appears as often as it is repeated. */
  readonly values: Vector<ComplexOf<D>>;
  /** A column of length 1 for each value. */
  readonly vectors: Matrix<ComplexOf<D>>;
  /** ‖Ax − λx‖₂ for each pair, recomputed from the vector. */
  readonly residuals: readonly number[];
}

/**
 * The k eigenpairs of greatest magnitude of any square operator, or those nearest to `sigma`, by restarted Arnoldi. It
 * throws `ConvergenceError` unless the true residuals meet the tolerance.
 */
export async function eigs<D extends DType>(
  A: LinearOperator<D>,
  options: EigsOptions<D> = {},
): Promise<EigsResult<D>> {
  const context = homeOf(A);
  return await context.runAsync(finding(A, context, options));
}

/** Like `eigs`, but blocks. */
export function eigsSync<D extends DType>(A: LinearOperator<D>, options: EigsOptions<D> = {}): EigsResult<D> {
  const context = homeOf(A);
  return context.runSync(finding(A, context, options));
}

function* finding(A: LinearOperator, context: Context, options: EigsOptions): Task<EigsResult> {
  const { shape, dtype } = checkSquareOperator(A, 'A');
  const sigma = checkShift(Object(options) as EigsOptions, true);
  using widened = sigma?.im && !isComplex(dtype) ? complexCopy(A, dtype) : undefined;
  using run = new Run('eigs', widened ?? A, context, options, ['k', 'sigma', 'solver', 'basisSize']);
  const sizes = checkSizes(options, shape[0]);
  return yield* run.perform(eigenpairs(run, sizes, sigma, options.solver));
}

function complexCopy(A: LinearOperator, dtype: FloatDType): LinearOperator & Disposable {
  const complex = complexOf(dtype);
  if (A instanceof SparseMatrix) return A.astype(complex);
  if (A instanceof Matrix) return A.astype(complex);
  throw new DTypeError(
    `A complex sigma needs a stored matrix or a complex operator. Give A the dtype '${complex}'.`,
  );
}

function* eigenpairs(
  run: Run,
  sizes: Sizes,
  sigma: Complex | undefined,
  solver?: ShiftOptions,
): Task<EigsResult> {
  const { A, context } = run;
  const dtype = complexOf(run.dtype);
  const vectors = run.own(Matrix.allocate([A.operator.shape[0], sizes.k], dtype, context, 'column'));
  const merit = (value: Complex): number => (sigma ? -modulus(minus(value, sigma)) : modulus(value));
  const problem: GeneralProblem = sigma
    ? nearest(run, sigma, solver, (basis, count, norm) => extracting(run, basis, count, merit, vectors, norm))
    : {
        isInverse: false,
        apply: (x, y) => run.multiply(A.operator, x, y),
        goal: (value) => run.rtol * modulus(value),
        confirm: (basis, count, norm) => extracting(run, basis.polish(count), count, merit, vectors, norm),
      };
  const { values, residuals, failure } = yield* new Arnoldi(run, problem, sizes).find();
  const arrays = {
    values: Vector.upload(flattened(values, dtype), dtype, context),
    vectors: vectors.slice([], [0, values.length]),
  };
  return run.conclude(arrays, { residuals }, failure) as EigsResult;
}

function nearest(
  run: Run,
  sigma: Complex,
  solver: ShiftOptions | undefined,
  extract: GeneralProblem['confirm'],
): GeneralProblem {
  const inverse = shiftInvert(run, sigma, solver);
  return {
    ...inverse,
    isInverse: true,
    // With λ = σ + 1/θ, a residual ρ of the inverse becomes ρ/θ² for A.
    goal: (value) => run.rtol * modulus(value) * Math.min(1, modulus(plus(ONE, times(sigma, value)))),
    *confirm(basis, count) {
      yield* basis.refining(inverse, count);
      return yield* extract(basis, count, yield* estimateNorm(run, basis, count));
    },
  };
}

/** Fills `vectors` with the best eigenvectors of A within the span of the first columns, and measures them. */
function* extracting(
  run: Run,
  basis: OrthonormalBasis,
  count: number,
  merit: (value: Complex) => number,
  vectors: Matrix,
  norm: number,
): Task<Verdict<Complex>> {
  using projected = yield* basis.projecting({ apply: (x, y) => run.multiply(run.A.operator, x, y) }, count);
  using small = yield* decomposing<DType, true>(projected, {});
  const found = entriesOf(yield* small.values.reading(), vectors.dtype);
  const best = [...found.keys()].sort((a, b) => merit(found[b]) - merit(found[a])).slice(0, vectors.shape[1]);
  using span = basis.columns(0, count);
  using widened = span.astype(vectors.dtype);
  const residuals: number[] = [];
  for (const [rank, index] of best.entries()) {
    using weights = small.vectors.column(index);
    using x = vectors.column(rank);
    widened.apply(weights, x);
    residuals.push(yield* residualOf(run, x, found[index]));
  }
  return { values: best.map((index) => found[index]), residuals, norm };
}

const distance = new Formula('result = norm(image - value * x)');

function* residualOf(run: Run, x: Vector, value: Complex): Task<number> {
  const { A, dtype } = run;
  using image = x.blank();
  if (isComplex(dtype)) yield* run.multiply(A.operator, x, image);
  else {
    // A real operator takes the two parts in turn.
    using parts = new Vector({ ...image.viewing(0, [2 * x.length], [1]), dtype });
    for (const offset of [0, 1]) {
      using part = offset === 0 ? x.real() : x.imag();
      using product = part.blank();
      yield* run.multiply(A.operator, part, product);
      using target = parts.slice(offset, undefined, 2);
      target.copyFrom(product);
    }
  }
  return yield* x.reducing(distance, { image, value, x }, realOf(dtype));
}
