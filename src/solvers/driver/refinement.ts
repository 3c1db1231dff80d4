// The outer iteration for a square system: solve for a correction, add it, recompute the residual, and check it.
import type { Task } from '../../task';
import { Formula } from '../../vector/formula';
import type { VectorSpace } from '../../vector/space';
import type { Vector } from '../../vector/vector';
import { factorizes, needsHermitian } from '../methods';
import type { RunOptions } from '../options';
import type { StopReason } from '../result';
import { BudgetTracker } from './budget';
import type { Candidate } from './candidate';
import type { ConsistencyCheck } from './consistency';
import { correct, MAX_FUTILE_ROUNDS, WORTHWHILE_GAIN } from './correction';
import { deflate } from './deflation';
import { uncountedRound, type InnerSolver, type RoundEnd } from './inner-solver';
import { solveHomogeneous } from './homogeneous';
import { OuterIteration, type AttemptEnd } from './outer-iteration';
import type { Iterate, Residual, StoppingCriterion } from './stopping-criterion';

const projectOut = new Formula('next = iterate - dot(part / size, iterate) * (part / size)');
const alignment = new Formula('plain = abs(dot(iterate / size, b))');

/** After a false claim of success a round aims at least this much lower, so that its gain tells whether the floor is near. */
const REDUCTION_AFTER_FALSE_CLAIM = 0.2;

const isWellBelow = (estimate: number, residual: number): boolean => estimate < 0.999 * residual;

/** A round that passed an iterate with a lower estimate than the true residual that it ended with. */
interface Overshoot {
  readonly candidate: Candidate;
  readonly from: Vector | undefined;
  readonly breakdowns: number;
  readonly leftVectors: readonly Vector[];
  /** Where its estimates begin and end in the history, and where the lowest is. */
  readonly first: number;
  readonly last: number;
  readonly lowest: number;
}

export class IterativeRefinement extends OuterIteration {
  /** Whether the space's `r` is the best iterate's residual. */
  #isResidualCurrent = true;
  /** Whether the method's own residual estimate met the latest round's target. */
  #hasClaimedSuccess = false;
  #overshoot: Overshoot | undefined;

  constructor(
    space: VectorSpace,
    criterion: StoppingCriterion,
    options: RunOptions,
    start: Iterate,
    private readonly consistency: ConsistencyCheck,
  ) {
    super(space, criterion, options, start);
  }

