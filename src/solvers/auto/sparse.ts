// The candidates for a square sparse matrix. Each runs only while it promises to be cheaper than those after it.
import { SparseData } from '../../matrix/sparse/data';
import type { SparseStatistics } from '../../matrix/sparse/statistics';
import type { Task } from '../../task';
import type { StoredMatrix } from '../../vector/operator/stored';
import { estimateFactorization } from '../direct/estimate';
import type { IterationBudget } from '../driver/budget';
import type { Candidate } from '../driver/candidate';
import { isObstacle } from '../driver/workspace';
import { needsHermitian, needsSymmetry, type MethodName } from '../methods';
import { preconditioners } from '../preconditioners';
import { looksLikeStokes } from '../preconditioners/field-split/fields';
import type { PreconditionerKind } from '../preconditioners/preconditioner';
import { LONG_RESTART, NONE, scalingFor, type Symmetry } from './candidates';
import type { CostModel } from './costs';
import { hasNegativeEnergy } from './definiteness';
import { SparseFactorizations } from './factorizations';
import { fieldSplitDifficulty, isTooHardForScaling, multigridDifficulty } from './multigrid';

const USUAL_METHOD = {
  definite: 'cg',
  indefinite: 'minres',
  symmetric: 'cocg',
  general: 'bicgstab',
} as const;

/**
 * The share of its time after which a method's rate is first judged. CG's residual may rise for the first sixth of its
 * iterations, so a method that is left in error would have taken three quarters of that time anyway.
 */
const TRIAL_SHARE = 1 / 8;

/** In iterations. A strong preconditioner shows its rate sooner. */
const LEAST_TRIAL = { diagonal: 32, strong: 16 };

/** From here on, a trial that is sure to fail is skipped. Below, it costs about a millisecond, and the forecast is rough. */
const LEAST_ROWS_TO_FORESEE = 10_000;

type Limited = (method: MethodName, preconditioner: PreconditionerKind, rationale: string) => Candidate;

export class SparsePolicy {
  readonly #factorizations = new SparseFactorizations('solve');

  private constructor(
    private readonly matrix: StoredMatrix,
    private readonly statistics: SparseStatistics,
    private readonly costs: CostModel,
    /** Whether A is indefinite though its diagonal has one sign, as the operator of a wave is. */
    private readonly isWavelike: boolean,
    /** Whether A is a saddle point whose leading block suits multigrid. */
    private readonly isStokeslike: boolean,
    /** Whether A is a solid or anisotropic, and so large that a diagonal preconditioner stands no chance. */
    private readonly needsMultigrid: boolean,
    private readonly hintedAMG: PreconditionerKind | undefined,
  ) {}

  static *of(matrix: StoredMatrix, costs: CostModel, hintedAMG?: PreconditionerKind): Task<SparsePolicy> {
    const statistics = (yield* matrix.rowStatistics()) as SparseStatistics;
    const { hasPositiveDiagonal, hasNegativeDiagonal } = statistics;
    // Only the choice of multigrid hangs on it, so a small matrix is spared the test.
    const isInQuestion =
      (hintedAMG ?? costs.multigrid < Infinity) && (hasPositiveDiagonal || hasNegativeDiagonal);
    const isWavelike = isInQuestion && (yield* hasNegativeEnergy(matrix, hasPositiveDiagonal ? 1 : -1));
    const isStokeslike = costs.multigrid < Infinity && (yield* looksLikeStokes(matrix));
    const needsMultigrid =
      isInQuestion &&
      !isWavelike &&
      matrix instanceof SparseData &&
      (yield* isTooHardForScaling(matrix, costs));
    return new SparsePolicy(matrix, statistics, costs, isWavelike, isStokeslike, needsMultigrid, hintedAMG);
  }

