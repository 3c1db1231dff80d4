// What a solver needs of a matrix whose rows are split over devices.
import type { Shape } from '../arguments';
import type { DType } from '../dtype';
import type { Resources } from '../resources';
import type { HostData } from '../vector/host';
import type { VectorSpace } from '../vector/space';
import type { Vector } from '../vector/vector';
import type { Choice } from './choice';
import type { Job } from './job';
import type { PreconditionerName, SolveOptions } from './options';

/** A matrix that is split over devices, and whose vectors have the type `X`. */
export interface SplitOperator<D extends DType = DType, X = unknown> {
  readonly shape: Shape;
  readonly dtype: D;
  /** A copy of a vector or host data, split like the matrix's rows. */
  scatter(source: Vector | HostData): X;
  /** @internal Fixes the operands of one solve. What the job holds goes to `owner`. */
  capture(b: unknown, options: SolveOptions, owner: Resources): Job;
}

/** How to solve with a distributed matrix. */
export interface SplitSolveOptions<X> extends Omit<
  SolveOptions,
  'x0' | 'out' | 'preconditioner' | 'mixedPrecision'
> {
  /** Where to start; by default, 0. */
  x0?: X | Vector | HostData;
  /** Each device builds it from its own diagonal block. */
  preconditioner?: 'auto' | PreconditionerName;
}

/** How a job differs when its matrix is split. */
export interface Split {
  /** For the caller to dispose of. */
  space(): VectorSpace;
  /** The same choices, with preconditioners that work on split vectors. */
  adapt(choices: readonly Choice[]): Choice[];
  /** Takes over a vector of the space, and gives what the user sees of it. */
  publish(x: Vector): Disposable;
}

export const isSplit = <T extends object>(operator: T): operator is T & SplitOperator =>
  'capture' in operator && 'scatter' in operator;
