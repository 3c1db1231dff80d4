import { checkOptions, show } from '../../../arguments';
import type { Context } from '../../../context/context';
import type { DType } from '../../../dtype';
import { ArgumentError } from '../../../errors';
import type { Task } from '../../../task';
import type { LinearOperator } from '../../../vector/operator';
import { checkSquareOperator } from '../../operators';
import type { SolveOptions } from '../../options';
import { checkSizes, Lanczos, type LanczosOptions, type Problem, type Sizes } from './lanczos';
import { checkHermitian, concludePairs, estimateNorm, measure, signOf, type EigshResult } from './pairs';
import { homeOf, Run } from './run';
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
    return atEnd(run, signOf(which ?? 'largest'));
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
    confirm: (basis, { length }, norm) => measure(run, basis.polish(length), length, norm),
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

function* eigenpairs(run: Run, problem: Problem, sizes: Sizes): Task<EigshResult> {
  yield* checkHermitian(run);
  return concludePairs(run, yield* new Lanczos(run, problem, sizes).find());
}
