// Finds the best k eigenpairs of a Hermitian operator. One Krylov space holds only one direction of each eigenspace,
// so the search goes in rounds: each starts at random beside the pairs found so far, until one finds nothing better.
import { checkInteger } from '../../../arguments';
import type { Task } from '../../../task';
import { OrthonormalBasis } from './basis';
import type { Findings, Verdict } from './pairs';
import { Recurrence, type RitzPair, type Transform } from './recurrence';
import type { Run, SpectralOptions } from './run';

/** The options of the methods that are built on Lanczos. */
export interface LanczosOptions extends SpectralOptions {
  /** How many pairs to find; by default 6, or all if there are fewer. */
  k?: number;
  /** How many vectors the Krylov space grows to before a restart; by default 2k + 20. */
  basisSize?: number;
}

export interface Sizes {
  readonly k: number;
  readonly basisSize: number;
}

export interface Problem extends Transform {
  readonly dimension: number;
  /** The greater, the more an eigenvalue of the transform is wanted. */
  merit(value: number): number;
  /** The residual that the transform's eigenvector may have. */
  goal(value: number): number;
  /** Measures the first columns against A itself, and may improve them first. */
  confirm(basis: OrthonormalBasis, values: readonly number[], norm: number): Task<Verdict>;
}

/** A Ritz vector whose residual is this part of its distance from the wanted values holds no more of their vectors. */
const MISSED_PART = 1e-4;

/** The eigenvalues of an inverse that are smaller than the greatest by more than this wait for a later round. */
const INVERSE_RANGE = 100;

/** Rounding errors pile up over many restarts, and a new start from the vectors found sheds them. */
const RETRIES = 2;

export function checkSizes(options: LanczosOptions, most: number): Sizes {
  const { k = Math.min(6, most) } = options;
  const { basisSize = 2 * checkInteger(k, 'k', 0, most) + 20 } = options;
  return { k: checkInteger(k, 'k', 0, most), basisSize: checkInteger(basisSize, 'basisSize', k + 2) };
}

export class Lanczos {
  readonly #k: number;
  readonly #basis: OrthonormalBasis;
  readonly #recurrence: Recurrence;
  /** The eigenvalues of the basis's first columns, best first. */
  #locked: number[] = [];
  #draws = 0;

  constructor(
    private readonly run: Run,
    private readonly problem: Problem,
    { k, basisSize }: Sizes,
  ) {
    const size = Math.min(basisSize, problem.dimension);
    this.#k = k;
    this.#basis = new OrthonormalBasis(run, problem.dimension, Math.min(k + size, problem.dimension) + 1);
    this.#recurrence = new Recurrence(run, this.#basis, problem, size);
  }

