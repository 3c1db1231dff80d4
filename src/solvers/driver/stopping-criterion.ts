// The stopping rule. It trusts only residuals that are recomputed from an iterate.
import { dtypes, isDouble } from '../../dtype';
import { ArgumentError } from '../../errors';
import type { Task } from '../../task';
import { Formula } from '../../vector/formula';
import type { Operands } from '../../vector/formula/operand';
import type { VectorSpace } from '../../vector/space';
import type { Vector } from '../../vector/vector';
import type { RunOptions } from '../options';
import type { RoundTarget } from './correction';

/** The norms of a residual: as it is, and with each row divided by the size of that row of A. */
export interface Residual {
  readonly plain: number;
  readonly equilibrated: number;
}

export interface Iterate {
  /** Undefined for the zero vector. */
  readonly x: Vector | undefined;
  readonly residual: Residual;
}

/** How much looser the tolerance is for the equilibrated system. */
const EQUILIBRATED_SLACK = 100;

const NORMS = `
  plain = norm(r)
  equilibrated = norm(r / rowNorms)
`;

/** Zeroes the elements of `r` that are only rounding errors, since in heavy rows those hide what is left of the light ones. */
export const DROP_NOISE = `r = peak(r) <= rounding * peak(b) ? 0 : r ${NORMS}`;

const residualOfZero = new Formula(`r = b ${NORMS}`);
const residualOf = new Formula(`r = b - A(iterate) ${NORMS}`);
const dropNoise = new Formula(DROP_NOISE);
const sizeOfIterate = new Formula('plain = norm(iterate)');
const gainOfOperator = new Formula('plain = norm(A(probe)) / norm(probe)');

function* measuring(space: VectorSpace, formula: Formula, operands?: Operands): Task<Residual> {
  const [plain, equilibrated] = yield* space.measure(formula, ['plain', 'equilibrated'], operands);
  return { plain, equilibrated };
}

export function* normOf(space: VectorSpace, iterate: Vector): Task<number> {
  return (yield* space.measure(sizeOfIterate, ['plain'], { iterate }))[0];
}

/** The norms of Av. It leaves −Av in the space's `r`. With a vector of zeros, it needs no other kernel than a residual does. */
export function* normsOfProduct(space: VectorSpace, v: Vector): Task<Residual> {
  using zeros = space.vector('r', 'rows').blank().assign(0);
  return yield* measuring(space, residualOf, { iterate: v, b: zeros });
}

/** Finds `A` and `b` in the space, and leaves each residual that it measures in `r`. */
export class StoppingCriterion {
  /** The norms of b, which is the residual of x = 0. */
  rightHandSide: Residual = { plain: 0, equilibrated: 0 };
  tolerance: Residual = { plain: 0, equilibrated: 0 };
  readonly rtol: number;
  /** The most that rounding errors may excuse, relative to b. */
  readonly roughTolerance: number;
  #operatorNorm: number | undefined;
  /** Whether rows of large norm have been found to hide the residual of the others. */
  #hasHeavyRows = false;

  /** Without `rowNorms`, as for a matrix-free operator, only the plain residual counts. */
  constructor(
    private readonly space: VectorSpace,
    private readonly rowNorms: Vector | undefined,
    private readonly options: RunOptions,
  ) {
    this.rtol = options.rtol ?? (isDouble(space.dtype) ? 1e-8 : 1e-5);
    this.roughTolerance = isDouble(space.dtype) ? 1e-5 : 1e-2;
    space.define({
      rowNorms: rowNorms ?? 1,
      rounding: 4 * dtypes[space.dtype].epsilon,
      r: space.vector('r', 'rows'),
    });
  }

