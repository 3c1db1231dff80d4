import type { FloatDType } from '../../dtype';
import type { Task } from '../../task';
import type { LinearOperator } from '../../vector/operator';
import type { StoredMatrix } from '../../vector/stored';

/** An approximate inverse that a solver has built, and owns. */
export interface Preconditioner extends LinearOperator<FloatDType>, Disposable {}

export type PreconditionerFactory = (matrix: StoredMatrix) => Task<Preconditioner>;