  *find(): Task<Findings> {
    const { run, problem } = this;
    const basis = this.#basis;
    if (this.#k === 0) return { basis, values: [], residuals: [], norm: 0, failure: undefined };
    this.#draw();
    for (let retries = 0; ; retries++) {
      const isComplete = yield* this.#search();
      const verdict = yield* problem.confirm(basis, this.#locked, this.#recurrence.norm);
      const { values, residuals, norm } = verdict;
      const failing = residuals.findIndex((size, index) => !(size <= run.tolerance(values[index], norm)));
      if (isComplete && failing < 0) return { ...verdict, basis, failure: undefined };
      if (run.isSpent || retries === RETRIES)
        return { ...verdict, basis, failure: explain(isComplete, residuals[failing]) };
      basis.combine(failing, [this.#locked.splice(failing).map(() => 1)]);
      basis.w.copyFrom(basis.column(failing));
    }
  }

  #draw(): void {
    this.#basis.randomize(this.run.seedOf(this.#draws++));
  }

  /** Tells whether it got to the end within the iterations allowed. */
  *#search(): Task<boolean> {
    for (;;) {
      const isLast = yield* this.#round();
      if (isLast || this.run.isSpent) return isLast;
      this.#draw();
    }
  }

  /** Locks what one Krylov space has to offer, and tells whether that proved the locked pairs to be the best. */
  *#round(): Task<boolean> {
    const { run, problem } = this;
    const recurrence = this.#recurrence;
    recurrence.start(this.#locked.length);
    for (;;) {
      const pairs = (yield* recurrence.extend()).sort(
        (a, b) => problem.merit(b.value) - problem.merit(a.value),
      );
      const wanted = this.#wantedOf(pairs);
      const watched = wanted.length > 0 ? wanted : [pairs[0]];
      const residual = Math.max(...watched.map(({ coupling }) => Math.abs(coupling)));
      const isSettled = residual <= (wanted.length > 0 ? this.#aim(wanted) : this.#aimOfProbe(pairs[0]));
      run.advance(1, residual);
      if (isSettled && wanted.length === 0) return true;
      if (isSettled || run.isSpent) {
        const hasSeenAll = this.#locked.length + pairs.length === problem.dimension;
        this.#lock(wanted);
        // Further copies of the only value wanted would change nothing.
        const isEnough = this.#k === 1 || (hasSeenAll && !problem.isInverse);
        return isSettled && (isEnough || this.#locked.length === problem.dimension);
      }
      recurrence.restart(pairs.slice(0, (watched.length + pairs.length) >> 1));
    }
  }

  /** The pairs that belong among the best k. A tie goes to the locked pair. */
  #wantedOf(pairs: readonly RitzPair[]): RitzPair[] {
    const { run, problem } = this;
    const { norm } = this.#recurrence;
    return pairs.slice(0, this.#k).filter(({ value }, index) => {
      if (problem.isInverse && Math.abs(value) * INVERSE_RANGE < Math.abs(pairs[0].value)) return false;
      const rival = this.#locked.at(this.#k - 1 - index);
      if (rival === undefined) return true;
      return (
        problem.merit(value) - problem.merit(rival) > Math.max(problem.goal(rival), 8 * run.epsilon * norm)
      );
    });
  }

  /** The errors of all locked vectors add up in those found later, so all are held to the strictest goal. */
  #aim(pairs: readonly RitzPair[]): number {
    const goal = Math.min(...pairs.map(({ value }) => this.problem.goal(value)));
    return Math.max(goal / (2 * Math.sqrt(this.#k)), this.run.epsilon * this.#recurrence.norm);
  }

  #aimOfProbe(best: RitzPair): number {
    const gap = this.problem.merit(this.#locked[this.#k - 1]) - this.problem.merit(best.value);
    return Math.max(this.#aim([best]), MISSED_PART * gap);
  }

  #lock(pairs: readonly RitzPair[]): void {
    if (pairs.length === 0) return;
    const zeros = (length: number): number[] => new Array<number>(length).fill(0);
    const [before, after] = [zeros(this.#locked.length), zeros(pairs[0].weights.length)];
    const best = [
      ...this.#locked.map((value, index) => ({ value, weights: [...before.with(index, 1), ...after] })),
      ...pairs.map(({ value, weights }) => ({ value, weights: [...before, ...weights] })),
    ]
      .sort((a, b) => this.problem.merit(b.value) - this.problem.merit(a.value))
      .slice(0, this.#k);
    this.#basis.combine(
      0,
      best.map(({ weights }) => weights),
    );
    this.#locked = best.map(({ value }) => value);
  }
}

function explain(isComplete: boolean, residual: number | undefined): string {
  const state =
    residual === undefined
      ? 'The pairs found are accurate, but others may have been missed.'
      : `A true residual is ${residual.toExponential(1)}.`;
  const advice = isComplete
    ? 'Check that the operator is linear and Hermitian, or that its adjoint is right; if its products are inexact, raise rtol.'
    : 'Raise maxIterations or basisSize.';
  return `${state} ${advice}`;
}