  *improve(inner: InnerSolver, candidate: Candidate, isLastCandidate: boolean): Task<AttemptEnd> {
    const { criterion, consistency, iterations } = this;
    const tracker = candidate.budget && new BudgetTracker(candidate.budget);
    if (tracker?.iterationsUntilCheck === 0 && !criterion.suffices(this.best.residual))
      yield* tracker.revise();
    const limit = this.options.maxIterations ?? iterations + this.usualIterations;
    let outcome: StopReason | 'slow';
    let deflated: Vector | undefined;
    do {
      deflated = consistency.nullVector;
      outcome = yield* this.#runRounds(inner, candidate, limit, tracker);
      // A large null part raises the attainable residual, so the rounds run once more after it is removed.
      for (
        let chances = 1;
        outcome === 'precision' && (yield* this.#dropNullPart(inner, candidate));
        chances--
      )
        outcome = chances > 0 ? yield* this.#runRounds(inner, candidate, limit, tracker) : 'stagnation';
      if (criterion.passes(this.best.residual) || outcome === 'precision') yield* this.#centre();
      if (criterion.passes(this.best.residual)) return { outcome: 'tolerance' };
      if (outcome === 'precision' || this.iterations === this.options.maxIterations) return { outcome };
      if (consistency.nullVector === deflated)
        yield* consistency.examine(candidate, inner, this.iterations - iterations, isLastCandidate);
      if (consistency.isInconsistent)
        return { outcome: 'stagnation', cause: consistency.explanation, isFinal: true };
    } while (consistency.nullVector !== deflated);

    if (outcome === 'slow' && tracker) {
      const { predicted, allowance } = tracker;
      const need =
        predicted < Infinity
          ? `${this.iterations > iterations ? 'At its rate' : 'By the entries of A'} it needed ${Math.round(predicted)} more iterations`
          : 'Its residual was not falling';
      return {
        outcome,
        predicted,
        cause: `${need}, and ${Math.round(allowance)} would cost as much as the next step.`,
      };
    }
    // If multigrid converges and the true residual does not follow, rounding is to blame, and a matrix that large
    // would take very long to prove it with every other candidate.
    const isMultilevel = candidate.preconditioner.distribution === 'multilevel' && !candidate.isMixed;
    const cause = isLastCandidate ? consistency.explanation : undefined;
    return {
      outcome,
      ...(cause && { cause }),
      isFinal: isMultilevel && outcome === 'stagnation' && this.#hasClaimedSuccess,
    };
  }

  admits(): boolean {
    return true;
  }

  /** Rounds are deterministic, so one can be run again and stopped where it was best. */
  *recoverBest(innerSolverFor: (candidate: Candidate) => Task<InnerSolver | undefined>): Task<void> {
    const { space, criterion, history } = this;
    if (!this.#overshoot || !isWellBelow(history[this.#overshoot.lowest], this.relativeResidual)) return;
    const { candidate, from, breakdowns, leftVectors, first, last, lowest } = this.#overshoot;
    const inner = yield* innerSolverFor(candidate);
    // Once a method has broken down its estimates are false, so the search goes back until one proves true.
    for (let count = lowest - first + 1; inner && count > 0; count = Math.floor(0.75 * count)) {
      const { norm } = yield* criterion.aim(yield* criterion.measure(from));
      yield* deflate(space, space.vector('r'), leftVectors);
      inner.breakdowns = breakdowns;
      using round = yield* correct(
        space,
        inner,
        from,
        { norm, reduction: 0 },
        uncountedRound(count, this.options),
      );
      const residual = yield* this.#measureNext(round.next);
      if (criterion.gain(this.best.residual, residual) > 1) this.best = { x: round.next, residual };
      if (this.relative(residual.plain) <= 1.1 * history[first + count - 1]) break;
    }
    for (let at = first; at <= last; at++) history[at] = Math.max(history[at], this.relativeResidual);
  }

  override [Symbol.dispose](): void {
    super[Symbol.dispose]();
    this.#overshoot?.from?.dispose();
  }

  *#runRounds(
    inner: InnerSolver,
    candidate: Candidate,
    limit: number,
    tracker: BudgetTracker | undefined,
  ): Task<StopReason | 'slow'> {
    const { criterion } = this;
    const { nullVector } = this.consistency;
    let futile = 0;
    let end: RoundEnd | undefined;
    while (!criterion.suffices(this.best.residual)) {
      const isSlow = tracker?.iterationsUntilCheck === 0;
      if (this.consistency.isInconsistent || this.consistency.nullVector !== nullVector) return 'stagnation';
      if ((futile > 0 || isSlow) && (yield* criterion.isAtFloor(this.best))) return 'precision';
      if (this.iterations >= limit) return 'maxIterations';
      if (isSlow) return 'slow';
      // After a round without any gain, the same method would only repeat itself.
      if (futile >= MAX_FUTILE_ROUNDS || (!this.#isResidualCurrent && !inner.variesAfter(end)))
        return end === 'broken' ? 'breakdown' : 'stagnation';
      const before = this.best.residual;
      end = yield* this.#round(inner, candidate, limit, tracker, end === 'reached');
      this.#hasClaimedSuccess = end === 'reached';
      futile = criterion.gain(before, this.best.residual) >= WORTHWHILE_GAIN[end] ? 0 : futile + 1;
    }
    return 'tolerance';
  }

  *#round(
    inner: InnerSolver,
    candidate: Candidate,
    limit: number,
    tracker: BudgetTracker | undefined,
    followsFalseClaim: boolean,
  ): Task<RoundEnd> {
    const { space, criterion, consistency, best: from, iterations } = this;
    const { breakdowns } = inner;
    const { leftVectors } = consistency;
    if (!this.#isResidualCurrent) yield* criterion.measure(from.x);
    this.#isResidualCurrent = false;
    const { norm, reduction } = yield* criterion.aim(from.residual);
    if (leftVectors.length > 0) yield* deflate(space, space.vector('r'), leftVectors);
    if (tracker) tracker.goal = norm * reduction;
    const target = {
      norm,
      reduction: Math.min(reduction, followsFalseClaim ? REDUCTION_AFTER_FALSE_CLAIM : 1),
    };
    const isHopeless = (): Task<boolean> =>
      consistency.examine(candidate, inner, this.iterations - iterations);
    using round = yield* correct(space, inner, from.x, target, this.countedRound(limit, tracker, isHopeless));

    const residual = yield* this.#measureNext(round.next);
    this.#isResidualCurrent = criterion.gain(from.residual, residual) > 1;
    if (!criterion.passes(residual))
      this.#noteOvershoot(
        candidate,
        breakdowns,
        leftVectors,
        iterations + 1,
        Math.min(residual.plain, from.residual.plain),
      );
    if (this.#isResidualCurrent) this.best = { x: round.next, residual };
    return round.end;
  }

  *#measureNext(next: Vector): Task<Residual> {
    const { isGiven, right } = this.consistency.known;
    if (isGiven) yield* deflate(this.space, next, right);
    return yield* this.criterion.measure(next);
  }

  /**
   * Takes a null space that was not given out of the solution, unless the user's x0 has fixed that part. With badly
   * scaled rows that adds rounding errors, and then x stays as it is.
   */
  *#centre(): Task<void> {
    const { space, criterion, best } = this;
    const { isGiven, right } = this.consistency.known;
    if (isGiven || right.length === 0 || this.start.x || !best.x) return;
    using next = best.x.clone();
    yield* deflate(space, next, right);
    const residual = yield* criterion.measure(next);
    const isAsGood = criterion.passes(best.residual)
      ? criterion.passes(residual)
      : yield* criterion.isAtFloor({ x: next, residual });
    if (isAsGood) this.best = { x: next, residual };
  }

  /** Remembers the round with the lowest estimate that is below the `attained` residual. It began at the best iterate. */
  #noteOvershoot(
    candidate: Candidate,
    breakdowns: number,
    leftVectors: Overshoot['leftVectors'],
    first: number,
    attained: number,
  ): void {
    const { history, iterations: last, best } = this;
    let lowest = first;
    for (let at = first; at <= last; at++) if (history[at] < history[lowest]) lowest = at;
    const known = this.#overshoot;
    if (
      !isWellBelow(history[lowest], this.relative(attained)) ||
      (known && history[known.lowest] <= history[lowest])
    )
      return;
    known?.from?.dispose();
    this.#overshoot = { candidate, from: best.x?.share(), breakdowns, leftVectors, first, last, lowest };
  }

