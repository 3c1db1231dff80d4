import { checkNonNegative, checkOptions } from '../../arguments';
import type { HostCSR } from '../../matrix/sparse/host';
import { NONE } from '../../matrix/sparse/ordering/permutation';
import type { Task } from '../../task';
import { Elimination, type LUOptions } from './elimination';
import type { LUFactors } from './factors';
import type { LUPlan } from './plan';
import type { ColumnList } from './storage';

export interface ILUTOptions extends LUOptions {
  /** Entries are dropped below this fraction of their row's norm (in L) or of its pivot (in U). */
  dropTolerance?: number;
  /** L and U together hold at most this many times the entries of A, but every row keeps its pivot. */
  fillFactor?: number;
}

/** Relative to the row's norm: where candidates count as zero, and the pivot that then stands in for them. */
const NEGLIGIBLE = 1e-14;
const LEAST_STAND_IN = 1e-4;

/**
 * An incomplete factorization, after Saad, "ILUT: a dual threshold incomplete LU factorization" (1994).
 * A row without a usable pivot gets a small one, so the factors are never singular.
 */
export function* factorILUT(matrix: HostCSR, plan: LUPlan, options: ILUTOptions = {}): Task<LUFactors> {
  checkOptions(options, ['dropTolerance', 'fillFactor', 'pivotThreshold', 'maxEntries']);
  const { dropTolerance = 1e-4, fillFactor = 10, pivotThreshold = 0.01, maxEntries } = options;
  checkNonNegative(dropTolerance, 'dropTolerance');
  checkNonNegative(fillFactor, 'fillFactor');
  const pivoting = { pivotThreshold, maxEntries };
  return yield* new IncompleteElimination(matrix, plan, pivoting, dropTolerance, fillFactor).run();
}

class IncompleteElimination extends Elimination {
  /** The entries of A in the rows so far. */
  #entriesLoaded = 0;
  /** The entries that the current row may keep beside its pivot. What a row leaves goes to the next. */
  #room = 0;
  #rowNorm = 0;
  #dropBelow = 0;
  readonly #sizes: Float64Array;

  constructor(
    matrix: HostCSR,
    plan: LUPlan,
    options: LUOptions & { pivotThreshold: number },
    readonly dropTolerance: number,
    readonly fillFactor: number,
  ) {
    super(matrix, plan, options, Math.min(plan.entries, fillFactor * matrix.columnIndices.length));
    this.#sizes = new Float64Array(matrix.shape[0]);
  }

  protected loadPanel(): void {
    this.#rowNorm = this.loadRow() || 1;
    this.#dropBelow = this.dropTolerance * this.#rowNorm;
    const { rowPointers } = this.matrix;
    const row = this.plan.rowOrder[this.step];
    this.#entriesLoaded += rowPointers[row + 1] - rowPointers[row];
    const allowed = Math.floor(this.fillFactor * this.#entriesLoaded);
    this.#room = Math.max(0, allowed - this.lower.entries - this.upper.entries - 1);
  }

  protected reduceBy(row: number): void {
    const { arithmetic, pivots, upper } = this;
    const x = this.panel[0];
    const column = pivots[row];
    if (arithmetic.magnitude(x, column) <= this.#dropBelow) {
      arithmetic.set(x, column, 0);
      return;
    }
    const start = upper.pivotAt[row] + 1;
    const end = upper.columnsEnd[row];
    arithmetic.divide(x, column, upper.values, upper.origins[row] + start - 1);
    this.eliminated.push(column);
    for (let p = start; p < end; p++) this.include(upper.columns[p]);
    arithmetic.subtractRow(x, pivots, upper, row, start, end);
    this.work += 4 * (end - start);
    // A row that makes more multipliers than it can keep gets stricter, or the time could grow quadratically.
    if (this.eliminated.count % (2 * this.#room + 16) === 0) {
      this.#dropBelow = Math.max(10 * this.#dropBelow, NEGLIGIBLE * this.#rowNorm);
    }
  }

  protected finishRow(): void {
    const { arithmetic, eliminated, candidates } = this;
    const x = this.panel[0];
    let largest = this.largestCandidate();
    if (largest <= NEGLIGIBLE * this.#rowNorm) {
      largest = Math.max(this.dropTolerance, LEAST_STAND_IN) * this.#rowNorm;
      this.include(this.pivots[this.step]);
      arithmetic.set(x, this.pivots[this.step], largest);
    }
    const pivot = this.choosePivot(largest);
    this.#keep(candidates, this.dropTolerance * arithmetic.magnitude(x, pivot), Infinity, pivot);

    const room = this.#room;
    if (eliminated.count + candidates.count - 1 > room) {
      const inUpper = Math.min(candidates.count - 1, Math.max(Math.ceil(room / 2), room - eliminated.count));
      this.#keep(candidates, 0, inUpper, pivot);
      this.#keep(eliminated, 0, room - inUpper, NONE);
    }
    this.upper.startSupernode(x, pivot, candidates.columns, candidates.count);
  }

  /** Keeps the pivot and the `most` largest other entries above `floor`, in their order. */
  #keep(list: ColumnList, floor: number, most: number, pivot: number): void {
    const { arithmetic } = this;
    const x = this.panel[0];
    const { columns, count } = list;
    let ties = 0;
    if (most < count) {
      const sizes = this.#sizes.subarray(0, count);
      for (let k = 0; k < count; k++)
        sizes[k] = columns[k] === pivot ? 0 : arithmetic.magnitude(x, columns[k]);
      floor = sizes.sort()[count - most - 1];
      ties = sizes.lastIndexOf(floor) - (count - most - 1);
      this.work += 32 * count;
    }
    list.count = 0;
    for (let k = 0; k < count; k++) {
      const column = columns[k];
      const size = arithmetic.magnitude(x, column);
      if (column === pivot || size > floor || (size === floor && ties-- > 0)) list.push(column);
      else arithmetic.set(x, column, 0);
    }
  }
}
