// The ways to choose a level's coarse points and its transfer to them.
import type { FloatDType } from '../../../dtype';
import { directInterpolation, jacobiStep, wholeJacobiStep } from '../../../kernels/amg/interpolation';
import type { Arguments } from '../../../kernels/kernel';
import { entryGroups } from '../../../kernels/sparse/entries';
import { allocatePattern } from '../../../matrix/sparse/algebra/rows';
import { Transposition } from '../../../matrix/sparse/algebra/transpose';
import { SparseData } from '../../../matrix/sparse/data';
import type { Resources } from '../../../resources';
import type { Task } from '../../../task';
import { Vector } from '../../../vector/vector';
import { aggregate } from './aggregation';
import { BlockMatrix } from './blocks';
import type { NearNullSpace } from './near-null-space';
import type { AMGSettings, CoarseningName } from './options';
import { StrengthGraph } from './strength-graph';
import { CoarseningError, galerkinTransfer, planWithin } from './transfer';
import type { ProductBudget, Transfer } from './transfer';

/** A level that keeps more than this share of the rows above it has stalled. */
const MAX_COARSE_SHARE = 0.85;

/** Over the bound on D⁻¹A's eigenvalues. The usual 4/3 would fall short, since that bound has a margin. */
const PROLONGATOR_WEIGHT = 1.55;

/** With up to so many strong entries in a row, the strong couplings form lines, and a second step adds little fill. */
const MAX_TWICE_SMOOTHED_LENGTH = 6;

export interface LevelTraits {
  readonly depth: number;
  /** The dtype of the cycle on this level. */
  readonly dtype: FloatDType;
  /** An upper bound for the eigenvalues of D⁻¹A. */
  readonly bound: number;
}

/** What the coarsenings of one set-up share. */
export interface CoarseningState {
  readonly settings: AMGSettings;
  /** The present level's. */
  budget: ProductBudget;
  readonly scratch: Resources;
  /** The present level's near-null space. A coarsening that succeeds replaces it by the next level's. */
  space: NearNullSpace | undefined;
}

interface Coarsening {
  /** Whether the prolongator is piecewise constant, so that its correction falls short and is scaled up. */
  readonly needsOverCorrection: boolean;
  /** Gives nothing for a level without strong couplings. Throws `CoarseningError` if it stalls or fills in too much. */
  transfer(A: SparseData, level: LevelTraits, state: CoarseningState): Task<Transfer | undefined>;
}

export const coarsenings: Record<CoarseningName, Coarsening> = {
  plain: { needsOverCorrection: true, transfer: (...level) => byAggregation('plain', ...level) },
  smoothed: { needsOverCorrection: false, transfer: (...level) => byAggregation('smoothed', ...level) },
  classical: { needsOverCorrection: false, transfer: bySplitting },
};

function* bySplitting(A: SparseData, level: LevelTraits, state: CoarseningState): Task<Transfer | undefined> {
  using graph = yield* StrengthGraph.of(A, state.settings.thresholdAt(level.depth));
  using roots = yield* graph.findRoots(1);
  if (!hasCoarseLevel(A, roots.count)) return undefined;
  const splitting = { links: graph.links, roots_before: roots.before };
  using P = yield* selectEntries(A, roots.count, directInterpolation, splitting);
  using R = yield* P.adjoint();
  return yield* galerkinTransfer('classical', [R, A.pattern, P], level.dtype, state.budget);
}

