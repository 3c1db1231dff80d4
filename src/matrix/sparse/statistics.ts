import { realOf, type FloatDType } from '../../dtype';
import {
  compareWithAdjoint,
  COUNT,
  FIRST_ROW,
  inspectRows,
  LONG_ROW,
  SMOOTHNESS_UNIT,
  type RowClass,
} from '../../kernels/sparse/statistics';
import type { Resources } from '../../resources';
import type { Task } from '../../task';
import type { RowStatistics } from '../../vector/operator/stored';
import { Vector } from '../../vector/vector';
import { rowOrNone } from './first-rows';
import { MAX_SPARSE_SIZE } from './host';
import type { Pattern } from './pattern';

export interface SparseStatistics extends RowStatistics {
  /** The share of rows whose entries cancel against the diagonal, as those of a diffusion operator do. */
  readonly balancedShare: number;
  /** About how many iterations a diagonal preconditioner takes. It errs low, and is tiny for rows in no natural order. */
  readonly leastIterations: number;
  /** The rows that are too long for one work-item. */
  readonly longRows: Vector<'int32'>;
}

/** CG's iterations for eight digits, over the square root of the condition number. */
const ITERATIONS_PER_ROOT = 9.5;

/** If most rows are those of a mesh, CG takes this many iterations in three dimensions, and more in two. */
export const leastIterationsOnMesh = (meshRows: number, rows: number): number =>
  meshRows >= rows / 2 ? 3 * Math.cbrt(rows) : 0;

/** Takes one pass over the entries. */
export function* computeStatistics(
  pattern: Pattern,
  values: Vector<FloatDType>,
  owner: Resources,
): Task<SparseStatistics> {
  const { context, dtype } = values;
  const [rows] = pattern.shape;
  const diagonal = owner.own(Vector.allocate(rows, dtype, context));
  const rowNorms = owner.own(Vector.allocate(rows, realOf(dtype), context));
  using longRows = Vector.allocate(Math.floor(pattern.nnz / LONG_ROW), 'int32', context);
  using words = Vector.allocate(FIRST_ROW.WORDS + COUNT.WORDS, 'int32', context).assign(MAX_SPARSE_SIZE);
  using counts = words.slice(FIRST_ROW.WORDS).assign(0);
  const args = {
    ...pattern.args,
    values,
    diagonal,
    row_norms: rowNorms,
    long_rows: longRows,
    first_rows: words,
    counts,
  };
  const inspect = (which: RowClass, groups: number): Task<Int32Array> => {
    context.withoutBuildOptions(() => inspectRows(context, dtype, which)).launch(groups, args);
    return words.reading();
  };

  let found = yield* inspect('short', pattern.rowGroups);
  const count = (word: number): number => found[FIRST_ROW.WORDS + word];
  if (count(COUNT.LONG) > 0) found = yield* inspect('long', count(COUNT.LONG));
  const isAbsent = (finding: number): boolean => rowOrNone(found[finding]) === undefined;
  return {
    diagonal,
    rowNorms,
    firstNotFinite: rowOrNone(found[FIRST_ROW.NOT_FINITE]),
    firstZeroDiagonal: rowOrNone(found[FIRST_ROW.ZERO_DIAGONAL]),
    hasPositiveDiagonal: isAbsent(FIRST_ROW.NON_POSITIVE_DIAGONAL),
    hasNegativeDiagonal: isAbsent(FIRST_ROW.NON_NEGATIVE_DIAGONAL),
    mayIgnoreConstants: rows > 0 && isAbsent(FIRST_ROW.NONZERO_SUM),
    balancedShare: count(COUNT.BALANCED) / rows,
    leastIterations: Math.max(
      leastIterationsOnMesh(count(COUNT.BALANCED_AND_LOCAL), rows),
      ITERATIONS_PER_ROOT * 2 ** (count(COUNT.SMOOTHNESS) / SMOOTHNESS_UNIT / 2),
    ),
    longRows: owner.own(longRows.slice(0, count(COUNT.LONG))),
  };
}

/** Whether a square matrix equals its transpose, or with `conjugates` its adjoint, up to rounding errors. */
export function* equalsTranspose(
  pattern: Pattern,
  values: Vector<FloatDType>,
  { rowNorms, longRows }: SparseStatistics,
  conjugates: boolean,
): Task<boolean> {
  const { context, dtype } = values;
  using words = Vector.allocate(FIRST_ROW.WORDS + 1, 'int32', context).assign(MAX_SPARSE_SIZE);
  using unmatched = words.slice(FIRST_ROW.WORDS).assign(0);
  const args = {
    ...pattern.args,
    values,
    row_norms: rowNorms,
    long_rows: longRows,
    first_rows: words,
    unmatched,
  };
  // Where the pattern is symmetric, one triangle's comparisons cover the other.
  for (const is_halved of [1, 0]) {
    const compare = (which: RowClass, groups: number): void =>
      context
        .withoutBuildOptions(() => compareWithAdjoint(context, dtype, which))
        .launch(groups, { ...args, conjugates: Number(conjugates), is_halved });
    compare('short', pattern.rowGroups);
    if (longRows.length > 0) compare('long', longRows.length);
    const found = yield* words.reading();
    if (rowOrNone(found[FIRST_ROW.NOT_HERMITIAN]) !== undefined) return false;
    if (found[FIRST_ROW.WORDS] === 0) break;
  }
  return true;
}
