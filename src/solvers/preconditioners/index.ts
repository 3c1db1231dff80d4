import { buildJacobi } from './diagonal';
import { ilutFactory } from './pivoted';
import type { PreconditionerFactory } from './preconditioner';

/** The preconditioners that can be asked for by name. */
export const preconditioners = {
  jacobi: buildJacobi,
  ilut: ilutFactory(),
} satisfies Record<string, PreconditionerFactory>;
