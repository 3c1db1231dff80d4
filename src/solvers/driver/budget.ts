import type { Task } from '../../task';

/** How long a method may take before a more robust one would have been cheaper. All figures count iterations. */
export interface IterationBudget {
  /** How many it gets before its rate of convergence is first checked. */
  readonly trial: number;
  /** It is given up if that rate then predicts more than this many more. */
  readonly allowance: number;
  /** How many it is known beforehand to need. With more than the allowance, it is not started. */
  readonly expected?: number;
  /** A better-founded allowance, which takes time to work out. It is asked for only if the first is not enough. */
  revise?(): Task<number>;
}

const CHECKPOINT_SPACING = 1.3;

/** Checks a method against its budget. It checks only at set iterations, so that the outcome never depends on timing. */
export class BudgetTracker {
  /** How many more iterations the method seemed to need at the latest check. */
  predicted: number;
  allowance: number;
  /** The residual to reach. */
  goal = 0;
  /** The logarithms of the residuals, added up to each iteration. */
  readonly #sums = [0];
  #checkpoint: number;
  #isRevised = false;

  constructor(private readonly budget: IterationBudget) {
    this.predicted = budget.expected ?? 0;
    this.allowance = budget.allowance;
    this.#checkpoint = Math.max(4, Math.ceil(budget.trial));
  }

  /** 0 once the method has proved too slow. */
  get iterationsUntilCheck(): number {
    return this.predicted > this.allowance ? 0 : this.#checkpoint - (this.#sums.length - 1);
  }

  /**
   * Takes in one iteration's residual. The rate compares the means of the last two quarters, since single residuals
   * of CG and BiCGStab are erratic, and often rise well above the start before they fall.
   */
  add(residual: number): void {
    const sums = this.#sums;
    const done = sums.length;
    sums.push(sums[done - 1] + Math.log(residual));
    if (done < this.#checkpoint) return;
    const quarter = done >> 2;
    const meanUpTo = (end: number): number => (sums[end] - sums[end - quarter]) / quarter;
    const rate = (meanUpTo(done - quarter) - meanUpTo(done)) / quarter;
    this.predicted = rate > 0 ? (meanUpTo(done) - Math.log(this.goal)) / rate - quarter / 2 : Infinity;
    this.#checkpoint = Math.ceil(CHECKPOINT_SPACING * done);
  }

  /** Gives a method that has proved too slow its revised allowance, so that it may go on where it is. */
  *revise(): Task<void> {
    if (this.#isRevised || !this.budget.revise) return;
    this.#isRevised = true;
    this.allowance = Math.max(this.allowance, yield* this.budget.revise());
  }
}
