// Algebraic multigrid on one device.
import type { Shape } from '../../../arguments';
import { isDouble, type FloatDType } from '../../../dtype';
import type { SparseData } from '../../../matrix/sparse/data';
import { denseBlocksOf } from '../../../matrix/sparse/formats/dense-blocks';
import { Resources } from '../../../resources';
import type { Task } from '../../../task';
import { fusedOperator } from '../../../vector/operator/product';
import type { StoredMatrix } from '../../../vector/operator/stored';
import type { Vector } from '../../../vector/vector';
import { checkDiagonal, productWith, sparseEntries } from '../parts';
import type { Preconditioner } from '../preconditioner';
import { addSlowErrors } from './adaptive';
import { CycleBuilder } from './builder';
import { coarsenings, type CoarseningState, type LevelTraits } from './coarsenings';
import { invertCoarsest } from './coarsest';
import { DirectLevel, type CycleLevel } from './cycle';
import { findNearNullSpace, type Knowledge, type NearNullSpace } from './near-null-space';
import { rowOperator, type LevelOperator } from './operators';
import { COARSE_SIZE, resolveSettings, type AMGOptions, type AMGSettings } from './options';
import { narrowestDType } from './precision';
import { structureOf } from './structure';
import type { AMGLevel } from './summary';
import { CoarseningError, type Transfer } from './transfer';

/** The operator complexity (the entries of all levels over those of the finest) beyond which a hierarchy is refused. */
const MAX_COMPLEXITY = 5;

/** For the limits on fill, a smaller matrix counts as having this many entries. */
const MIN_COUNTED_ENTRIES = 2 ** 18;

/** A W-cycle visits a level twice only if it has this many times fewer entries, so that its cost stays linear. */
const W_SHRINKAGE = 2.5;

/** What a hierarchy was asked to be. */
interface Request {
  readonly options: AMGOptions;
  readonly known: Knowledge;
}

/** The levels for one set of values. */
export class Hierarchy extends Resources implements Preconditioner {
  readonly shape: Shape;
  readonly dtype: FloatDType;
  readonly recordable = true;
  readonly hermitian: boolean;
  summary: readonly AMGLevel[] = [];
  #transfers: readonly Transfer[] = [];
  #top: CycleLevel | undefined;

  private constructor(
    A: SparseData,
    readonly settings: AMGSettings,
    /** The dtype of the cycle on the finest level. */
    readonly precision: FloatDType,
    private readonly request: Request,
  ) {
    super();
    ({ shape: this.shape, dtype: this.dtype } = A);
    this.hermitian = settings.isHermitian;
  }

  /** Reuses the transfers of an `earlier` hierarchy for the same pattern, if they still suit. */
  static *build(
    matrix: StoredMatrix,
    options: AMGOptions = {},
    known: Knowledge = {},
    earlier?: Hierarchy,
  ): Task<Hierarchy> {
    const A = sparseEntries(matrix, 'amg');
    const isHermitian = yield* A.isHermitian();
    if (!known.isCoarseLevel) yield* checkDiagonal(A, 'amg');
    if (known.points) yield* known.points.read();
    const isDirect = A.shape[0] <= (options.coarseSize ?? COARSE_SIZE);
    const precision = options.precision === 'full' || isDirect ? A.dtype : yield* narrowestDType(A);
    const empty = (settings: AMGSettings): Hierarchy =>
      new Hierarchy(A, settings, precision, { options, known });
    if (earlier?.precision === precision && earlier.hermitian === isHermitian)
      return yield* empty(earlier.settings).#fill(A, earlier.#transfers);
    if (isDirect) return yield* empty(resolveSettings(options, { isHermitian, isScalar: true })).#fill(A, []);

    using space = options.coarsening === 'classical' ? undefined : yield* findNearNullSpace(A, known);
    const structure = yield* structureOf(A);
    const hasNodes = space !== undefined && space.nodes.size > 1;
    const settings = resolveSettings(
      {
        ...options,
        coarseSize: options.coarseSize ?? (isHermitian ? coarseSizeFor(A, hasNodes) : COARSE_SIZE),
      },
      { ...structure, isHermitian, isScalar: !space, hasNodes },
    );
    using first = yield* empty(settings).#coarsen(A, space);

    // Every solid has positive couplings. Components without them have no rotations to find.
    const mayBeSolid = hasNodes && isHermitian && structure.hasPositiveCouplings;
    if (!mayBeSolid || known.points || known.vectors || first.summary.length === 1) return first.share();
    using enriched = yield* addSlowErrors(A, first, space);
    try {
      return enriched ? yield* empty(settings).#coarsen(A, enriched) : first.share();
    } catch (error) {
      if (error instanceof CoarseningError) return first.share();
      throw error;
    }
  }

  refresh(matrix: StoredMatrix): Task<Hierarchy> {
    return Hierarchy.build(matrix, this.request.options, this.request.known, this);
  }

  apply(x: Vector, y: Vector): void {
    this.#top?.apply(x, y);
  }

