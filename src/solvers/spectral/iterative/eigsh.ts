import type { Context } from '../../../context/context';
import type { DType } from '../../../dtype';
import { ArgumentError } from '../../../errors';
import type { Task } from '../../../task';
import type { LinearOperator } from '../../../vector/operator';
import { checkSquareOperator } from '../../operators';
import { Lanczos, type Problem } from './lanczos';
import { checkHermitian, concludePairs, estimateNorm, measure, signOf, type EigshResult } from './pairs';
import { homeOf, Run } from './run';
import { checkSizes, type LanczosOptions, type Sizes } from './search';
import { checkShift, shiftInvert, type ShiftOptions } from './shift-invert';

/** Which eigenpairs `eigsh` finds, and how. */
export interface EigshOptions<D extends DType = DType> extends LanczosOptions {
  /** An end of the spectrum, in algebraic order; by default `largest`. */
  which?: 'largest' | 'smallest';
  /** Finds the eigenvalues nearest to this number instead, by solving systems with A − sigma·I. */
  sigma?: number;
  /** How those systems are solved. */
  solver?: ShiftOptions<D>;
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

function problemFor(run: Run, options: EigshOptions): Problem {
  const { which, solver } = options;
  const sigma = checkShift(options, false);
  if (!sigma) return atEnd(run, signOf(which ?? 'largest'));
  if (which === undefined) return nearest(run, sigma.re, solver);
  throw new ArgumentError('sigma asks for the eigenvalues nearest to it. Leave out which, or sigma.');
}

function atEnd(run: Run, sign: number): Problem {
  const { operator } = run.A;
  return {
    dimension: operator.shape[0],
    parts: [{ operator, row: 0, column: 0 }],
    apply: (x, y) => run.multiply(operator, x, y),
    merit: (value) => sign * value,
    goal: (value) => run.rtol * Math.abs(value),
    confirm: (basis, { length }, norm) => measure(run, basis.polish(length), length, norm),
  };
}

function nearest(run: Run, sigma: number, solver: ShiftOptions | undefined): Problem {
  const inverse = shiftInvert(run, { re: sigma, im: 0 }, solver, true);
  return {
    ...inverse,
    dimension: run.A.operator.shape[0],
    merit: Math.abs,
    // With λ = σ + 1/θ, a residual ρ of the inverse becomes ρ/θ² for A.
    goal: (value) => run.rtol * Math.abs(value) * Math.min(1, Math.abs(1 + sigma * value)),
    *confirm(basis, { length }) {
      yield* basis.refining(inverse, length);
      return yield* measure(run, basis, length, yield* estimateNorm(run, basis, length));
    },
  };
}

function* eigenpairs(run: Run, problem: Problem, sizes: Sizes): Task<EigshResult> {
  yield* checkHermitian(run);
  const lanczos = new Lanczos(run, problem, sizes);
  return concludePairs(run, lanczos.basis, yield* lanczos.find());
}
