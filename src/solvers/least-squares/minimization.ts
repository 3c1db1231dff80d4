// The outer iteration for least squares. It accepts x only on evidence that little of the residual can still be removed:
// either a bound from the gradient and the least singular value, or a further correction that changes next to nothing.
import { dtypes } from '../../dtype';
import { memo } from '../../memo';
import type { Task } from '../../task';
import type { VectorSpace } from '../../vector/space';
import type { Vector } from '../../vector/vector';
import { keyOf, type Candidate } from '../driver/candidate';
import { correct, type Corrected, type RoundTarget } from '../driver/correction';
import { uncountedRound, type InnerSolver } from '../driver/inner-solver';
import { normsWithoutCancellation } from '../driver/homogeneous';
import { OuterIteration, type AttemptEnd } from '../driver/outer-iteration';
import type { Iterate, Residual, StoppingCriterion } from '../driver/stopping-criterion';
import type { System } from '../driver/system';
import { factorizes } from '../methods';
import type { RunOptions } from '../options';
import { assess, gradientOf, measureStep, slopeOf, type ErrorEstimate, type Step } from './errors';
import { boundFromDamping, probe, type ProbeResult } from './probe';

/** Unless `rtol` is given, x itself should be right to within this many times the tolerance, if rounding allows. */
const FORWARD_SLACK = 100;

/** Refinement that has not settled by then never will. In single precision it settles on the rounded matrix's fit. */
const MAX_ROUNDS = 12;
const MAX_MIXED_ROUNDS = 4;

/** Probes depend on the matrix and the candidate but not on b, so later solves can reuse them. */
const probes = new WeakMap<object, Map<string, ProbeResult>>();

const UNRESOLVED =
  'It cannot resolve the smallest singular values of A, so it cannot tell whether a fit is the best.';

/** Rounds on a matrix with a null space stop at rounding level, and so leave a relative error that no correction shows. */
const hiddenShare = ({ rank, inverseNorm, norm }: ProbeResult, { dtype }: VectorSpace): number =>
  rank === 'full' ? 0 : dtypes[dtype].epsilon * inverseNorm * norm;

/** One candidate's turn. */
interface Attempt {
  readonly inner: InnerSolver;
  readonly candidate: Candidate;
  probed?: ProbeResult;
  /** The norm of the latest correction that showed the error. */
  lastChange: number;
}

export class Minimization extends OuterIteration {
  #isRankDeficient = false;
  /** Whether the space's `r` is still the residual of the start. */
  #isAtStart: boolean;

  constructor(
    space: VectorSpace,
    criterion: StoppingCriterion,
    options: RunOptions,
    start: Iterate,
    private readonly system: System,
  ) {
    super(space, criterion, options, start);
    this.#isAtStart = !system.nullSpace;
  }

