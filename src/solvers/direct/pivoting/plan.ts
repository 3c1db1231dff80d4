// Where the pivots of a multifrontal factorization are expected. It exchanges rows only within a diagonal block, so the
// large entries must be brought there beforehand.
import { isComplex } from '../../../dtype';
import type { SparseData } from '../../../matrix/sparse/data';
import type { HostCSR } from '../../../matrix/sparse/host';
import { graphOf, type Graph, type GraphPattern } from '../../../matrix/sparse/ordering/graph';
import { positionsIn } from '../../../permutation';
import type { Task } from '../../../task';
import { pairsAlongForest } from './forest';
import { matchDiagonal, renameColumns, type MatchedDiagonal } from './matching';
import type { ScalingPlan } from '../scales';
import { equilibrate, unitDiagonalScaling, magnitudesOf, type Magnitudes } from './scaling';
import { contract, groupsOf, meanOf, symmetricScaling, symmetrized, type Groups } from './symmetric-matching';

/** `symmetric` is for a complex matrix that equals its transpose. A real one that does is `hermitian`. */
export type PivotSymmetry = 'hermitian' | 'symmetric' | 'general';

export interface PivotPlan {
  readonly symmetry: PivotSymmetry;
  readonly scaling: ScalingPlan;
  /** The column that goes with each row, if not its own. */
  readonly columnOf?: Int32Array;
  /** The rows of each vertex, if there are 2×2 pivots. */
  readonly groups?: Groups;
  /** What is to be ordered, and how many rows each vertex has. */
  readonly graph: Graph;
  readonly weights: Int32Array;
}

/** Gives plans for one matrix, each sturdier and dearer than the one before. It fetches values only if it needs them. */
export class PivotPlanner {
  readonly #strategies: (() => Task<PivotPlan | undefined>)[];
  #values: HostCSR['values'] | undefined;
  #magnitudes: Magnitudes | undefined;
  #graph: Graph | undefined;

  private constructor(
    private readonly matrix: SparseData,
    private readonly pattern: GraphPattern,
    public symmetry: PivotSymmetry,
  ) {
    this.#strategies = [
      () => this.#onDiagonal(),
      () => this.#inPairs(true),
      () => this.#inPairs(false),
      () => this.#matched(),
    ];
  }

  static *of(matrix: SparseData, mayBeSymmetric: boolean): Task<PivotPlanner> {
    const { shape, dtype, pattern } = matrix;
    const isHermitian = mayBeSymmetric && (yield* matrix.isHermitian());
    const rowPointers = yield* pattern.rowPointers.reading();
    const columnIndices = yield* pattern.columnIndices.reading();
    const symmetry = isHermitian ? 'hermitian' : 'general';
    const planner = new PivotPlanner(matrix, { shape, rowPointers, columnIndices }, symmetry);
    if (mayBeSymmetric && !isHermitian && isComplex(dtype) && (yield* matrix.isSymmetric()))
      planner.symmetry = 'symmetric';
    return planner;
  }

  /** Undefined once none is left. It throws if the pattern of nonzeros alone makes the matrix singular. */
  *next(): Task<PivotPlan | undefined> {
    for (let strategy; (strategy = this.#strategies.shift());) {
      const plan = yield* strategy();
      if (plan) return plan;
    }
    return undefined;
  }

  *host(): Task<HostCSR> {
    const { dtype, values } = this.matrix;
    return { ...this.pattern, dtype, values: (this.#values ??= yield* values.reading()) };
  }

  /** A Hermitian matrix whose diagonal has one sign is most likely definite. */
  *#onDiagonal(): Task<PivotPlan | undefined> {
    const { symmetry } = this;
    const { hasPositiveDiagonal, hasNegativeDiagonal, firstZeroDiagonal } =
      yield* this.matrix.rowStatistics();
    const mayBeDefinite = symmetry === 'hermitian' && (hasPositiveDiagonal || hasNegativeDiagonal);
    if (
      !mayBeDefinite &&
      (firstZeroDiagonal !== undefined || !(yield* unitDiagonalScaling(yield* this.#allMagnitudes())))
    )
      return undefined;
    return { symmetry, scaling: { rule: 'DIAGONAL' }, ...unweighted(yield* this.#wholeGraph()) };
  }

  /**
   * Pairs also suit a general matrix with a nearly symmetric pattern, such as a flow's. Exchanging its columns would double
   * the fill, and can make a part of it a recurrence that grows exponentially.
   */
  *#inPairs(isLenient: boolean): Task<PivotPlan | undefined> {
    const { symmetry } = this;
    const isGeneral = symmetry === 'general';
    if (isGeneral && !isLenient) return undefined;
    const magnitudes = isGeneral
      ? yield* symmetrized(yield* this.#allMagnitudes())
      : yield* this.#allMagnitudes();
    if (!magnitudes) return undefined;
    const start = yield* symmetricScaling(magnitudes);
    const scaling = { rows: start, columns: start };
    const forest = isLenient ? yield* pairsAlongForest(magnitudes, start) : undefined;
    const matched: MatchedDiagonal = forest
      ? { columnOf: forest, exponents: scaling }
      : yield* matchDiagonal(magnitudes, scaling, { inPairs: true, isLenient });
    // The last plan tells whether the matrix itself has no matching.
    if (matched.singularity) return undefined;
    const exponents = meanOf(matched.exponents);
    const groups = yield* groupsOf(matched.columnOf, magnitudes, exponents);
    const graph = yield* contract(yield* this.#wholeGraph(), groups);
    return {
      symmetry,
      scaling: { rule: isGeneral ? 'ROWS' : 'SYMMETRIC', exponents },
      groups,
      graph,
      weights: groups.sizes,
    };
  }

  *#matched(): Task<PivotPlan> {
    const magnitudes = yield* this.#allMagnitudes();
    const { columnOf, exponents, singularity } = yield* matchDiagonal(
      magnitudes,
      yield* equilibrate(magnitudes),
    );
    if (singularity) throw singularity;
    const graph = yield* graphOf(yield* renameColumns(this.pattern, positionsIn(columnOf)));
    return {
      symmetry: 'general',
      scaling: { rule: 'ROWS', exponents: exponents.columns },
      columnOf,
      ...unweighted(graph),
    };
  }

  *#wholeGraph(): Task<Graph> {
    return (this.#graph ??= yield* graphOf(this.pattern));
  }

  *#allMagnitudes(): Task<Magnitudes> {
    return (this.#magnitudes ??= yield* magnitudesOf(yield* this.host()));
  }
}

const unweighted = (graph: Graph): Pick<PivotPlan, 'graph' | 'weights'> => ({
  graph,
  weights: new Int32Array(graph.size).fill(1),
});
