import { Formula } from '../../vector/formula';
import type { KrylovFactory } from './method';

const start = new Formula(`
  x = 0
  z = M(r)
  p = z
  rho = dot(r, z)
`);

// Three kernels, which move 2, 3 and 5 vectors. x moves late: p is being read anyway, and a breakdown spares it.
const step = new Formula(`
  q = A(p)
  alpha = rho / dot(p, q)
  previous = rho
  r -= alpha * q
  z = M(r)
  rho = dot(r, z)
  report(sqrt(sum(abs2(r))), target)
  beta = rho / previous
  x += alpha * p
  p = z + beta * p
`);

/** Conjugate gradients, for Hermitian positive definite A and M. */
export const cg: KrylovFactory = (space) => ({
  // The error falls all along, but the residual may not until the very end.
  patience: 1000 + 5 * space.dimension,
  start: () => space.run(start),
  step: () => space.iterate(step),
});
