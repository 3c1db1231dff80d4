// Chooses a method and a preconditioner, and builds the latter.
import type { FloatDType } from '../dtype';
import { ArgumentError } from '../errors';
import { Resources } from '../resources';
import type { Task } from '../task';
import type { HeldOperator } from './operators';
import type { MethodName, PreconditionerName, SolveOptions } from './options';
import { preconditioners } from './preconditioners';
import { identity } from './preconditioners/diagonal';
import type { Preconditioner } from './preconditioners/preconditioner';

/** What a solver keeps from one solve to the next. */
export class Strategy extends Resources {
  constructor(
    readonly method: MethodName,
    readonly preconditionerName: PreconditionerName,
    readonly preconditioner: Preconditioner,
  ) {
    super();
    this.own(preconditioner);
  }
}

export function* chooseStrategy(A: HeldOperator, dtype: FloatDType, options: SolveOptions): Task<Strategy> {
  const { method = 'auto', preconditioner = 'auto' } = options;
  const { stored, operator } = A;
  const chosen = method === 'auto' ? yield* chooseMethod(A) : method;
  const hasDiagonal = stored !== undefined && (yield* stored.surveyRows()).firstZeroDiagonal === undefined;
  const name = preconditioner === 'auto' && hasDiagonal ? 'jacobi' : preconditioner;
  if (name === 'auto' || name === 'none' || typeof name === 'object') {
    return new Strategy(chosen, 'none', identity({ shape: operator.shape, dtype }));
  }
  if (!stored)
    throw new ArgumentError(
      `The preconditioner '${name}' needs a stored matrix. Give an operator of your own.`,
    );
  return new Strategy(chosen, name, yield* preconditioners[name](stored));
}

function* chooseMethod({ stored, operator }: HeldOperator): Task<MethodName> {
  if (!stored) return operator.hermitian ? 'cg' : 'gmres';
  return (yield* stored.surveyRows()).hasPositiveDiagonal && (yield* stored.isHermitian()) ? 'cg' : 'gmres';
}
