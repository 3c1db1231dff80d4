import { jacobi } from './diagonal';
import type { PreconditionerFactory } from './preconditioner';

/** The preconditioners that can be asked for by name. */
export const preconditioners = { jacobi } satisfies Record<string, PreconditionerFactory>;
