import { checkInteger, checkNonNegative } from '../../../arguments';
import { ArgumentError, OutOfMemoryError, SingularMatrixError } from '../../../errors';
import type { HostCSR } from '../../../matrix/sparse/host';
import { identityOrder, noIndices, positionsIn, reorder } from '../../../permutation';
import { forEachIndex } from '../../../cooperative-loops';
import type { Task } from '../../../task';
import { arithmeticFor, BLOCK, type Arithmetic } from './arithmetic';
import { affordableEntries, type LUFactors } from './factors';
import { MinHeap } from '../pivoting/min-heap';
import type { LUPlan } from './plan';
import { ColumnList, RowWriter, swap, UpperRows } from './storage';

/** A pivot that replaces the planned one is at least this fraction of the largest candidate. */
const LEAST_EXCHANGE = 0.1;

/** What it costs to queue, sift and clear one column of a row, in updates of an entry. */
const NEW_COLUMN_WORK = 16;

/** The options that complete and incomplete factorizations share. */
export interface LUOptions {
  /** From 0 to 1. The planned pivot is kept while it is at least this fraction of the largest candidate. */
  pivotThreshold?: number;
  /** The most entries that L and U may have together. By default, what the host's memory allows. */
  maxEntries?: number;
}

// Members here are `private`, not `#private`, which V8 reads several times more slowly once a few
// generations of short-lived instances have been collected.

/**
 * Gaussian elimination by rows, with exchanges of columns. A panel of one or a few rows is spread into dense
 * vectors and reduced by the earlier rows of U that it meets. Columns go by their position in the plan.
 */
export abstract class Elimination {
  protected readonly arithmetic: Arithmetic;
  protected readonly upper: UpperRows;
  protected readonly lower: RowWriter;
  /** The column that each step takes as its pivot, or is planned to take; and the inverse. */
  protected readonly pivots: Int32Array;
  protected readonly stepOf: Int32Array;

  protected step = 0;
  protected work = 0;
  /**
   * The current row, then the later ones that are reduced along with it, then zeros.
   * A multiplier takes the place of the entry that it eliminates.
   */
  protected readonly panel: Float64Array[];
  protected height = 0;
  /** The columns that any row of the panel has in L, by ascending step, and in U. */
  protected readonly eliminated: ColumnList;
  protected readonly candidates: ColumnList;

  private readonly pivotThreshold: number;
  private readonly maxEntries: number;
  private panelStart = 0;
  private readonly lowerColumns: Int32Array;
  private readonly plannedPosition: Int32Array;
  /** The start of the last panel that had each column. */
  private readonly seenAt: Int32Array;
  /** The earlier steps whose pivot columns the panel has yet to lose. */
  private readonly pending = new MinHeap();

  constructor(
    protected readonly matrix: HostCSR,
    protected readonly plan: LUPlan,
    { pivotThreshold, maxEntries = affordableEntries(matrix.dtype) }: LUOptions & { pivotThreshold: number },
    expectedEntries: number,
  ) {
    if (checkNonNegative(pivotThreshold, 'pivotThreshold') > 1) {
      throw new ArgumentError(`pivotThreshold must be from 0 to 1; got ${pivotThreshold}.`);
    }
    this.pivotThreshold = pivotThreshold;
    this.maxEntries = checkInteger(maxEntries, 'maxEntries');
    const size = matrix.shape[0];
    const capacity = Math.ceil((Math.min(expectedEntries, maxEntries) + size) / 2);
    this.arithmetic = arithmeticFor(matrix.dtype);
    this.upper = new UpperRows(size, this.arithmetic, capacity);
    this.lower = new RowWriter(size, this.arithmetic, capacity);
    this.pivots = identityOrder(size);
    this.stepOf = identityOrder(size);
    this.panel = Array.from({ length: BLOCK }, () => new Float64Array(size * this.arithmetic.parts));
    this.lowerColumns = new Int32Array(size);
    this.eliminated = new ColumnList(size);
    this.candidates = new ColumnList(size);
    this.plannedPosition = positionsIn(plan.columnOrder);
    this.seenAt = noIndices(size);
  }

  /** Calls `loadRow` for the current step, and for any others that are to share its panel. */
  protected abstract loadPanel(): void;

  /** Subtracts from the panel a multiple of U's row `first`, and of any that follow in its supernode. */
  protected abstract reduceBy(first: number): void;

  /** Chooses the current row's pivot, and adds the row to U. May drop entries first. */
  protected abstract finishRow(): void;

  *run(): Task<LUFactors> {
    yield* forEachIndex(this.pivots.length, (step) => this.factorRow(step));
    const { rowOrder, columnOrder, rowScale, columnScale } = this.plan;
    return {
      lower: this.lower.toCSR(),
      upper: yield* this.upper.toCSR(this.stepOf),
      rowOrder,
      columnOrder: reorder(columnOrder, this.pivots),
      rowScale,
      columnScale,
    };
  }

