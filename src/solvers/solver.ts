import type { Shape } from '../arguments';
import type { Context } from '../context/context';
import { currentContext } from '../context/registry';
import type { DType, FloatDType } from '../dtype';
import { ConvergenceError, DisposedError } from '../errors';
import { Resources } from '../resources';
import { runSync, wait, type Task } from '../task';
import { DeviceSpace } from '../vector/device-space';
import type { HostData } from '../vector/host';
import type { LinearOperator } from '../vector/operator';
import { checkOperand, packedCopy } from '../vector/operator-checks';
import type { Vector } from '../vector/vector';
import { krylovMethods } from './krylov';
import { Rounds } from './krylov/rounds';
import {
  checkPreconditioner,
  checkSquareOperator,
  contextOf,
  hold,
  prepare,
  type HeldOperator,
} from './operators';
import { checkRunOptions, checkSolveOptions, type RunOptions, type SolveOptions } from './options';
import { HeldPreconditioner, PreconditionerOperator } from './preconditioners/operator';
import { Refinement } from './refinement';
import { explainFailure, makeResult, type SolveResult } from './result';
import { chooseStrategy, type Strategy } from './strategy';
import { Turns } from './turns';

const DEFAULT_RESTART = 30;

/** The operands of one solve, fixed at the time of the call. */
interface Job {
  readonly context: Context;
  readonly A: HeldOperator;
  readonly M: HeldOperator | HeldPreconditioner | undefined;
  readonly b: Vector;
  readonly x0: Vector | undefined;
  readonly out: Vector | undefined;
  readonly options: SolveOptions;
}

/** Solves A x = b for one A and many b. It is set up at its first solve, and again when A's values change. */
export class Solver<D extends DType = DType> implements Disposable {
  readonly #A: LinearOperator;
  readonly #shape: Shape;
  readonly #dtype: FloatDType;
  readonly #options: SolveOptions;
  readonly #turns = new Turns();
  #setUp: { readonly strategy: Strategy; readonly madeFor: WeakRef<object> | undefined } | undefined;
  #isDisposed = false;

