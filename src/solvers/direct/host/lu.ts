import { checkOptions } from '../../../arguments';
import type { HostCSR } from '../../../matrix/sparse/host';
import { NONE } from '../../../permutation';
import type { Task } from '../../../task';
import { BLOCK } from './arithmetic';
import { Elimination, type LUOptions } from './elimination';
import type { LUFactors } from './factors';
import type { LUPlan } from './plan';

/**
 * A complete factorization: Gilbert and Peierls' method (1988), with supernodes and panels after Demmel,
 * Eisenstat, Gilbert, Li and Liu (1999). `plan` may come from an earlier matrix of like pattern and values.
 */
export function* factorLU(matrix: HostCSR, plan: LUPlan, options: LUOptions = {}): Task<LUFactors> {
  const { pivotThreshold = 0.001, maxEntries } = checkOptions(options, ['pivotThreshold', 'maxEntries']);
  if (plan.singularity) throw plan.singularity;
  return yield* new CompleteElimination(matrix, plan, { pivotThreshold, maxEntries }, plan.entries).run();
}

/** Keeps every entry, so that rows of U repeat their patterns and form supernodes. */
class CompleteElimination extends Elimination {
  protected loadPanel(): void {
    const { repeatsPattern } = this.plan;
    do this.loadRow();
    while (this.height < BLOCK && repeatsPattern.at(this.step + this.height) === 1);
  }

  protected reduceBy(first: number): void {
    const { arithmetic, panel, height, pivots, upper } = this;
    const { columns, pivotAt } = upper;
    const supernode = upper.supernodeOf[first];
    const rowsEnd = upper.rowsEnd[supernode];
    const end = upper.columnsEnd[supernode];

    const searchEnd = upper.prunedEnd[supernode] === NONE ? end : upper.prunedEnd[supernode];
    for (let p = pivotAt[rowsEnd - 1] + 1; p < searchEnd; p++) this.include(columns[p]);
    for (let row = first; row < rowsEnd; row++) this.eliminated.push(pivots[row]);

    let row = first;
    for (; height > 1 && row + BLOCK <= rowsEnd; row += BLOCK) {
      for (let k = 0; k < height; k++) this.findMultipliers(panel[k], row, row + BLOCK);
      arithmetic.subtractBlock(panel, pivots, upper, row, pivotAt[row] + BLOCK, end);
    }
    for (; row < rowsEnd; row++) {
      for (let k = 0; k < height; k++) {
        this.findMultipliers(panel[k], row, row + 1);
        arithmetic.subtractRow(panel[k], pivots, upper, row, pivotAt[row] + 1, end);
      }
    }
    this.work += height * (rowsEnd - first) * (end - pivotAt[first]);
  }

  /** Solves with the triangle that rows [start, end) of a supernode have in their own pivot columns. */
  private findMultipliers(x: Float64Array, start: number, end: number): void {
    const { arithmetic, pivots } = this;
    const { values, origins, pivotAt } = this.upper;
    for (let row = start; row < end; row++) {
      const column = pivots[row];
      const position = pivotAt[row];
      for (let above = start; above < row; above++) {
        arithmetic.subtractProduct(x, column, x, pivots[above], values, origins[above] + position);
      }
      arithmetic.divide(x, column, values, origins[row] + position);
    }
  }

  protected finishRow(): void {
    const { upper, eliminated, candidates, stepOf, step } = this;
    const x = this.panel[0];
    const pivot = this.choosePivot(this.largestCandidate());
    // A row that the previous one updated has all of its columns, so equal counts mean equal patterns.
    const followsPrevious = eliminated.count > 0 && stepOf[eliminated.last] === step - 1;
    if (followsPrevious && candidates.count === upper.lastWidth) upper.extendSupernode(x, pivot);
    else upper.startSupernode(x, pivot, candidates.columns, candidates.count);

    for (let k = 0; k < eliminated.count;) {
      const row = stepOf[eliminated.columns[k]];
      const supernode = upper.supernodeOf[row];
      upper.prune(supernode, stepOf);
      k += upper.rowsEnd[supernode] - row;
    }
  }
}
