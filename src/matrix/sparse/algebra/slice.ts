// Submatrices whose rows are runs of the source's rows: slices, listed rows and triangles.
import { checkChoice, checkInteger } from '../../../arguments';
import { entryGroups } from '../../../kernels/sparse/entries';
import { measureRuns, moveRuns, thinRuns } from '../../../kernels/sparse/runs';
import { Resources } from '../../../resources';
import type { Task } from '../../../task';
import { Formula } from '../../../vector/formula';
import { summarize } from '../../../vector/indexing/indices';
import { sliceRange, type Range, type SlicedAxis } from '../../../vector/layout';
import { Vector } from '../../../vector/vector';
import type { Triangle } from '../../dense/gemm/launch';
import { Band } from '../band';
import { SparseData } from '../data';
import { MAX_SPARSE_SIZE } from '../host';
import { Pattern } from '../pattern';
import { allocatePattern, type Indices } from './rows';

const masked = new Formula('lengths *= mask');

/** Some rows of a matrix, cut to a range of columns. They are measured at once, and copied on demand. */
export class RowRuns extends Resources {
  readonly #starts: Indices;
  readonly #lengths: Indices;
  readonly #range: Record<'low' | 'high' | 'spacing', number>;

  /** A list must be packed and in range. The matrix is borrowed. */
  constructor(
    private readonly A: SparseData,
    rows: SlicedAxis | Indices = sliceRange(A.shape[0], []),
    private readonly columns: SlicedAxis = sliceRange(A.shape[1], []),
  ) {
    super();
    const { context, pattern, shape } = A;
    const { first, length, step } = columns;
    const [spacing, last] = length > 1 ? [Math.abs(step), first + (length - 1) * step] : [1, first];
    this.#range = { low: Math.min(first, last), high: length && Math.max(first, last) + 1, spacing };
    this.#starts = this.own(Vector.allocate(rows.length, 'int32', context));
    this.#lengths = this.own(this.#starts.blank());
    const isListed = rows instanceof Vector;
    measureRuns(context).launchOver(rows.length, {
      ...pattern.args,
      ...this.#range,
      rows: rows.length,
      has_row_list: Number(isListed),
      is_cut: Number(length < shape[1]),
      row_list: isListed ? rows : pattern.rowPointers,
      first_row: isListed ? 0 : rows.first,
      row_step: isListed ? 0 : rows.step,
      starts: this.#starts,
      lengths: this.#lengths,
    });
  }

  *countEntries(): Task<number> {
    return (yield* summarize(this.#lengths)).total;
  }

  /** Empties the rows whose element of `mask` is 0, and keeps those where it is 1. */
  keepOnly(mask: Indices): this {
    masked.run('int32', { lengths: this.#lengths, mask });
    return this;
  }

  *copy(): Task<SparseData> {
    const { A, columns } = this;
    const { context, dtype } = A;
    using pattern = yield* allocatePattern([this.#starts.length, columns.length], context, (pointers) => {
      using lengths = pointers.slice(0, -1);
      lengths.copyFrom(this.#lengths);
    });
    using values = Vector.allocate(pattern.nnz, dtype, context);
    const args = {
      ...pattern.args,
      ...this.#range,
      source_starts: this.#starts,
      source_columns: A.pattern.columnIndices,
      source_values: A.values,
      target_columns: pattern.columnIndices,
      target_values: values,
    };
    if (columns.step === 1) {
      const placed = { ...args, target_starts: pattern.rowPointers, shift: -columns.first };
      moveRuns(context, dtype).launch(entryGroups(context.profile, pattern.nnz), placed);
    } else {
      const thinned = { ...args, is_reversed: Number(columns.step < 0), last: columns.length - 1 };
      thinRuns(context, dtype).launch(pattern.rowGroups, thinned);
    }
    return new SparseData(pattern.share(), values.share());
  }
}

/** Whole rows that follow one another are one run of entries. */
function* rowBlock({ pattern, values, shape }: SparseData, { first, length }: SlicedAxis): Task<SparseData> {
  using pointers = pattern.rowPointers.slice(first, first + length + 1);
  using ends = pointers.slice(0, undefined, length);
  const [begin, end] = yield* ends.reading();
  using columns = pattern.columnIndices.slice(begin, end);
  using entries = values.slice(begin, end);
  using block = new Pattern([length, shape[1]], pointers.sub(begin), columns.clone());
  const copied = entries.clone();
  return new SparseData(block.share(), copied);
}

export function* slice(A: SparseData, rows: Range, columns: Range): Task<SparseData> {
  const [down, across] = [sliceRange(A.shape[0], rows), sliceRange(A.shape[1], columns)];
  const hasWholeRows = across.step === 1 && across.length === A.shape[1];
  if (hasWholeRows && down.step === 1 && down.length > 0) return yield* rowBlock(A, down);
  using runs = new RowRuns(A, down, across);
  return yield* runs.copy();
}

/** The entries on the diagonal `offset`, and on one side of it. */
export function* triangle(A: SparseData, side: Triangle, offset: number): Task<SparseData> {
  const isLower = checkChoice(side, ['lower', 'upper'], 'triangle') === 'lower';
  const limit = checkInteger(offset, "A diagonal's number", -MAX_SPARSE_SIZE, MAX_SPARSE_SIZE);
  using band = yield* Band.of(A.pattern, isLower ? { highest: limit } : { lowest: limit });
  const values = band.valuesFrom(A.values);
  return new SparseData(band.pattern.share(), values);
}