  /** Fixes the tolerance. Gives the iterate to start from, with its residual. */
  *begin(x0: Vector | undefined): Task<Iterate> {
    const b = (this.rightHandSide = yield* this.measure(undefined));
    const guess = yield* this.sizeOf(x0);
    for (const [name, norm] of [
      ['b', b.plain],
      ['x0', guess],
    ] as const) {
      if (!Number.isFinite(norm)) {
        throw new ArgumentError(
          `${name} is not finite: it holds a NaN or an infinity, or its norm overflows. Correct it, or scale it.`,
        );
      }
    }
    const { rtol } = this;
    const { atol = 0, relativeTo = 'b' } = this.options;
    // With b = 0 only x = 0 could pass.
    const iterate = guess > 0 && (b.plain > 0 || relativeTo === 'initial') ? x0 : undefined;
    const residual = iterate ? yield* this.measure(iterate) : b;
    if (!Number.isFinite(residual.plain))
      throw new ArgumentError('The residual of x0 is not finite. Check the operator, or scale x0.');

    const reference = relativeTo === 'b' ? b : residual;
    const relative = reference.plain > 0 ? Math.max(rtol, atol / reference.plain) : 0;
    this.tolerance = {
      plain: Math.max(rtol * reference.plain, atol),
      equilibrated: EQUILIBRATED_SLACK * relative * reference.equilibrated,
    };
    return { x: iterate, residual };
  }

  measure(iterate: Vector | undefined): Task<Residual> {
    return measuring(this.space, iterate ? residualOf : residualOfZero, { iterate });
  }

  passes(residual: Residual): boolean {
    return this.#passesPlain(residual) && residual.equilibrated <= this.tolerance.equilibrated;
  }

  /** Whether to stop trying. Where only the equilibrated residual tells anything, it is given no slack. */
  suffices(residual: Residual): boolean {
    const slack = this.#hasHeavyRows ? EQUILIBRATED_SLACK : 1;
    return this.passes({ ...residual, equilibrated: slack * residual.equilibrated });
  }

  /** By what factor `next` is better than `previous`, in the norm that has yet to pass. */
  gain(previous: Residual, next: Residual): number {
    if (!Number.isFinite(next.plain)) return 0;
    if (!this.#passesPlain(previous)) return this.#passesPlain(next) ? Infinity : previous.plain / next.plain;
    return this.#passesPlain(next) ? previous.equilibrated / next.equilibrated : 0;
  }

  /** Readies `r` for the next round. Gives its norm, and the factor by which the round should reduce that. */
  *aim(residual: Residual): Task<RoundTarget> {
    const tolerance = this.tolerance;
    if (!this.#passesPlain(residual))
      return { norm: residual.plain, reduction: tolerance.plain / residual.plain };
    this.#hasHeavyRows = true;
    const { plain, equilibrated } = yield* measuring(this.space, dropNoise);
    return { norm: plain, reduction: tolerance.equilibrated / EQUILIBRATED_SLACK / equilibrated };
  }

  /** The factor by which a residual must fall to pass with room to spare, in both norms. */
  shortfall({ plain, equilibrated }: Residual): number {
    return Math.min(
      this.tolerance.plain / plain,
      this.tolerance.equilibrated / EQUILIBRATED_SLACK / equilibrated,
    );
  }

  /** Whether the residual is small, and no more than rounding errors explain. */
  *isAtFloor({ x: iterate, residual }: Iterate): Task<boolean> {
    const { dtype } = this.space;
    const b = this.rightHandSide;
    if (!iterate || residual.plain > this.roughTolerance * b.plain) return false;
    const norm = this.rowNorms ? 1 : yield* this.#estimateNorm();
    const scale = norm * (yield* this.sizeOf(iterate)) + b.equilibrated;
    return residual.equilibrated <= 4 * dtypes[dtype].epsilon * scale;
  }

  #passesPlain({ plain }: Residual): boolean {
    return plain <= this.tolerance.plain;
  }

  *sizeOf(iterate: Vector | undefined): Task<number> {
    return iterate ? yield* normOf(this.space, iterate) : 0;
  }

  /** A random probe sees a typical gain, which falls short of the norm. */
  *#estimateNorm(): Task<number> {
    if (this.#operatorNorm !== undefined) return this.#operatorNorm;
    this.space.randomize('probe', 0);
    return (this.#operatorNorm = 4 * (yield* this.space.measure(gainOfOperator, ['plain']))[0]);
  }
}
