import { buildJacobi } from './diagonal';
import type { PreconditionerFactory } from './preconditioner';

/** The preconditioners that can be asked for by name. */
export const preconditioners = { jacobi: buildJacobi } satisfies Record<string, PreconditionerFactory>;
