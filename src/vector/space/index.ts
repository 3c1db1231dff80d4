import type { Context } from '../../context/context';
import type { Recording } from '../../context/submit/recording';
import type { FloatDType } from '../../dtype';
import type { Task } from '../../task';
import type { Formula } from '../formula';
import type { Monitor } from './monitor';
import type { Operands } from '../formula/operand';
import type { Fusion, LinearOperator } from '../operator';
import type { Scalar } from '../scalar';
import type { Vector } from '../vector';

/**
 * All that a Krylov method may do with long vectors, so that one implementation serves one device or many. It is also one
 * solve's workspace: it remembers operands by name, and owns whatever it allocates.
 */
export interface VectorSpace extends Disposable {
  readonly dtype: FloatDType;
  /** The length of a solution. */
  readonly dimension: number;
  /** The length of a residual, which differs only for least squares. */
  readonly equations: number;
  /** Where short vectors and scalars live. */
  readonly context: Context;
  readonly monitor: Pick<Monitor, 'args' | 'residualOf' | 'reset' | 'poll'>;
  /** Whether vectors span ranks, so that each round of sums costs a message. All ranks must then decide alike. */
  readonly isSplit?: boolean;

  /** Names operands for every later formula. */
  define(operands: Operands): void;
  /** How formulas apply a named operator, if they need not call it. */
  fusionOf(name: string): Fusion['form'] | undefined;
  /** The vector of this name, allocated on first use with an element for each of A's columns, or of its rows. */
  vector(name: string, side?: 'columns' | 'rows'): Vector;
  /** The real scalar of this name, allocated on first use. */
  scalar(name: string): Scalar;
  /** A vector with a few elements, which no formula maps over. */
  short(length: number): Vector;
  /** Sets a named vector to values, or real and imaginary parts, in [-0.5, 0.5) that depend only on the seed. */
  randomize(name: string, seed: number): void;
  basis(capacity: number): Basis;
  /** An empty workspace for vectors that are laid out like these. */
  sibling(dtype: FloatDType): VectorSpace;

  /** Queues a formula. Names that it assigns first become part of the workspace. */
  run(formula: Formula, operands?: Operands): Task<void>;
  /** Like `run`, for part of an iteration: it may `report`, and it does nothing once the monitor has stopped. Its scalars must be this space's. */
  iterate(formula: Formula, operands?: Operands): Task<void>;
  /** Queues what was recorded of this space's work. A split space's recordings can be replayed in no other way. */
  replay(recording: Recording, times: number): Task<void>;
  /** Runs a formula without the user's build options, and waits for the real scalars that it assigns to `results`. */
  measure(formula: Formula, results: readonly string[], operands?: Operands): Task<number[]>;
}

/** Room for a sequence of vectors. */
export interface Basis {
  column(index: number): Vector;
  /**
   * The elements of Vᴴw and then of Vᴴv, each as equally many partial sums. V is the first `used`
   * columns, and v the last of them.
   */
  project(used: number, w: Vector): Task<Vector>;
  /** The first `used` columns, as a map from short vectors. */
  leading(used: number): LinearOperator;
}
