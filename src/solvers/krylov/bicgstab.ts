import { Formula } from '../../vector/formula';
import type { KrylovFactory } from './method';

const shadowResidual = new Formula('shadow = r');

const start = new Formula(`
  x = 0
  p = r
  rho = dot(shadow, r)
`);

// Five kernels, which move 3, 3, 2, 4 and 7 vectors.
const step = new Formula(`
  y = M(p)
  v = A(y)
  alpha = rho / dot(shadow, v)
  s = r - alpha * v
  z = M(s)
  t = A(z)
  ts = dot(t, s)
  tt = dot(t, t)
  omega = tt == 0 ? 0 : ts / tt
  previous = rho
  r = s - omega * t
  rho = dot(shadow, r)
  report(sqrt(sum(abs2(r))), target)
  beta = rho / previous * (alpha / omega)
  x += alpha * y + omega * z
  p = r + beta * (p - omega * v)
`);

/** Van der Vorst's BiCGStab, preconditioned on the right. */
export const bicgstab: KrylovFactory = (space) => ({
  patience: 500 + Math.min(2 * space.dimension, 5000),
  learnsFromSetbacks: true,
  *start({ setbacks }) {
    // The same shadow vector would only break down again.
    if (setbacks > 0) space.randomize('shadow', setbacks);
    else yield* space.run(shadowResidual);
    yield* space.run(start);
  },
  step: () => space.iterate(step),
});