  /** Each attempt begins at the start, since another's iterate may have strayed from the shortest solution. */
  *improve(inner: InnerSolver, candidate: Candidate): Task<AttemptEnd> {
    const { space, criterion, options } = this;
    const limit = Math.min(options.maxIterations ?? Infinity, this.iterations + this.#allowance(candidate));
    const attempt: Attempt = { inner, candidate, lastChange: Infinity };
    const residual = this.#isAtStart ? this.start.residual : yield* criterion.measure(this.start.x);
    this.#isAtStart = false;
    let current = { x: this.start.x?.share(), residual };
    try {
      const isMinimal =
        criterion.passes(current.residual) || (yield* gradientOf(space, current.residual.plain)) === 0;
      const { damp } = this.system.options;
      if (damp && !isMinimal) attempt.probed = yield* boundFromDamping(space, inner, damp, criterion.rtol);
      let next: AttemptEnd | RoundTarget = isMinimal
        ? { outcome: 'tolerance' }
        : this.#firstTarget(current.residual, attempt.probed?.inverseNorm);
      for (let count = 0; 'norm' in next; count++) {
        if (this.iterations >= limit) return this.#outOfIterations(candidate);
        if (count === (candidate.isMixed ? MAX_MIXED_ROUNDS : MAX_ROUNDS)) return { outcome: 'stagnation' };
        using round: Corrected = yield* correct(space, inner, current.x, next, this.countedRound(limit));
        using _ = current.x;
        const previous = current;
        current = { x: round.next.share(), residual: yield* criterion.measure(round.next) };
        if (!Number.isFinite(current.residual.plain)) return { outcome: 'breakdown' };
        if (current.residual.plain < this.best.residual.plain) this.best = current;
        next = yield* this.#afterRound(attempt, round, previous, current.residual);
      }
      if (next.outcome === 'tolerance' || next.outcome === 'precision') this.best = current;
      return next;
    } finally {
      current.x?.dispose();
    }
  }

  admits({ needsFullRank }: Candidate): boolean {
    return !(needsFullRank && this.#isRankDeficient);
  }

  *recoverBest(): Task<void> {
    // The residuals of LSQR only ever fall.
  }

  /** How the attempt ends, or else what its next round should reach. */
  *#afterRound(
    attempt: Attempt,
    round: Corrected,
    previous: Iterate,
    residual: Residual,
  ): Task<AttemptEnd | RoundTarget> {
    const { space, criterion, options } = this;
    const { inner, candidate } = attempt;
    const { budget, needsFullRank } = candidate;
    const passes = criterion.passes(residual);
    if (round.end === 'exhausted') {
      const end = this.#outOfIterations(candidate);
      return passes && end.outcome !== 'slow' ? { outcome: 'tolerance' } : end;
    }
    // Whoever gives `rtol` has said what residual will do.
    if (passes && !needsFullRank && options.rtol !== undefined) return { outcome: 'tolerance' };

    // Only a complete round that knew the least singular value finds all of the error.
    const showsError = attempt.probed !== undefined && round.end === 'reached' && !candidate.isMixed;
    const probed = (attempt.probed ??= yield* this.#probe(inner, candidate, round.next));
    if (needsFullRank && probed.rank === 'deficient' && space.equations >= space.dimension) {
      this.#isRankDeficient = true;
      return { outcome: 'unavailable', cause: 'A lacks full rank, so it would miss the shortest solution.' };
    }
    if (budget && (probed.rank === 'unresolved' || hiddenShare(probed, space) > 10 * criterion.rtol))
      return { outcome: 'slow' };
    if (probed.rank === 'unresolved') {
      // All that is left is to meet the system exactly.
      if (passes && !(needsFullRank && factorizes(candidate.method))) return { outcome: 'tolerance' };
      if (passes || criterion.gain(previous.residual, residual) < 2)
        return { outcome: 'stagnation', cause: UNRESOLVED };
      return { ...this.#firstTarget(residual), ...(yield* criterion.aim(residual)) };
    }

    const { residual: cleaned, size, error } = yield* assess(space, inner, round.next, probed.inverseNorm);
    if (this.#isNegligible(error, residual, size)) return { outcome: 'tolerance' };
    if (showsError) {
      const step = yield* measureStep(space, previous.x, round.next);
      if (this.#isNegligible(step, residual, size)) return { outcome: 'tolerance' };
      const isShrinking =
        step.inSolution < attempt.lastChange / 2 && step.inSolution > 4 * dtypes[space.dtype].epsilon * size;
      if (!isShrinking) {
        if (budget && step.inSolution > this.#allowedError(size)) return { outcome: 'slow' };
        return { outcome: passes ? 'tolerance' : yield* this.#atFloor(step, round.next, residual, attempt) };
      }
      attempt.lastChange = step.inSolution;
    }
    return this.#nextTarget(cleaned, error, size, probed);
  }

  /** The residual levels off long before the end, so its rate predicts nothing and a budget is simply a limit. */
  #allowance({ budget }: Candidate): number {
    return budget
      ? Math.ceil(budget.allowance)
      : this.options.maxIterations === undefined
        ? this.usualIterations
        : Infinity;
  }

  #outOfIterations({ budget }: Candidate): AttemptEnd {
    return { outcome: budget && this.iterations !== this.options.maxIterations ? 'slow' : 'maxIterations' };
  }

  /** Leaves the residual of `x` in the space again. */
  *#probe(inner: InnerSolver, candidate: Candidate, x: Vector | undefined): Task<ProbeResult> {
    const { space, system, options } = this;
    const { A, M, context } = system;
    if (candidate.preconditioner.revealsRank && !system.options.reusePreconditioner && !candidate.isMixed)
      return { rank: 'full', inverseNorm: 1, norm: 1 };
    const limit = Math.min(2 * this.#allowance(candidate), 100 + 4 * (options.maxIterations ?? Infinity));
    const isRepeatable = A.stored && !M && !system.options.reusePreconditioner;
    const known = memo(probes, isRepeatable ? A.operator : system, () => new Map<string, ProbeResult>());
    const key = [keyOf(candidate), limit, context.device.name, context.buildOptions].join();
    let result = known.get(key);
    if (!result) {
      result = yield* probe(space, inner, uncountedRound(limit, options));
      known.set(
        key,
        factorizes(candidate.method) ? (result = { ...result, inverseNorm: 1, norm: 1 }) : result,
      );
      yield* this.criterion.measure(x);
    }
    return result;
  }

  /** It aims at half the tolerance, as the probe's estimate of the least singular value will differ from its own. */
  #firstTarget({ plain }: Residual, inverseNorm = 0): RoundTarget {
    const { rtol, tolerance } = this.criterion;
    const slack = this.options.rtol === undefined ? FORWARD_SLACK : Infinity;
    const leastSlope = 4 * dtypes[this.space.dtype].epsilon;
    return {
      norm: plain,
      reduction: tolerance.plain / plain,
      leastSquares: { tolerance: rtol / 2, inverseNorm, slack, leastResidual: 0, leastSlope },
    };
  }

  #nextTarget(
    residual: Residual,
    error: ErrorEstimate,
    size: number,
    { rank, inverseNorm }: ProbeResult,
  ): RoundTarget {
    const { criterion } = this;
    const forward = (error.inResidual / residual.plain) * (this.#allowedError(size) / error.inSolution);
    // Beyond rounding level, LSQR would take the errors in a null space for tiny singular values.
    const leastSlope = rank === 'full' ? 0 : 4 * dtypes[this.space.dtype].epsilon;
    const tolerance = Math.min(criterion.rtol, forward) / 2;
    return {
      norm: residual.plain,
      reduction: Math.min(criterion.shortfall(residual), forward, 0.01) / 2,
      leastSquares: { tolerance, inverseNorm, slack: Infinity, leastResidual: 0, leastSlope },
    };
  }

  #allowedError(size: number): number {
    return this.options.rtol === undefined ? FORWARD_SLACK * this.criterion.rtol * size : Infinity;
  }

  #isNegligible({ inResidual, inSolution }: ErrorEstimate, residual: Residual, size: number): boolean {
    const isNearLeast = inResidual <= this.criterion.rtol * residual.plain || this.criterion.passes(residual);
    return isNearLeast && inSolution <= this.#allowedError(size);
  }

  /** The outcome once corrections have stopped shrinking, so that the latest `step` shows what rounding leaves open. */
  *#atFloor(
    step: Step,
    x: Vector,
    residual: Residual,
    { candidate, probed }: Attempt,
  ): Task<AttemptEnd['outcome']> {
    const { space, criterion } = this;
    const { rtol, roughTolerance, rightHandSide: b } = criterion;
    const share = step.inResidual / residual.plain;
    const isMet =
      share <= rtol || (share <= Math.sqrt(rtol) && (yield* slopeOf(space, residual.plain)) <= rtol);

    const terms = yield* normsWithoutCancellation(space, x);
    const rounding = (norm: keyof Residual): number =>
      16 * dtypes[space.dtype].epsilon * (terms[norm] + b[norm]);
    // Removing a part p lowers a residual r by only about p² / 2r.
    const isSmall = (part: number, norm: keyof Residual): boolean =>
      part <=
      Math.max(
        Math.min(rounding(norm), roughTolerance * b[norm]),
        Math.sqrt(roughTolerance) * residual[norm],
      );
    const removable = Math.max(step.inResidual, hiddenShare(probed as ProbeResult, space) * residual.plain);
    // LSQR can stall on the rounding errors of heavy rows while light ones are still unmet.
    const areLightRowsMet = factorizes(candidate.method) || isSmall(step.equilibrated, 'equilibrated');
    if (!isSmall(removable, 'plain') || !areLightRowsMet) return 'stagnation';
    return isMet ? 'tolerance' : 'precision';
  }
}
