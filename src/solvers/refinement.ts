// The loop around every method: solve for a correction, add it, recompute the residual, and judge.
import { dtypes, isDouble } from '../dtype';
import type { Task } from '../task';
import { Formula } from '../vector/formula';
import type { VectorSpace } from '../vector/space';
import type { Vector } from '../vector/vector';
import { Judge, type Residual } from './judge';
import type { RoundEnd, Rounds } from './krylov/rounds';
import type { RunOptions } from './options';
import type { StopReason } from './result';

const normalize = new Formula('r *= factor');
const firstIterate = new Formula('next = scale * x');
const nextIterate = new Formula('next = iterate + scale * x');

/** Rounds in a row that may fail to improve on the best iterate. */
const MAX_FUTILE_ROUNDS = 3;

/** The least that a round must gain, by how it ended, to count as progress. */
const WORTHWHILE_GAIN: Record<RoundEnd, number> = { reached: 2, exhausted: 1.001, stalled: 2, broken: 1.1 };

/** A power of two near `norm`, so that scaling by it and by its inverse is exact. */
function scaleNear(norm: number, isDoublePrecision: boolean): number {
  const limit = isDoublePrecision ? 1022 : 126;
  return 2 ** Math.max(-limit, Math.min(limit, Math.round(Math.log2(norm))));
}

/** One solve's progress towards the tolerance. Several methods may take turns at it. */
export class Refinement implements Disposable {
  /** Relative residuals: of the start, and then the estimate after each iteration. */
  readonly history: number[] = [];

  readonly #maxIterations: number;
  /** The best iterate so far; absent while that is 0. */
  #best: Vector | undefined;
  /** Whether the space's `r` is the best iterate's residual. */
  #isResidualCurrent = true;

  private constructor(
    private readonly space: VectorSpace,
    private readonly judge: Judge,
    private readonly options: RunOptions,
    start: Vector | undefined,
    private residual: Residual,
  ) {
    this.#maxIterations = options.maxIterations ?? Math.max(1000, 10 * space.dimension);
    this.#best = start?.slice();
    this.history.push(this.relativeResidual);
  }

  /** Finds `A` and `b` in the space. */
  static *begin(
    space: VectorSpace,
    rowNorms: Vector | undefined,
    x0: Vector | undefined,
    options: RunOptions,
  ): Task<Refinement> {
    const judge = new Judge(space, rowNorms, options);
    const { iterate, residual } = yield* judge.begin(x0);
    return new Refinement(space, judge, options, iterate, residual);
  }

  get iterations(): number {
    return this.history.length - 1;
  }

  /** Of the best iterate. With b = 0 there is nothing to relate it to, and it is absolute. */
  get relativeResidual(): number {
    return this.#relative(this.residual.plain);
  }

  /** The best iterate, for the caller to dispose of. */
  solution(): Vector {
    return this.#best?.slice() ?? this.space.vector('x').blank().assign(0);
  }

  /** Runs rounds until the best iterate passes or they stop helping. */
  *improve(rounds: Rounds): Task<StopReason> {
    const reason = yield* this.#runRounds(rounds);
    return this.judge.passes(this.residual) ? 'tolerance' : reason;
  }

  [Symbol.dispose](): void {
    this.#best?.dispose();
  }

  *#runRounds(rounds: Rounds): Task<StopReason> {
    const { judge } = this;
    let futile = 0;
    let end: RoundEnd | undefined;
    while (!judge.suffices(this.residual)) {
      if (futile > 0 && (yield* judge.isAtFloor(this.#best, this.residual))) return 'precision';
      if (this.iterations >= this.#maxIterations) return 'maxIterations';
      // After a round without any gain, the same method would only repeat itself.
      if (futile >= MAX_FUTILE_ROUNDS || (!this.#isResidualCurrent && !rounds.variesAfter(end))) {
        return end === 'broken' ? 'breakdown' : 'stagnation';
      }
      const before = this.residual;
      end = yield* this.#round(rounds, end === 'reached');
      futile = judge.gain(before, this.residual) >= WORTHWHILE_GAIN[end] ? 0 : futile + 1;
    }
    return 'tolerance';
  }

  /** A round that follows a false claim of success aims lower, so that its gain tells whether the floor is near. */
  *#round(rounds: Rounds, followsFalseClaim: boolean): Task<RoundEnd> {
    const { space, judge, options } = this;
    if (!this.#isResidualCurrent) yield* judge.measure(this.#best);
    const { norm, reduction } = yield* judge.aim(this.residual);
    const scale = scaleNear(norm, isDouble(space.dtype));
    const x = space.vector('x');
    yield* space.run(normalize, { factor: 1 / scale });

    const end = yield* rounds.run({
      target:
        (norm / scale) *
        Math.max(dtypes[space.dtype].epsilon, Math.min(reduction, followsFalseClaim ? 0.2 : 1)),
      maxIterations: this.#maxIterations - this.iterations,
      observe: (residuals) => {
        for (const residual of residuals) this.history.push(this.#relative(residual * scale));
        options.onProgress?.({ iterations: this.iterations, residual: this.history[this.iterations] });
        options.signal?.throwIfAborted();
      },
    });

    using next = x.blank();
    yield* space.run(this.#best ? nextIterate : firstIterate, { next, iterate: this.#best, scale });
    const residual = yield* judge.measure(next);
    this.#isResidualCurrent = judge.gain(this.residual, residual) > 1;
    if (this.#isResidualCurrent) {
      this.#best?.dispose();
      this.#best = next.slice();
      this.residual = residual;
    }
    return end;
  }

  #relative(norm: number): number {
    return norm / (this.judge.rightHandSide.plain || 1);
  }
}
