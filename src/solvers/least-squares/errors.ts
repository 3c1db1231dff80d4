// How far a least-squares iterate is from the best. Spaces here name `A`, `AH` and `rowNorms`, and hold the residual in `r`.
import type { Task } from '../../task';
import { Formula } from '../../vector/formula';
import type { VectorSpace } from '../../vector/space';
import type { Vector } from '../../vector/vector';
import type { InnerSolver } from '../driver/inner-solver';
import { DROP_NOISE, type Residual } from '../driver/stopping-criterion';

// Each product gets a unit vector, since Aᴴr itself could overflow, or underflow to a false 0.
const gradientOver = (residualNorm: string): string => `
  direction = r / (${residualNorm} == 0 ? 1 : ${residualNorm})
  gradient = AH(direction)
  slope = norm(gradient)
`;

const gradient = new Formula(gradientOver('size'));

const afterRound = new Formula(`
  ${DROP_NOISE}
  ${gradientOver('plain')}
  extent = norm(iterate)
`);

const normalize = new Formula('unit = gradient / size');

const gainOfOperator = new Formula(`
  image = A(unit)
  plain = norm(image)
`);

const gainsOfPreconditioner = new Formula(`
  pulled = MH(unit)
  back = norm(pulled)
  pulled = pulled / back
  pushed = M(pulled)
  forth = norm(pushed)
`);

const difference = new Formula(`
  step = iterate - previous
  change = norm(step)
  image = A(step)
  plain = norm(image)
  equilibrated = norm(image / rowNorms)
`);

export interface ErrorEstimate {
  /** ‖A(x − x*)‖₂, which is the part of the residual that another x could remove. */
  readonly inResidual: number;
  /** ‖x − x*‖₂. */
  readonly inSolution: number;
}

/** A correction, which shows the error of the iterate before it. */
export interface Step extends ErrorEstimate {
  /** Like `inResidual`, with each row divided by its norm. */
  readonly equilibrated: number;
}

/** ‖Aᴴr‖₂ / ‖r‖₂, for an r of the given norm. */
export function* gradientOf(space: VectorSpace, norm: number): Task<number> {
  return (yield* space.measure(gradient, ['slope'], { size: norm }))[0];
}

/** ‖Aᴴr‖₂ / (‖A‖₂·‖r‖₂), with a lower bound for ‖A‖₂. */
export function* slopeOf(space: VectorSpace, norm: number): Task<number> {
  const size = yield* gradientOf(space, norm);
  if (size === 0) return 0;
  yield* space.run(normalize, { unit: space.vector('unit'), size });
  return size / (yield* space.measure(gainOfOperator, ['plain']))[0];
}

export interface Assessment {
  /** Without the elements that are only rounding errors, which are zeroed in `r` too. */
  readonly residual: Residual;
  /** ‖x‖₂. */
  readonly size: number;
  readonly error: ErrorEstimate;
}

/** The error comes from the gradient of the preconditioned problem. `inverseNorm` bounds the norm of the pseudo-inverse of A·M. */
export function* assess(
  space: VectorSpace,
  inner: InnerSolver,
  iterate: Vector,
  inverseNorm: number,
): Task<Assessment> {
  const results = ['plain', 'equilibrated', 'slope', 'extent'];
  const [plain, equilibrated, slope, size] = yield* space.measure(afterRound, results, { iterate });
  const residual = { plain, equilibrated };
  if (slope === 0) return { residual, size, error: { inResidual: 0, inSolution: 0 } };
  yield* space.run(normalize, { unit: inner.space.vector('unit'), size: slope });
  const [back, forth] = yield* inner.space.measure(gainsOfPreconditioner, ['back', 'forth']);
  const inResidual = plain * Math.min(1, inverseNorm * back * slope);
  return {
    residual,
    size,
    error: { inResidual, inSolution: back === 0 ? 0 : inResidual * inverseNorm * forth },
  };
}

export function* measureStep(space: VectorSpace, previous: Vector | undefined, iterate: Vector): Task<Step> {
  const operands = { iterate, previous: previous ?? 0 };
  const [inSolution, inResidual, equilibrated] = yield* space.measure(
    difference,
    ['change', 'plain', 'equilibrated'],
    operands,
  );
  return { inSolution, inResidual, equilibrated };
}