  *#coarsen(A: SparseData, space: NearNullSpace | undefined): Task<Hierarchy> {
    using scratch = new Resources();
    const entries = Math.max(MIN_COUNTED_ENTRIES, A.pattern.nnz);
    const budget = { entries: 3 * entries, terms: 32 * (space?.width ?? 1) * entries };
    return yield* this.#fill(A, { settings: this.settings, budget, scratch, space });
  }

  /** Builds the levels of a new hierarchy, which is disposed of if that fails. */
  *#fill(A: SparseData, source: CoarseningState | readonly Transfer[]): Task<Hierarchy> {
    using _owner = new Resources(this);
    const builder = new SingleDeviceBuilder(this, source);
    this.#top = yield* builder.build(A);
    [this.summary, this.#transfers] = [builder.summary, builder.transfers];
    return this.share();
  }
}

/**
 * A larger dense level replaces the deepest ones, which cost a GPU many launches and a solid many iterations. In single
 * precision its inverse would be too inaccurate.
 */
function coarseSizeFor({ context, dtype, shape: [rows] }: SparseData, hasNodes: boolean): number {
  const affordable = context.profile.style === 'gpu' ? rows / 32 : hasNodes ? rows / 128 : 0;
  return isDouble(dtype) ? Math.min(Math.max(COARSE_SIZE, affordable), 4 * COARSE_SIZE) : COARSE_SIZE;
}

class SingleDeviceBuilder extends CycleBuilder<SparseData> {
  readonly transfers: Transfer[] = [];

  constructor(
    private readonly hierarchy: Hierarchy,
    /** What to coarsen with, or the transfers to reuse. */
    private readonly source: CoarseningState | readonly Transfer[],
  ) {
    super(hierarchy.settings, hierarchy);
  }

  /** How many entries all further levels may have together. */
  get #entriesLeft(): number {
    const allowed = MAX_COMPLEXITY * Math.max(MIN_COUNTED_ENTRIES, this.summary[0].nnz);
    return this.summary.reduce((left, level) => left - level.nnz, allowed);
  }

  protected plan({ shape: [rows], pattern: { nnz }, dtype }: SparseData): AMGLevel {
    const { settings, summary } = this;
    const above = summary.at(-1);
    if (above && nnz > this.#entriesLeft)
      throw new CoarseningError(`its levels would have over ${MAX_COMPLEXITY} times its entries`);
    if (rows <= settings.coarseSize) return { rows, nnz, visits: 1, dtype, method: 'direct' };
    // A second visit magnifies the first one's rounding errors by the condition number, so it needs full precision.
    if (above && settings.revisitsBelow(summary.length - 1) && above.nnz >= W_SHRINKAGE * nnz)
      return { rows, nnz, visits: 2, dtype, method: 'smoother' };
    return { rows, nnz, visits: 1, dtype: above?.dtype ?? this.hierarchy.precision, method: 'smoother' };
  }

  protected *coarsestLevel(A: SparseData): Task<CycleLevel> {
    return new DirectLevel(yield* invertCoarsest(A));
  }

  protected localEntries = (A: SparseData): SparseData => A;

  /** The finest level is most of the work, so it alone gets the storage format that suits it best, unless dense blocks make that pay below. */
  protected *operator(
    A: SparseData,
    depth: number,
    dtype: FloatDType,
    owner: Resources,
  ): Task<LevelOperator> {
    if (depth > 0 && !(yield* denseBlocksOf(A.pattern)))
      return rowOperator(A.pattern, A.values, dtype, owner);
    if (dtype === A.dtype) return owner.own(A.share());
    const rounded = (yield* A.prepare()).product.rounded?.(dtype, owner);
    if (rounded) return fusedOperator(A.shape, dtype, rounded);
    return yield* productWith(A.pattern, A.values.astype(dtype), owner);
  }

  protected *coarsen(A: SparseData, level: LevelTraits): Task<[Transfer, SparseData] | undefined> {
    const { source } = this;
    using transfer =
      'budget' in source
        ? yield* findTransfer(A, level, source, this.#entriesLeft)
        : source.at(level.depth)?.share();
    if (!transfer) return undefined;
    this.transfers.push(transfer);
    const coarse = transfer.project(A);
    return [transfer.share(), coarse];
  }
}

function* findTransfer(
  A: SparseData,
  level: LevelTraits,
  state: CoarseningState,
  entriesLeft: number,
): Task<Transfer | undefined> {
  const [preferred, fallback] = state.settings.coarseningsAt(level.depth);
  // A coarse level that took most of what is left would leave no room for those below it.
  if (fallback && level.depth > 0) state.budget = { ...state.budget, entries: entriesLeft / 2 };
  try {
    return yield* coarsenings[preferred].transfer(A, level, state);
  } catch (error) {
    if (!fallback || !(error instanceof CoarseningError)) throw error;
    return yield* coarsenings[fallback].transfer(A, level, state);
  }
}
