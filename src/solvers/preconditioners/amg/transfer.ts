// How a level reaches the next: P prolongs, R restricts, and the next level's matrix is R A P.
import type { FloatDType } from '../../../dtype';
import { UnsupportedError } from '../../../errors';
import { coarsenColumns, mergeByEntries, mergeInDenseRows } from '../../../kernels/amg/merge';
import { entryGroups } from '../../../kernels/sparse/entries';
import { productPattern } from '../../../matrix/sparse/algebra/product';
import type { Indices } from '../../../matrix/sparse/algebra/rows';
import { Transposition } from '../../../matrix/sparse/algebra/transpose';
import { SparseData } from '../../../matrix/sparse/data';
import { Pattern } from '../../../matrix/sparse/pattern';
import { Resources } from '../../../resources';
import type { Task } from '../../../task';
import { Vector } from '../../../vector/vector';
import { asBlocks, entryPattern, planBlockProduct } from './blocks';
import type { BlockMatrix, BlockPattern, BlockProduct } from './blocks';
import { lookUpOperator, rowOperator, type LevelOperator } from './operators';
import type { CoarseningName } from './options';

/** The transfer operators of one level. They serve every set of values that the level's pattern gets. */
export interface Transfer extends Resources {
  readonly coarsening: CoarseningName;
  readonly P: LevelOperator;
  readonly R: LevelOperator;
  /** Queues the Galerkin product R A P. */
  project(A: SparseData): SparseData;
}

/** Says that a hierarchy would not be worth its time or memory. */
export class CoarseningError extends UnsupportedError {
  constructor(cause: string) {
    super(
      `AMG does not suit this matrix: ${cause}. Use another coarsening, or a preconditioner such as 'ilut'.`,
    );
  }
}

/** What the products for one level may cost. */
export interface ProductBudget {
  readonly terms: number;
  readonly entries: number;
}

export const planWithin = (
  budget: ProductBudget,
  left: BlockPattern,
  right: BlockPattern,
): Task<BlockProduct> =>
  planBlockProduct(left, right, (what, count) => {
    if (count <= budget[what]) return;
    throw new CoarseningError(
      `a coarse level needs a product of ${count} ${what}, where ${budget[what]} are affordable`,
    );
  });

/** The transfer for explicit matrices P and R, which the cycle applies in `dtype`. */
export function* galerkinTransfer(
  coarsening: CoarseningName,
  [R, A, P]: readonly [BlockMatrix, Pattern, BlockMatrix],
  dtype: FloatDType,
  budget: ProductBudget,
): Task<Transfer> {
  using memory = new Resources();
  const inner = memory.own(yield* planWithin(budget, asBlocks(A), P));
  const outer = memory.own(yield* planWithin(budget, R, inner));
  const [left, right] = [R, P].map(({ values }) => memory.own(values.share()));
  const [ofR, ofP, coarse] = [R, P, outer].map((blocks) => memory.own(entryPattern(blocks)));
  const members = {
    coarsening,
    P: rowOperator(ofP, right, dtype, memory),
    R: rowOperator(ofR, left, dtype, memory),
    project({ values }: SparseData): SparseData {
      using AP = inner.values(values, right);
      const RAP = outer.values(left, AP);
      return new SparseData(coarse.share(), RAP);
    },
  };
  return Object.assign(memory.share(), members);
}

/** The pattern of A·P for a piecewise-constant P, but with its rows unsorted and their repeats left in, which a product's pattern ignores. */
function withCoarseColumns(A: Pattern, aggregates: Indices, count: number): Pattern {
  using columns = A.columnIndices.blank();
  coarsenColumns(A.context).launch(A.rowGroups, { ...A.args, aggregates, coarse_columns: columns });
  return new Pattern([A.shape[0], count], A.rowPointers.share(), columns.share());
}

/** The transfer for a P that has a 1 for each point in an aggregate. It stores neither P's values nor A P. */
export function* aggregationTransfer(
  A: Pattern,
  aggregates: Indices,
  P: Pattern,
  dtype: FloatDType,
): Task<Transfer> {
  const { context } = A;
  using memory = new Resources();
  using transposition = yield* Transposition.plan(P);
  const R = memory.own(transposition.pattern.share());
  using AP = withCoarseColumns(A, aggregates, P.shape[1]);
  const RAP = memory.own(yield* productPattern(R, AP));
  const args = {
    ...RAP.args,
    aggregates: memory.own(aggregates.share()),
    member_pointers: R.rowPointers,
    members: R.columnIndices,
    fine_pointers: A.rowPointers,
    fine_columns: A.columnIndices,
  };
  memory.own(A.share());
  const [count] = RAP.shape;
  const members = {
    coarsening: 'plain' as const,
    P: lookUpOperator(args.aggregates, count, dtype),
    R: rowOperator(R, undefined, dtype, memory),
    project(fine: SparseData): SparseData {
      const { profile, device } = context;
      using values = Vector.allocate(RAP.nnz, fine.dtype, context);
      const operands = { ...args, fine_values: fine.values, values };
      if (profile.style === 'cpu') {
        // Each group needs a dense row. Their number is limited so that together they stay smaller than the matrix.
        const groups = Math.min(A.rowGroups, device.computeUnits, Math.ceil(A.nnz / (2 * count)) || 1);
        using sums = Vector.allocate(groups * (count + 1), fine.dtype, context).assign(0);
        mergeInDenseRows(context, fine.dtype).launch(groups, { ...operands, sums });
      } else {
        mergeByEntries(context, fine.dtype).launch(entryGroups(profile, profile.unroll * RAP.nnz), operands);
      }
      return new SparseData(RAP.share(), values.share());
    },
  };
  return Object.assign(memory.share(), members);
}