  /** @internal */
  constructor(A: LinearOperator<D>, options: SolveOptions<D>) {
    this.#A = A;
    ({ shape: this.#shape, dtype: this.#dtype } = checkSquareOperator(A, 'A'));
    this.#options = checkSolveOptions(options);
    if (typeof options.preconditioner === 'object') checkPreconditioner(options.preconditioner, A);
  }

  /** Solves for the operands as they are now. Calls on one solver take turns. */
  async solve(b: Vector | HostData, options: RunOptions = {}): Promise<SolveResult<D>> {
    return this.#contextFor(b, options).runAsync(this.#solving(b, options));
  }

  /** Like `solve`, but blocks. */
  solveSync(b: Vector | HostData, options: RunOptions = {}): SolveResult<D> {
    return runSync(this.#solving(b, options));
  }

  /** Gives the preconditioner's memory back, once no solve needs it. */
  dispose(): void {
    this.#isDisposed = true;
    this.#setUp?.strategy[Symbol.dispose]();
    this.#setUp = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #contextFor(b: unknown, { x0, out }: RunOptions): Context {
    const operands = [
      this.#A,
      b,
      x0 ?? this.#options.x0,
      out ?? this.#options.out,
      this.#options.preconditioner,
    ];
    return operands.map(contextOf).find(Boolean) ?? currentContext();
  }

  *#solving(b: Vector | HostData, runOptions: RunOptions): Task<SolveResult<D>> {
    if (this.#isDisposed) throw new DisposedError('solver');
    using memory = new Resources();
    const job = this.#capture(b, { ...this.#options, ...checkRunOptions(runOptions) }, memory);
    const { options } = job;
    using turn = this.#turns.join();
    yield* wait(turn.arrival(options.signal));

    const began = performance.now();
    using strategy = yield* this.#strategyFor(job);
    const M =
      job.M instanceof HeldPreconditioner
        ? yield* job.M.build(options.reusePreconditioner)
        : (job.M?.operator ?? strategy.preconditioner);
    const setup = performance.now() - began;
    options.signal?.throwIfAborted();
    const found = yield* this.#iterate(job, strategy, M);
    const total = performance.now() - began;

    if (job.out) job.out.copyFrom(memory.own(found.x));
    const result = makeResult(
      {
        ...found,
        x: (options.out ?? found.x) as Vector<D>,
        converged:
          found.reason === 'tolerance' || (found.reason === 'precision' && options.rtol === undefined),
        method: strategy.method,
        preconditioner:
          job.M instanceof HeldPreconditioner
            ? (job.M.cache.name as 'custom')
            : job.M
              ? 'custom'
              : strategy.preconditionerName,
        timings: { setup, solve: total - setup, total },
      },
      !options.out,
    );
    if (result.converged || options.onFailure === 'return') return result;
    throw new ConvergenceError(explainFailure(result), result);
  }

  #capture(b: Vector | HostData, options: SolveOptions, memory: Resources): Job {
    const { preconditioner, x0, out, signal } = options;
    signal?.throwIfAborted();
    const context = this.#contextFor(b, options);
    const home = { context, dtype: this.#dtype, shape: this.#shape };
    return {
      context,
      options,
      A: hold(this.#A, context, memory),
      M:
        preconditioner instanceof PreconditionerOperator
          ? memory.own(preconditioner.hold())
          : typeof preconditioner === 'object'
            ? hold(preconditioner, context, memory)
            : undefined,
      b: checkOperand(home, memory.own(packedCopy(b, home)), 'rows'),
      x0: x0 === undefined ? undefined : checkOperand(home, memory.own(packedCopy(x0, home)), 'columns'),
      out: out === undefined ? undefined : memory.own(checkOperand(home, out, 'columns').slice()),
    };
  }

  /** For the caller to dispose of. */
  *#strategyFor({ A, M, options }: Job): Task<Strategy> {
    yield* prepare(A, 'A');
    if (M && !(M instanceof HeldPreconditioner)) yield* prepare(M, 'The preconditioner');
    const known = this.#setUp;
    if (known && (options.reusePreconditioner || known.madeFor?.deref() === A.stored))
      return known.strategy.retain();

    const strategy = yield* chooseStrategy(A, this.#dtype, options);
    if (this.#isDisposed) return strategy;
    this.#setUp?.strategy[Symbol.dispose]();
    this.#setUp = { strategy, madeFor: A.stored && new WeakRef(A.stored) };
    return strategy.retain();
  }

  *#iterate(
    job: Job,
    strategy: Strategy,
    M: LinearOperator,
  ): Task<Pick<SolveResult, 'x' | 'reason' | 'iterations' | 'residual' | 'history'>> {
    const { context, b, x0, options } = job;
    const A = job.A.operator;
    using space = new DeviceSpace(b.length, this.#dtype, context);
    space.define({ A, M, b });
    const survey = job.A.stored && (yield* job.A.stored.surveyRows());
    using refinement = yield* Refinement.begin(space, survey?.rowNorms, x0, options);

    const restart = Math.min(options.restart ?? DEFAULT_RESTART, options.maxIterations ?? Infinity);
    using rounds = new Rounds(
      space,
      krylovMethods[strategy.method](space, { restart }),
      Boolean(A.recordable && M.recordable),
    );
    const reason = yield* refinement.improve(rounds);
    const { iterations, relativeResidual: residual, history } = refinement;
    return { x: refinement.solution(), reason, iterations, residual, history };
  }
}

/** Sets a solver up once, for many right-hand sides. */
export function createSolver<D extends DType>(
  A: LinearOperator<D>,
  options: SolveOptions<D> = {},
): Solver<D> {
  return new Solver(A, options);
}

/** Solves A x = b. It throws `ConvergenceError` unless the true residual meets the tolerance. */
export async function solve<D extends DType>(
  A: LinearOperator<D>,
  b: Vector | HostData,
  options: SolveOptions<D> = {},
): Promise<SolveResult<D>> {
  using solver = new Solver(A, options);
  return await solver.solve(b);
}

/** Like `solve`, but blocks. */
export function solveSync<D extends DType>(
  A: LinearOperator<D>,
  b: Vector | HostData,
  options: SolveOptions<D> = {},
): SolveResult<D> {
  using solver = new Solver(A, options);
  return solver.solveSync(b);
}
