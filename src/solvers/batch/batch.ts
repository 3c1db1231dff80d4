// A batch of systems, and what has become of each. Stages take it in turn, and each gets the systems that are still unsolved.
import type { Context } from '../../context/context';
import type { FloatDType } from '../../dtype';
import { batchStatus } from '../../kernels/batch/solve';
import { Matrix } from '../../matrix/dense/matrix';
import { identityOrder } from '../../permutation';
import { Resources } from '../../resources';
import type { HeldMatrix } from './operands';

export interface BatchLayout {
  readonly count: number;
  readonly order: number;
  /** The right-hand sides of each system. */
  readonly sides: number;
  readonly a: HeldMatrix;
  readonly b: HeldMatrix;
  /** The elements from one system to the next, which are 0 for a shared operand. */
  readonly aStep: number;
  readonly bStep: number;
  /** Along a right-hand side, and from one to the next. */
  readonly bStrides: readonly number[];
}

type StatusName = keyof typeof batchStatus;

export class Batch extends Resources {
  readonly context: Context;
  readonly dtype: FloatDType;
  /** The solutions, one below another. */
  readonly x: Matrix;
  /** One of `batchStatus` for each system. A `Buffer` is searched many times as fast as a typed array. */
  readonly statuses: Buffer;

  constructor(
    readonly layout: BatchLayout,
    readonly signal: AbortSignal | undefined,
  ) {
    super();
    const { count, order, sides, a } = layout;
    this.context = a.layout.storage.context;
    this.dtype = a.layout.dtype as FloatDType;
    this.x = this.own(Matrix.allocate([count * order, sides], this.dtype, this.context));
    this.statuses = Buffer.alloc(count, order === 0 ? batchStatus.solved : batchStatus.unsolved);
  }

  get isSettled(): boolean {
    return !this.#has('unsolved');
  }

  get isUntouched(): boolean {
    return !this.#has('solved', 'singular', 'notFinite');
  }

  get unsolved(): Int32Array {
    return this.#systemsWith('unsolved');
  }

  get failed(): Int32Array {
    return this.#systemsWith('unsolved', 'singular', 'notFinite');
  }

  /** A packed copy of one system's right-hand sides. */
  sidesOf(system: number): Matrix {
    const { b, bStep, bStrides, order, sides } = this.layout;
    return b.part(system * bStep, [order, sides], bStrides);
  }

  #has(...names: StatusName[]): boolean {
    return names.some((name) => this.statuses.includes(batchStatus[name]));
  }

  #systemsWith(...names: StatusName[]): Int32Array {
    const [{ statuses }, codes] = [this, names.map((name) => batchStatus[name])];
    if (!this.#has(...names)) return new Int32Array();
    return identityOrder(statuses.length).filter((system) => codes.includes(statuses[system]));
  }
}
