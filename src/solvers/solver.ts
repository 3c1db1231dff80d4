import type { Shape } from '../arguments';
import type { Context } from '../context/context';
import { currentContext } from '../context/registry';
import type { DType, FloatDType } from '../dtype';
import { ConvergenceError } from '../errors';
import { Matrix } from '../matrix/dense/matrix';
import type { RightHandSide, SolutionFor } from '../matrix/dense/sides';
import { Holder, Resources } from '../resources';
import { wait, type Task } from '../task';
import type { HostData } from '../vector/host';
import type { LinearOperator } from '../vector/operator';
import type { Vector } from '../vector/vector';
import { CostModel } from './auto/costs';
import { candidatesFor } from './auto/policy';
import { avoidsDoubles, candidatesWithoutDoubles } from './auto/software-double';
import { Driver } from './driver/attempts';
import { CallQueue } from './driver/call-queue';
import { SetupTimer } from './driver/setup-timer';
import { holdSides } from './driver/sides';
import { SolverState } from './driver/state';
import { HeldSystem } from './driver/system';
import { DampedFit } from './least-squares/damped-fit';
import { Damping } from './least-squares/damping';
import { needsHermitian } from './methods';
import { NullSpaceCache } from './null-space';
import { checkOperator, checkPreconditioner, contextOf, isDistributed, type Accuracy } from './operators';
import {
  checkRunOptions,
  checkSolveOptions,
  checkSuitability,
  type RunOptions,
  type SolveOptions,
} from './options';
import { holdHints, type HeldHints } from './preconditioners/amg/hints';
import { explainFailure, makeResult, type AnyResult, type SolveResult } from './result';
import type { SplitOperator, SplitSolveOptions, SplitSolver } from './split';
import { StageReporter } from './stage-reporter';

/** The result for a right-hand side of type `B`. */
export type ResultFor<B, D extends DType> = SolveResult<D, SolutionFor<B, D>>;

/**
 * Solves A x = b for one A and many b. It is set up at its first solve, and again when A's values change. As an operator
 * it is the inverse of A, so it can precondition another solver.
 */
export class Solver<D extends DType = DType> implements LinearOperator<D>, Disposable {
  /** The shape of the inverse. */
  readonly shape: Shape;
  readonly dtype: D;
  readonly #A: LinearOperator;
  readonly #options: SolveOptions;
  readonly #hints: HeldHints;
  readonly #expectedCalls: number;
  readonly #nullSpaces: NullSpaceCache;
  readonly #damping: Damping | undefined;
  readonly #queue = new CallQueue();
  readonly #state = new Holder(new SolverState());

