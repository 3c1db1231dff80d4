import type { DType } from '../dtype';
import type { Vector } from '../vector/vector';
import type { MethodName, PreconditionerName } from './options';

/** Why a solve ended. `precision` means that rounding errors allow no smaller residual. */
export type StopReason = 'tolerance' | 'precision' | 'maxIterations' | 'stagnation' | 'breakdown';

/** What a solve found. Disposing of it disposes of `x`, unless that was given as `out`. */
export interface SolveResult<D extends DType = DType> extends Disposable {
  /** The solution or, without convergence, the best finite iterate. */
  readonly x: Vector<D>;
  readonly converged: boolean;
  readonly reason: StopReason;
  readonly iterations: number;
  /** ‖b − Ax‖₂ / ‖b‖₂, recomputed from `x`. */
  readonly residual: number;
  /** The method's estimate of `residual` at the start and after each iteration. */
  readonly history: readonly number[];
  readonly method: MethodName;
  /** `custom` stands for an operator of your own. */
  readonly preconditioner: PreconditionerName | 'custom';
  /** In milliseconds. */
  readonly timings: { readonly setup: number; readonly solve: number; readonly total: number };
  dispose(): void;
}

/** The methods are not enumerable, so that a result prints and serializes as plain data. */
export function makeResult<D extends DType>(
  fields: Omit<SolveResult<D>, keyof Disposable | 'dispose'>,
  ownsX: boolean,
): SolveResult<D> {
  const dispose = { value: () => (ownsX ? fields.x.dispose() : undefined) };
  return Object.defineProperties(fields, { dispose, [Symbol.dispose]: dispose }) as SolveResult<D>;
}

export function explainFailure({
  method,
  preconditioner,
  reason,
  iterations,
  residual,
}: SolveResult): string {
  const attained = residual.toExponential(1);
  const causes: Record<StopReason, string> = {
    tolerance: '',
    precision: `Rounding errors allow no less. Ask for an rtol above ${attained}, or leave it out.`,
    maxIterations: 'Raise maxIterations, or use a stronger preconditioner.',
    stagnation:
      'It stopped making progress. The matrix may be singular, or need another method or preconditioner.',
    breakdown: 'It broke down. The matrix may be singular, or need another method or preconditioner.',
  };
  const used = `${method} with preconditioner '${preconditioner}'`;
  return `${used} did not converge: the relative residual is ${attained} after ${iterations} iterations. ${causes[reason]}`;
}
