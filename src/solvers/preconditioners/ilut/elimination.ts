import { checkNonNegative, checkOptions } from '../../../arguments';
import type { HostCSR } from '../../../matrix/sparse/host';
import { NONE } from '../../../permutation';
import type { Task } from '../../../task';
import { Elimination, type LUOptions } from '../../direct/host/elimination';
import type { LUFactors } from '../../direct/host/factors';
import { MinHeap } from '../../direct/pivoting/min-heap';
import type { LUPlan } from '../../direct/host/plan';
import type { ColumnList } from '../../direct/host/storage';

/** What `ilut` keeps, and how it pivots. */
export interface ILUTOptions extends LUOptions {
  /** Entries are dropped below this fraction of their row's norm (in L) or of its pivot (in U); by default 1e-3. */
  dropTolerance?: number;
  /** L and U together hold at most this many times the entries of A, but every row keeps its pivot; by default 10. */
  fillFactor?: number;
}

/** Fills in the defaults. */
export function checkILUTOptions(
  options: ILUTOptions,
): ILUTOptions & Required<Omit<ILUTOptions, 'maxEntries'>> {
  checkOptions(options, ['dropTolerance', 'fillFactor', 'pivotThreshold', 'maxEntries']);
  const { dropTolerance = 1e-3, fillFactor = 10, pivotThreshold = 0.01, maxEntries } = options;
  return {
    dropTolerance: checkNonNegative(dropTolerance, 'dropTolerance'),
    fillFactor: checkNonNegative(fillFactor, 'fillFactor'),
    pivotThreshold,
    maxEntries,
  };
}

/** Relative to the row's norm: where candidates count as zero, and the pivot that then stands in for them. */
const NEGLIGIBLE = 1e-14;
const LEAST_STAND_IN = 1e-4;

/**
 * An incomplete factorization, after Saad, "ILUT: a dual threshold incomplete LU factorization" (1994).
 * A row without a usable pivot gets a small one, so the factors are never singular.
 */
export function* factorILUT(matrix: HostCSR, plan: LUPlan, options: ILUTOptions = {}): Task<LUFactors> {
  const { dropTolerance, fillFactor, ...pivoting } = checkILUTOptions(options);
  return yield* new IncompleteElimination(matrix, plan, pivoting, dropTolerance, fillFactor).run();
}

/** Several times the updates that make a row of `room` entries from rows like it. */
const workAllowance = (room: number): number => 4 * (room + 8) ** 2;

class IncompleteElimination extends Elimination {
  /** The entries of A in the rows so far. */
  private entriesLoaded = 0;
  /** The entries that the current row may keep beside its pivot. What a row leaves goes to the next. */
  private room = 0;
  private rowNorm = 0;
  private dropBelow = 0;
  private workLimit = 0;
  private readonly largest = new MinHeap();

  constructor(
    matrix: HostCSR,
    plan: LUPlan,
    options: LUOptions & { pivotThreshold: number },
    readonly dropTolerance: number,
    readonly fillFactor: number,
  ) {
    super(matrix, plan, options, Math.min(plan.entries, fillFactor * matrix.columnIndices.length));
  }

  protected loadPanel(): void {
    this.rowNorm = this.loadRow() || 1;
    this.dropBelow = this.dropTolerance * this.rowNorm;
    const { rowPointers } = this.matrix;
    const row = this.plan.rowOrder[this.step];
    this.entriesLoaded += rowPointers[row + 1] - rowPointers[row];
    const allowed = Math.floor(this.fillFactor * this.entriesLoaded);
    this.room = Math.max(0, allowed - this.lower.entries - this.upper.entries - 1);
    this.workLimit = workAllowance(this.room);
  }

  protected reduceBy(row: number): void {
    const { arithmetic, pivots, upper } = this;
    const x = this.panel[0];
    const column = pivots[row];
    if (arithmetic.magnitude(x, column) <= this.dropBelow) {
      arithmetic.set(x, column, 0);
      return;
    }
    const start = upper.pivotAt[row] + 1;
    const end = upper.columnsEnd[row];
    arithmetic.divide(x, column, upper.values, upper.origins[row] + start - 1);
    this.eliminated.push(column);
    for (let p = start; p < end; p++) this.include(upper.columns[p]);
    arithmetic.subtractRow(x, pivots, upper, row, start, end);
    this.work += end - start;
    // A row that computes far more than it can keep gets stricter, or the time could grow quadratically.
    if (this.work > this.workLimit) {
      this.workLimit += workAllowance(this.room);
      this.dropBelow = Math.max(10 * this.dropBelow, NEGLIGIBLE * this.rowNorm);
    }
  }

  protected finishRow(): void {
    const { arithmetic, eliminated, candidates } = this;
    const x = this.panel[0];
    let largest = this.largestCandidate();
    if (largest <= NEGLIGIBLE * this.rowNorm) {
      largest = Math.max(this.dropTolerance, LEAST_STAND_IN) * this.rowNorm;
      this.include(this.pivots[this.step]);
      arithmetic.set(x, this.pivots[this.step], largest);
    }
    const pivot = this.choosePivot(largest);
    this.dropUpTo(this.dropTolerance * arithmetic.magnitude(x, pivot), candidates, pivot);

    const room = this.room;
    if (eliminated.count + candidates.count - 1 > room) {
      const inUpper = Math.min(candidates.count - 1, Math.max(Math.ceil(room / 2), room - eliminated.count));
      this.keepLargest(inUpper, candidates, pivot);
      this.keepLargest(room - inUpper, eliminated, NONE);
    }
    this.upper.startSupernode(x, pivot, candidates.columns, candidates.count);
  }

  /** Drops all but the pivot and the `most` largest other entries. */
  private keepLargest(most: number, list: ColumnList, pivot: number): void {
    const { arithmetic } = this;
    const x = this.panel[0];
    const largest = this.largest;
    largest.size = 0;
    for (let k = 0; k < list.count; k++) {
      const column = list.columns[k];
      if (column === pivot) continue;
      const size = arithmetic.magnitude(x, column);
      if (largest.size === most && size <= largest.leastKey) arithmetic.set(x, column, 0);
      else largest.push(column, size);
      if (largest.size > most) arithmetic.set(x, largest.pop(), 0);
    }
    this.work += 16 * list.count;
    this.dropUpTo(0, list, pivot);
  }

  /** Drops the entries of at most this magnitude, except the pivot. The others keep their order. */
  private dropUpTo(floor: number, list: ColumnList, pivot: number): void {
    const { arithmetic } = this;
    const x = this.panel[0];
    const { columns, count } = list;
    list.count = 0;
    for (let k = 0; k < count; k++) {
      const column = columns[k];
      if (column === pivot || arithmetic.magnitude(x, column) > floor) list.push(column);
      else arithmetic.set(x, column, 0);
    }
  }
}