function* byAggregation(
  name: 'plain' | 'smoothed',
  A: SparseData,
  { dtype, bound, depth }: LevelTraits,
  state: CoarseningState,
): Task<Transfer | undefined> {
  const { space, settings, budget } = state;
  const isSmoothed = name === 'smoothed';
  using aggregates = yield* aggregate(A, settings, depth, space);
  const isPiecewiseConstant = !isSmoothed && !space;
  // A network's last level may be a star, whose leaves share no aggregate. Its smoother solves all but one mode of it.
  if (isPiecewiseConstant && depth > 0 && stalls(A, aggregates.count)) return undefined;
  if (!hasCoarseLevel(A, aggregates.count * (space?.width ?? 1))) return undefined;
  if (isPiecewiseConstant) return yield* aggregates.transfer(A.pattern, dtype);

  const [fitted, coarseSpace] = yield* aggregates.fit(space, A.dtype, state.scratch);
  using tentative = fitted;
  function* smoothedBy(B: SparseData): Task<BlockMatrix> {
    // Lumping weak entries onto the diagonal preserves constants, but no other near-null-space vector.
    const weight = PROLONGATOR_WEIGHT / bound;
    using step = yield* space ? wholeStep(B, weight) : filteredStep(B, weight, settings.thresholdAt(depth));
    using once = yield* multiply(step, tentative, budget);
    const isTwice = settings.isAnisotropic && step.pattern.nnz <= MAX_TWICE_SMOOTHED_LENGTH * B.shape[0];
    return isTwice ? yield* multiply(step, once, budget) : once.share();
  }
  using P = isSmoothed ? yield* smoothedBy(A) : tentative.share();
  // With convection, the restriction is smoothed by Aᴴ, whose flow runs the other way.
  using adjoint = isSmoothed && !settings.isHermitian ? yield* adjointOf(A) : undefined;
  using left = adjoint ? yield* smoothedBy(adjoint) : P.share();
  using R = yield* left.adjoint();
  const transfer = yield* galerkinTransfer(name, [R, A.pattern, P], dtype, budget);
  state.space = coarseSpace;
  return transfer;
}

function* filteredStep(A: SparseData, weight: number, threshold: number): Task<BlockMatrix> {
  using graph = yield* StrengthGraph.of(A, threshold);
  return yield* selectEntries(A, A.shape[0], jacobiStep, { links: graph.links, weight });
}

function* wholeStep(A: SparseData, weight: number): Task<BlockMatrix> {
  const { context, dtype, pattern, values } = A;
  const { diagonal } = yield* A.rowStatistics();
  using step = values.blank();
  const args = { ...pattern.args, values, diagonal, weight, new_values: step };
  wholeJacobiStep(context, dtype).launch(entryGroups(context.profile, pattern.nnz), args);
  return new BlockMatrix(pattern.share(), step.share());
}

function* multiply(left: BlockMatrix, right: BlockMatrix, budget: ProductBudget): Task<BlockMatrix> {
  using product = yield* planWithin(budget, left, right);
  const values = product.values(left.values, right.values);
  return new BlockMatrix(product.pattern.share(), values, product.height, product.width);
}

function* adjointOf({ pattern, values }: SparseData): Task<SparseData> {
  using transposition = yield* Transposition.plan(pattern);
  const transposed = transposition.adjointValues(values);
  return new SparseData(transposition.pattern.share(), transposed);
}

const stalls = (A: SparseData, coarseRows: number): boolean => coarseRows > MAX_COARSE_SHARE * A.shape[0];

function hasCoarseLevel(A: SparseData, coarseRows: number): boolean {
  if (!stalls(A, coarseRows)) return coarseRows > 0;
  throw new CoarseningError(`coarsening stalls, with ${coarseRows} rows left of a level's ${A.shape[0]}`);
}

/** Runs both phases of a generator in kernels/amg/interpolation.ts. */
function* selectEntries(A: SparseData, columns: number, kernel: typeof jacobiStep, own: Arguments) {
  const { context, dtype, pattern, values, shape } = A;
  const { diagonal } = yield* A.rowStatistics();
  const args = { ...pattern.args, ...own, values, diagonal };
  using selected = yield* allocatePattern([shape[0], columns], context, (lengths) =>
    kernel(context, dtype, 'count').launch(pattern.rowGroups, { ...args, new_pointers: lengths }),
  );
  using entries = Vector.allocate(selected.nnz, dtype, context);
  const result = { new_pointers: selected.rowPointers, new_columns: selected.columnIndices };
  kernel(context, dtype, 'write').launch(pattern.rowGroups, { ...args, ...result, new_values: entries });
  return new BlockMatrix(selected.share(), entries.share());
}
