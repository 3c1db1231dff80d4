// Submatrices by lists of indices.
import { checkOptions } from '../../../arguments';
import { selectEntries } from '../../../kernels/sparse/select';
import { Resources } from '../../../resources';
import type { Task } from '../../../task';
import type { IndexLists } from '../../../vector/indexing/indices';
import { Vector } from '../../../vector/vector';
import { SparseData } from '../data';
import type { Pattern } from '../pattern';
import { assembleDeviceRows, type Assembly } from './assemble';
import { accumulateLengths, checkedIndices, gathered, groupByKey, type Indices } from './rows';
import { RowRuns } from './slice';

/** A submatrix of a pattern, which serves every set of values that the pattern gets. */
export class Selection extends Resources {
  private constructor(
    private readonly assembly: Assembly,
    /** Where each entry stands in the source, before its row is sorted. */
    private readonly positions: Indices,
  ) {
    super(assembly, positions);
  }

  /** The lists must be packed and in range. */
  static *plan(source: Pattern, rows: Indices | undefined, columns: Indices | undefined): Task<Selection> {
    const { context } = source;
    const shape = [rows?.length ?? source.shape[0], columns?.length ?? source.shape[1]] as const;
    using copies = columns && (yield* groupByKey(columns, source.shape[1]));
    using pointers = Vector.allocate(shape[0] + 1, 'int32', context);
    const unused = source.rowPointers;
    const args = {
      ...source.args,
      rows: shape[0],
      has_row_list: Number(rows !== undefined),
      has_copies: Number(copies !== undefined),
      row_list: rows ?? unused,
      copy_pointers: copies?.pointers ?? unused,
      copies: copies?.order ?? unused,
      pointers,
    };
    const kernel = selectEntries(context);
    kernel.launch(source.rowGroups, { ...args, is_counting: 1, columns: pointers, positions: pointers });
    const { total } = yield* accumulateLengths(pointers);
    using listed = Vector.allocate(total, 'int32', context);
    using positions = listed.blank();
    kernel.launch(source.rowGroups, { ...args, is_counting: 0, columns: listed, positions });
    return new Selection(yield* assembleDeviceRows(shape, pointers, listed), positions.share());
  }

  /** The submatrix of a matrix that has the source's pattern. */
  of(A: SparseData): SparseData {
    using listed = gathered(A.values, this.positions);
    const values = this.assembly.canonical(listed);
    return new SparseData(this.assembly.pattern.share(), values);
  }
}

export function* select(A: SparseData, lists: IndexLists): Task<SparseData> {
  const { pattern, shape, context } = A;
  const { rows, columns } = checkOptions(lists, ['rows', 'columns']);
  using rowList = rows === undefined ? undefined : yield* checkedIndices(rows, 'rows', shape[0], context);
  using columnList =
    columns === undefined ? undefined : yield* checkedIndices(columns, 'columns', shape[1], context);
  if (!rowList)
    return columnList ? yield* submatrix(A, undefined, columnList) : A.withValues(A.values.share());
  using runs = new RowRuns(A, rowList);
  if (!columnList) return yield* runs.copy();
  if ((yield* runs.countEntries()) <= pattern.nnz) return yield* submatrix(A, rowList, columnList);

  // Repeated rows are searched for the columns only once, so that the time stays in proportion to the source and the result.
  using mask = Vector.allocate(shape[0], 'int32', context).assign(0);
  using distinctRuns = new RowRuns(A);
  using distinct = yield* distinctRuns.keepOnly(mask.assignAt(rowList, 1)).copy();
  using narrow = yield* submatrix(distinct, undefined, columnList);
  using repeated = new RowRuns(narrow, rowList);
  return yield* repeated.copy();
}

function* submatrix(A: SparseData, rows: Indices | undefined, columns: Indices): Task<SparseData> {
  using selection = yield* Selection.plan(A.pattern, rows, columns);
  return selection.of(A);
}
