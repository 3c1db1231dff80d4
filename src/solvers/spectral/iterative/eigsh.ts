import { checkChoice, checkOptions, show } from '../../../arguments';
import type { Context } from '../../../context/context';
import { realOf, type DType, type RealOf } from '../../../dtype';
import { ArgumentError } from '../../../errors';
import { Matrix } from '../../../matrix/dense/matrix';
import type { Task } from '../../../task';
import { Formula } from '../../../vector/formula';
import type { LinearOperator } from '../../../vector/operator';
import { Vector } from '../../../vector/vector';
import { checkSquareOperator } from '../../operators';
import type { SolveOptions } from '../../options';
import type { OrthonormalBasis } from './basis';
import { checkSizes, Lanczos, type LanczosOptions, type Problem, type Sizes, type Verdict } from './lanczos';
import { homeOf, Run, type SpectralOutcome } from './run';
import { shiftInvert } from './shift-invert';

/** Which eigenpairs `eigsh` finds, and how. */
export interface EigshOptions<D extends DType = DType> extends LanczosOptions {
  /** An end of the spectrum, in algebraic order; by default `largest`. */
  which?: 'largest' | 'smallest';
  /** Finds the eigenvalues nearest to this number instead, by solving systems with A − sigma·I. */
  sigma?: number;
  /** How those systems are solved. */
  solver?: Pick<SolveOptions<D>, 'method' | 'preconditioner' | 'restart' | 'maxIterations'>;
}

/** Some eigenpairs of a Hermitian operator. */
export interface EigshResult<D extends DType = DType> extends SpectralOutcome {
  /** Ascending, each as often as it is repeated. */
  readonly values: Vector<RealOf<D>>;
  /** An orthonormal column for each value. */
  readonly vectors: Matrix<D>;
  /** ‖Ax − λx‖₂ for each pair, recomputed from the vector. */
  readonly residuals: readonly number[];
}

const rayleigh = new Formula(`
  value = real(dot(x, w))
  residual = norm(w - value * x)
`);

const NORM_STEPS = 8;

/**
 * The k largest or smallest eigenpairs of a Hermitian operator, or those nearest to `sigma`, by restarted Lanczos. It
 * throws `ConvergenceError` unless the true residuals meet the tolerance.
 */
export async function eigsh<D extends DType>(
  A: LinearOperator<D>,
  options: EigshOptions<D> = {},
): Promise<EigshResult<D>> {
  const context = homeOf(A);
  return (await context.runAsync(finding(A, context, options))) as EigshResult<D>;
}

/** Like `eigsh`, but blocks. */
export function eigshSync<D extends DType>(
  A: LinearOperator<D>,
  options: EigshOptions<D> = {},
): EigshResult<D> {
  const context = homeOf(A);
  return context.runSync(finding(A, context, options)) as EigshResult<D>;
}

function* finding(A: LinearOperator, context: Context, options: EigshOptions): Task<EigshResult> {
  const { shape } = checkSquareOperator(A, 'A');
  using run = new Run('eigsh', A, context, options, ['k', 'which', 'sigma', 'solver', 'basisSize']);
  const sizes = checkSizes(options, shape[0]);
  return yield* run.perform(eigenpairs(run, problemFor(run, options), sizes));
}

function problemFor(run: Run, { which, sigma, solver }: EigshOptions): Problem {
  if (sigma === undefined) {
    if (solver !== undefined) throw new ArgumentError('solver serves only sigma. Give both, or neither.');
    return atEnd(
      run,
      checkChoice(which ?? 'largest', ['largest', 'smallest'], 'which') === 'largest' ? 1 : -1,
    );
  }
  if (!Number.isFinite(sigma))
    throw new ArgumentError(`sigma must be a finite real number; got ${show(sigma)}.`);
  if (which !== undefined)
    throw new ArgumentError('sigma asks for the eigenvalues nearest to it. Leave out which, or sigma.');
  return nearest(
    run,
    sigma,
    checkOptions(solver ?? {}, ['method', 'preconditioner', 'restart', 'maxIterations']),
  );
}

function atEnd(run: Run, sign: number): Problem {
  const { operator } = run.A;
  return {
    dimension: operator.shape[0],
    isInverse: false,
    apply: (x, y) => run.multiply(operator, x, y),
    merit: (value) => sign * value,
    goal: (value) => run.rtol * Math.abs(value),
    *confirm(basis, { length }, norm) {
      for (let index = 0; index < length; index++) {
        basis.w.copyFrom(basis.column(index));
        basis.append(index);
      }
      return yield* measure(run, basis, length, norm);
    },
  };
}

function nearest(run: Run, sigma: number, options: SolveOptions): Problem {
  const inverse = shiftInvert(run, sigma, options);
  return {
    ...inverse,
    dimension: run.A.operator.shape[0],
    merit: Math.abs,
    // With λ = σ + 1/θ, a residual ρ of the inverse becomes ρ/θ² for A.
    goal: (value) => run.rtol * Math.abs(value) * Math.min(1, Math.abs(1 + sigma * value)),
    *confirm(basis, { length }) {
      // One more solve damps the errors along far eigenvectors, which A would magnify.
      for (let index = 0; index < length; index++) {
        yield* inverse.apply(basis.column(index), basis.w);
        basis.append(index);
      }
      return yield* measure(run, basis, length, yield* estimateNorm(run, basis, length));
    },
  };
}

/** A lower bound on ‖A‖₂, by a few steps of the power method in a spare column. */
function* estimateNorm(run: Run, basis: OrthonormalBasis, spare: number): Task<number> {
  using length = Vector.allocate(1, realOf(run.dtype), run.context);
  using cell = length.cells(0, [], []);
  basis.randomize(run.seed);
  basis.store(spare, cell);
  for (let step = 0; step < NORM_STEPS; step++) {
    yield* run.multiply(run.A.operator, basis.column(spare), basis.w);
    basis.store(spare, cell);
  }
  return (yield* length.reading())[0];
}

function* measure(run: Run, basis: OrthonormalBasis, count: number, norm: number): Task<Verdict> {
  const [values, residuals]: number[][] = [[], []];
  for (let index = 0; index < count; index++) {
    const [x, w] = [basis.column(index), basis.w];
    yield* run.multiply(run.A.operator, x, w);
    [values[index], residuals[index]] = yield* run.space.measure(rayleigh, ['value', 'residual'], { x, w });
  }
  run.checkFinite([norm]);
  return { values, residuals, norm };
}

function* eigenpairs(run: Run, problem: Problem, sizes: Sizes): Task<EigshResult> {
  const { A, dtype, context } = run;
  if (A.stored && sizes.k > 0 && !(yield* A.stored.isHermitian())) {
    throw new ArgumentError(
      'eigsh needs a Hermitian (symmetric) matrix, and A is not. If rounding is the cause, use (A + A.H) / 2.',
    );
  }
  const { basis, values, residuals, failure } = yield* new Lanczos(run, problem, sizes).find();
  const order = [...values.keys()].sort((a, b) => values[a] - values[b]);
  const sorted = (numbers: readonly number[]): number[] => order.map((index) => numbers[index]);
  const vectors = run.own(Matrix.allocate([problem.dimension, order.length], dtype, context, 'column'));
  order.forEach((source, target) => run.own(vectors.column(target)).copyFrom(basis.column(source)));
  const arrays = { values: Vector.upload(sorted(values), realOf(dtype), context), vectors: vectors.slice() };
  return run.conclude(arrays, { residuals: sorted(residuals) }, failure);
}