  private factorRow(step: number): number {
    const { eliminated, candidates, stepOf } = this;
    this.step = step;
    this.work = 0;
    if (this.height === 0) {
      this.panelStart = step;
      eliminated.count = candidates.count = 0;
      this.loadPanel();
    } else {
      candidates.remove(this.pivots[step - 1]);
      this.pending.push(step - 1, step - 1);
    }
    while (this.pending.size > 0) {
      const first = this.pending.pop();
      // A supernode serves all its later rows at once.
      if (eliminated.count === 0 || first > stepOf[eliminated.last]) this.reduceBy(first);
    }
    this.finishRow();
    this.unloadRow();

    if (this.lower.entries + this.upper.entries > this.maxEntries) {
      throw new OutOfMemoryError(
        `The LU factors passed their limit of ${this.maxEntries} entries after ${step + 1} of ` +
          `${this.pivots.length} rows. Use an iterative method.`,
      );
    }
    return this.work + 8 * (eliminated.count + candidates.count);
  }

  /** Adds the next row of the arranged matrix to the panel, and returns its largest magnitude. */
  protected loadRow(): number {
    const { arithmetic, plan } = this;
    const { rowPointers, columnIndices, values } = this.matrix;
    const row = plan.rowOrder[this.step + this.height];
    const x = this.panel[this.height++];
    let norm = 0;
    for (let p = rowPointers[row]; p < rowPointers[row + 1]; p++) {
      if (arithmetic.isZero(values, p)) continue;
      const column = this.plannedPosition[columnIndices[p]];
      // One scale at a time, as their product may be out of range.
      arithmetic.assign(x, column, values, p, plan.rowScale[row]);
      arithmetic.assign(x, column, x, column, plan.columnScale[columnIndices[p]]);
      norm = Math.max(norm, arithmetic.magnitude(x, column));
      this.include(column);
    }
    return norm;
  }

  /** Moves the current row's multipliers to L, and the row out of the panel. */
  private unloadRow(): void {
    const { arithmetic, panel, stepOf, candidates } = this;
    const { columns, count } = this.eliminated;
    const steps = this.lowerColumns;
    const x = panel[0];
    for (let k = 0; k < count; k++) steps[k] = stepOf[columns[k]];
    this.lower.addRow(steps, x, columns, 0, count);
    for (let k = 0; k < count; k++) arithmetic.set(x, columns[k], 0);
    for (let k = 0; k < candidates.count; k++) arithmetic.set(x, candidates.columns[k], 0);
    this.height--;
    for (let k = 0; k < this.height; k++) panel[k] = panel[k + 1];
    panel[this.height] = x;
  }

  /** Makes a column part of the panel's pattern. */
  protected include(column: number): void {
    if (this.seenAt[column] === this.panelStart) return;
    this.seenAt[column] = this.panelStart;
    const step = this.stepOf[column];
    if (step < this.step) this.pending.push(step, step);
    else this.candidates.push(column);
    this.work += NEW_COLUMN_WORK;
  }

  protected largestCandidate(): number {
    const { arithmetic, candidates } = this;
    const x = this.panel[0];
    let largest = 0;
    for (let k = 0; k < candidates.count; k++) {
      largest = Math.max(largest, arithmetic.magnitude(x, candidates.columns[k]));
    }
    return largest;
  }

  /** Threshold partial pivoting. The step that loses its column gets the one that this step passed over. */
  protected choosePivot(largest: number): number {
    const { arithmetic, candidates, pivots, stepOf, step } = this;
    const x = this.panel[0];
    if (!(largest > 0 && largest < Infinity)) {
      throw new SingularMatrixError(
        `The matrix is singular to working precision: row ${this.plan.rowOrder[step]} depends on the others, ` +
          `which leaves column ${this.plan.columnOrder[pivots[step]]} without a pivot. ` +
          `Look for a missing constraint or a repeated equation, or use method 'lsqr'.`,
      );
    }
    const planned = pivots[step];
    const size = arithmetic.magnitude(x, planned);
    if (size > 0 && size >= this.pivotThreshold * largest) return planned;

    // Of the large candidates, the one that was due soonest upsets the fill-reducing order least.
    const large = Math.max(LEAST_EXCHANGE, this.pivotThreshold) * largest;
    let soonest = pivots.length;
    for (let k = 0; k < candidates.count; k++) {
      const column = candidates.columns[k];
      if (arithmetic.magnitude(x, column) >= large) soonest = Math.min(soonest, stepOf[column]);
    }
    swap(stepOf, planned, pivots[soonest]);
    swap(pivots, step, soonest);
    return pivots[step];
  }
}