  forMatrix(symmetry: Symmetry): Candidate[] {
    const { statistics, costs } = this;
    const usual = USUAL_METHOD[symmetry === 'definite' && this.isWavelike ? 'indefinite' : symmetry];
    const last = needsHermitian(usual) ? 'minres' : 'gmres';
    const quick = this.#quickToSetUp(usual, (...pair) => this.#untilFactorization(...pair));
    const multilevel = quick.filter(({ preconditioner }) => preconditioner !== scalingFor(usual, statistics));
    const isPromising = (): Task<boolean> => this.#isMultigridQuicker();
    // What follows multigrid only stands in for it.
    const firstInDoubt = multilevel.length > 0 && !this.hintedAMG ? quick.indexOf(multilevel[0]) : Infinity;
    return [
      ...quick.map((candidate, index) => (index < firstInDoubt ? candidate : { ...candidate, isPromising })),
      ...this.#factorizations.candidates(costs.cheapSeconds, 'No iteration promised to be quicker.'),
      ...multilevel.map(({ method, preconditioner }) => this.#patient(10, method, preconditioner)),
      ...(needsSymmetry(usual) ? [this.#patient(30, usual, scalingFor(usual, statistics))] : []),
      this.#patient(10, 'gmres', preconditioners.ilut),
      ...this.#factorizations.candidates(Infinity, 'Nothing cheaper has worked.'),
      { ...this.#patient(300, last, scalingFor(last, statistics)), restart: LONG_RESTART },
    ];
  }

  /** Whoever names an iterative method wants no complete factorization, and wants the method seen through. */
  forMethod(method: MethodName): Candidate[] {
    const last = { method, preconditioner: scalingFor(method, this.statistics) };
    if (method === 'cocg') return [last];
    const candidates = this.#quickToSetUp(method, (name, kind, rationale) =>
      this.#budgeted(name, kind, 4 * this.costs.patience, rationale),
    );
    if (!needsHermitian(method)) candidates.push(this.#patient(10, method, preconditioners.ilut));
    return candidates.every(({ preconditioner }) => preconditioner === last.preconditioner)
      ? [last]
      : [...candidates, last];
  }

  /** A diagonal preconditioner and multigrid, whose set-up never leaves the device. `limited` budgets them against what follows. */
  #quickToSetUp(method: MethodName, limited: Limited): Candidate[] {
    const { statistics, costs, hintedAMG } = this;
    const scaling = scalingFor(method, statistics);
    const isWorthScaling = scaling !== NONE || needsSymmetry(method) || costs.factorizesCopies;
    const scaled = limited(method, scaling, 'It needs next to no set-up.');
    if (this.isStokeslike && method !== 'cg' && method !== 'cocg')
      return [
        limited(method, preconditioners['field-split'], 'A is large, and looks like a flow.'),
        ...(isWorthScaling ? [scaled] : []),
      ];
    if (!isWorthScaling) return [];
    const hasOneSign = statistics.hasPositiveDiagonal || statistics.hasNegativeDiagonal;
    if ((costs.multigrid === Infinity && !hintedAMG) || !hasOneSign || this.isWavelike) return [scaled];

    // The cycle for a complex symmetric matrix is not symmetric.
    const amg = limited(
      method === 'cocg' ? 'bicgstab' : method,
      hintedAMG ?? preconditioners.amg,
      hintedAMG ? 'The hints describe a mesh.' : 'A is large, and looks definite.',
    );
    if (hintedAMG || this.needsMultigrid) return [amg, scaled];
    // Multigrid is at its quickest on the operators of diffusion.
    const multigrid = costs.multigrid * (statistics.balancedShare >= 0.5 ? 1 : 2);
    const isSure = statistics.leastIterations > costs.iterationsIn(multigrid, method);
    // Multigrid may not fit in memory, or not suit the matrix after all.
    return [...(isSure ? [] : [this.#budgeted(method, scaling, multigrid, scaled.rationale)]), amg, scaled];
  }

  /** Whether multigrid, alone or in a field split, should beat a factorization. Only a close call looks at the pattern. */
  *#isMultigridQuicker(): Task<boolean> {
    const { matrix, costs } = this;
    if (!(matrix instanceof SparseData)) return true;
    const difficulty = yield* (this.isStokeslike ? fieldSplitDifficulty : multigridDifficulty)(matrix);
    const seconds = difficulty * costs.multigrid;
    if (seconds < costs.factorization) return true;
    const forecast = yield* estimateFactorization(matrix);
    return !forecast || forecast.seconds > costs.cheapSeconds || seconds < costs.withAnalysis(forecast);
  }

  /** Before it gives way to a factorization, that is analysed, to see whether it is really the quicker. */
  #untilFactorization(method: MethodName, preconditioner: PreconditionerKind, rationale: string): Candidate {
    const { matrix, statistics, costs } = this;
    const candidate = this.#budgeted(method, preconditioner, costs.factorization, rationale);
    if (costs.factorizesCopies) return candidate;
    const direct = this.#factorizations.solver;
    function* revise(): Task<number> {
      try {
        return costs.iterationsIn(costs.afterAnalysis(yield* direct.analyze(matrix)), method, preconditioner);
      } catch (error) {
        // The factorization's own attempt will meet this again, and report it.
        if (isObstacle(error)) return 0;
        throw error;
      }
    }
    const isForeseen =
      costs.rows >= LEAST_ROWS_TO_FORESEE && preconditioner === scalingFor(method, statistics);
    const expected = isForeseen ? statistics.leastIterations : 0;
    return { ...candidate, budget: { ...candidate.budget, expected, revise } };
  }

  /** It may take `count` times the model's patience. */
  #patient(count: number, method: MethodName, preconditioner: PreconditionerKind): Candidate {
    const { patience } = this.costs;
    return this.#budgeted(
      method,
      preconditioner,
      count * patience,
      'Nothing cheaper has worked.',
      2 * patience,
    );
  }

  #budgeted(
    method: MethodName,
    preconditioner: PreconditionerKind,
    seconds: number,
    rationale: string | undefined,
    trialSeconds = TRIAL_SHARE * seconds,
  ): Candidate & { budget: IterationBudget } {
    const iterationsIn = (time: number): number => this.costs.iterationsIn(time, method, preconditioner);
    const budget = {
      trial: Math.max(
        preconditioner.cost ? LEAST_TRIAL.strong : LEAST_TRIAL.diagonal,
        iterationsIn(trialSeconds),
      ),
      allowance: Math.max(40, iterationsIn(seconds)),
    };
    return { method, preconditioner, budget, rationale };
  }
}