  /** @internal `expectedCalls` tells how many solves a factorization would serve. `hints` replace those in the options, and must outlive it. */
  constructor(A: LinearOperator<D>, options: SolveOptions<D>, expectedCalls = 1, hints?: HeldHints) {
    const { shape, dtype } = checkOperator(A, 'A');
    this.shape = Object.freeze([shape[1], shape[0]] as const);
    this.dtype = dtype as D;
    this.#A = A;
    this.#expectedCalls = expectedCalls;
    this.#options = checkSolveOptions(options);
    checkSuitability(this.#options, A);
    if (typeof options.preconditioner === 'object') checkPreconditioner(options.preconditioner, A);
    this.#nullSpaces = this.#state.live('solver').own(new NullSpaceCache(options.nullSpace));
    if (options.damp) this.#damping = this.#state.live('solver').own(new Damping(options.damp));
    this.#hints = hints ?? holdHints(options, shape[1], this.#state.live('solver'));
  }

  /** Solves for the operands as they are now. Calls on one solver take turns. */
  async solve<B extends RightHandSide>(b: B, options: RunOptions = {}): Promise<ResultFor<B, D>> {
    const all = { ...this.#options, ...checkRunOptions(options) };
    return (await this.#contextFor(b, all).runAsync(this.#solving(b, all))) as ResultFor<B, D>;
  }

  /** Like `solve`, but blocks. */
  solveSync<B extends RightHandSide>(b: B, options: RunOptions = {}): ResultFor<B, D> {
    const all = { ...this.#options, ...checkRunOptions(options) };
    return this.#contextFor(b, all).runSync(this.#solving(b, all)) as ResultFor<B, D>;
  }

  /** Overwrites `y` with the solution for the right-hand side `x`, and blocks until then. */
  apply(x: Vector<D>, y: Vector<D>): void {
    this.solveSync(x, { out: y });
  }

  /** Gives its memory back, once no solve needs it. */
  dispose(): void {
    this.#state.replace(undefined);
  }

  /** Calls `dispose`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal The body of `solve`, with options that have been checked. */
  solving(b: RightHandSide, options: RunOptions): Task<AnyResult> {
    return this.#solving(b, { ...this.#options, ...options });
  }

  /** @internal The inverse of A as it is now, for another solver. Its `apply` gives a task, which waits as that solver does. */
  shareOperator(context: Context, accuracy: Accuracy): LinearOperator & Disposable {
    using memory = new Resources();
    const state = memory.own(this.#state.live('solver').share());
    const held = memory.own(new HeldSystem(this.#A, this.#options, context, this.#hints, this.#damping));
    const onFailure = accuracy === 'approximate' ? 'return' : this.#options.onFailure;
    memory.share();
    return {
      shape: this.shape,
      dtype: this.dtype,
      // An inexact solve is not even linear.
      hermitian: false,
      apply: (x, out) =>
        this.#solvingHeld(state, held, x, { ...this.#options, x0: undefined, out, onFailure }),
      [Symbol.dispose]: () => memory[Symbol.dispose](),
    };
  }

  #contextFor(b: unknown, { x0, out, preconditioner }: SolveOptions): Context {
    return [this.#A, b, x0, out, preconditioner].map(contextOf).find(Boolean) ?? currentContext();
  }

  *#solving(b: RightHandSide, options: SolveOptions): Task<AnyResult> {
    using state = this.#state.live('solver').share();
    using held = new HeldSystem(this.#A, options, this.#contextFor(b, options), this.#hints, this.#damping);
    return yield* this.#solvingHeld(state, held, b, options);
  }

  *#solvingHeld(
    state: SolverState,
    held: HeldSystem,
    b: RightHandSide,
    options: SolveOptions,
  ): Task<AnyResult> {
    const { A, context } = held;
    const { signal, out, onProgress, reportStages } = options;
    signal?.throwIfAborted();
    using memory = new Resources();
    const sides = holdSides(
      b,
      options,
      { context, dtype: this.dtype as FloatDType, shape: this.#A.shape },
      memory,
    );
    this.#nullSpaces.holdVectors(held);
    using place = this.#queue.join();
    yield* wait(place.reachFront(signal));
    state.holdMatrix(A.stored);

    const stages =
      reportStages && onProgress ? memory.own(new StageReporter(context, onProgress)) : undefined;
    const began = performance.now();
    const setup = new SetupTimer(signal, stages?.settingUp);
    const prepared = yield* setup.run(
      held.prepare(stages ? { ...options, onProgress: stages.iterated } : options),
    );
    using nullSpace = yield* setup.run(this.#nullSpaces.for(prepared));
    const system = nullSpace ? { ...prepared, nullSpace } : prepared;
    // A solver that has been called often is likely to be called as often again.
    const count =
      Math.max(this.#expectedCalls, state.calls) *
      (sides.b instanceof Matrix ? Math.max(1, sides.b.shape[1]) : 1);
    const candidates = yield* setup.run(
      avoidsDoubles(system)
        ? candidatesWithoutDoubles(system, state, count)
        : candidatesFor(system, CostModel.forSolve(system, count)),
    );
    const driver = new Driver(system, candidates, state, setup);
    using fit = this.#damping && new DampedFit(system, held.data, setup);
    const found = yield* fit ? fit.solve(driver, sides) : driver.solve(sides);
    const total = performance.now() - began;

    const timings = { setup: setup.milliseconds, solve: total - setup.milliseconds, total };
    stages?.check(found.x);
    const isDelivered = found.converged || options.onFailure === 'return';
    // An error leaves `out` alone, as it may be the user's only copy of b or x0.
    if (isDelivered && out) {
      sides.out?.copyFrom(memory.own(found.x));
      return makeResult({ ...found, x: out, timings }, false);
    }
    const result = makeResult(Object.assign(found, { timings }), true);
    if (isDelivered) return result;
    const isMisapplied = needsHermitian(result.method) && A.stored && !(yield* A.stored.isHermitian());
    throw new ConvergenceError(explainFailure(result, isMisapplied), result);
  }
}

/** Sets a solver up once, for many right-hand sides. */
export function createSolver<D extends DType>(A: LinearOperator<D>, options?: SolveOptions<D>): Solver<D>;
/** Sets a solver up once for a distributed matrix. */
export function createSolver<D extends DType, X>(
  A: SplitOperator<D, X>,
  options?: SplitSolveOptions<NoInfer<X>>,
): SplitSolver<D, X>;
export function createSolver(A: object, options: object = {}): unknown {
  return solverFor(A, options);
}

const solverFor = (A: object, options: object): SplitSolver<DType, unknown> =>
  isDistributed(A) ? (A as SplitOperator).createSolver(options) : new Solver(A as LinearOperator, options);

/**
 * Solves A x = b, for a vector or for each column of a matrix, and by least squares if A is not square or with `damp`. It throws
 * `ConvergenceError` unless the true residual meets the tolerance.
 */
export function solve<D extends DType, B extends RightHandSide>(
  A: LinearOperator<D>,
  b: B,
  options?: SolveOptions<D>,
): Promise<ResultFor<B, D>>;
/** Solves on all the devices of a distributed matrix. The solution is distributed too. */
export function solve<D extends DType, X>(
  A: SplitOperator<D, X>,
  b: NoInfer<X> | Vector | HostData,
  options?: SplitSolveOptions<NoInfer<X>>,
): Promise<SolveResult<D, X>>;
export async function solve(A: object, b: RightHandSide, options: object = {}): Promise<unknown> {
  using solver = solverFor(A, options);
  return await solver.solve(b);
}

/** Like `solve`, but blocks. */
export function solveSync<D extends DType, B extends RightHandSide>(
  A: LinearOperator<D>,
  b: B,
  options?: SolveOptions<D>,
): ResultFor<B, D>;
/** Like `solve` for a distributed matrix, but blocks. */
export function solveSync<D extends DType, X>(
  A: SplitOperator<D, X>,
  b: NoInfer<X> | Vector | HostData,
  options?: SplitSolveOptions<NoInfer<X>>,
): SolveResult<D, X>;
export function solveSync(A: object, b: RightHandSide, options: object = {}): unknown {
  using solver = solverFor(A, options);
  return solver.solveSync(b);
}