  /**
   * On a singular system x can grow along the null space until its own rounding errors explain any residual. Tells whether
   * it has, and then takes that part out.
   */
  *#dropNullPart(inner: InnerSolver, candidate: Candidate): Task<boolean> {
    const { space, criterion, consistency } = this;
    const { x: iterate, residual: floor } = this.best;
    const size = yield* criterion.sizeOf(iterate);
    if (!iterate || size <= 4 * (yield* criterion.sizeOf(this.start.x))) return false;
    // A Hermitian matrix's null space is at right angles to nearly all of b.
    if (needsHermitian(candidate.method)) {
      const [along] = yield* space.measure(alignment, ['plain'], { iterate, size });
      if (along >= 0.1 * criterion.rightHandSide.plain) return false;
    }

    this.#isResidualCurrent = false;
    // A Krylov method keeps the null part of x whole, but the rounding errors of a factorization scale it at random.
    const leastShare = factorizes(candidate.method) ? 1e-4 : 0.25;
    let share = 1;
    const rounds = uncountedRound(100 + 2 * this.iterations, this.options);
    using part = yield* solveHomogeneous(space, inner, iterate, rounds, {
      *targetFor(e, { plain, equilibrated }) {
        share = (yield* criterion.sizeOf(e)) / size;
        const reduction = (8 * share * floor.equilibrated) / equilibrated;
        return share < leastShare || reduction >= 1 ? undefined : { norm: plain, reduction: reduction / 2 };
      },
    });
    if (!part || share < leastShare) return false;

    consistency.isSingular = true;
    yield* consistency.examine(candidate, inner, this.iterations);
    using next = part.blank();
    yield* space.run(projectOut, { next, iterate, part, size: share * size });
    if ((yield* criterion.sizeOf(next)) > size / 2) return consistency.isInconsistent;
    this.best = { x: next, residual: yield* criterion.measure(next) };
    return (this.#isResidualCurrent = true);
  }
}
