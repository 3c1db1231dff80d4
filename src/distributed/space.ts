import type { Context } from '../context/context';
import type { Recording } from '../context/recording';
import { dtypes, partsOf, realOf, type FloatDType } from '../dtype';
import { Pass } from '../kernels/formula/pass';
import { STATUS, STOP } from '../kernels/monitor';
import { Resources } from '../resources';
import type { Task } from '../task';
import { DeviceSpace } from '../vector/device-space';
import type { Execution } from '../vector/execution';
import type { Formula } from '../vector/formula';
import { toHostArray } from '../vector/host';
import type { Reading } from '../vector/monitor';
import type { Operands } from '../vector/operand';
import type { Fusion } from '../vector/operator';
import type { Scalar } from '../vector/scalar';
import type { Basis, VectorSpace } from '../vector/space';
import { Vector } from '../vector/vector';
import { valuesOf } from './communicator';
import { fill, meet, perform, performing, spanOf, type Span } from './meeting';
import { RankMatrix } from './rank-matrix';
import type { Values } from './rows';

/** From the best to the worst. */
const STATES = ['running', 'reached', 'broken'] as const;

/** Room for a total of any dtype. */
const CELL_BYTES = dtypes.complex128.bytes;

const valuesIn = (bytes: Uint8Array, dtype: FloatDType, start: number, count: number): Values =>
  valuesOf(bytes.subarray(start * dtypes[dtype].bytes, (start + count) * dtypes[dtype].bytes), dtype);

/**
 * One rank's part of long vectors. Every rank runs the kernels of an ordinary solve on its rows and computes every scalar
 * for itself, from sums that span all ranks. Unlike devices may round a scalar differently, so the host sees rank 0's.
 */
export class RankSpace extends Resources implements VectorSpace {
  readonly dimension: number;
  readonly equations: number;
  readonly context: Context;
  readonly isSplit = true;
  readonly #local: DeviceSpace;
  /** Whether a sum since the last poll has told that some rank's monitor has stopped. */
  #hasStopped = false;
  #lastPoll = 0;

  constructor(
    private readonly matrix: RankMatrix,
    readonly dtype: FloatDType,
  ) {
    super();
    this.dimension = this.equations = matrix.block.starts[matrix.line.channel.size];
    this.context = matrix.context;
    this.#local = this.own(new DeviceSpace(matrix.shape[0], dtype, this.context));
  }

  get monitor(): VectorSpace['monitor'] {
    const { monitor } = this.#local;
    const reset = (): void => {
      monitor.reset();
      this.#lastPoll = performance.now();
    };
    return { args: monitor.args, reset, poll: () => this.#poll() };
  }

  define(operands: Operands): void {
    for (const [name, operand] of Object.entries(operands))
      this.#local.define({ [name]: operand instanceof RankMatrix ? operand.unfused : operand });
  }

  fusionOf(name: string): Fusion['form'] | undefined {
    return this.#local.fusionOf(name);
  }

  vector(name: string): Vector {
    return this.#local.vector(name);
  }

  scalar(name: string): Scalar {
    return this.#local.scalar(name);
  }

  short(length: number, dtype?: FloatDType): Vector {
    return this.#local.short(length, dtype);
  }

  randomize(name: string, seed: number): void {
    const { rank, size } = this.matrix.line.channel;
    this.#local.randomize(name, seed * size + rank);
  }

  basis(capacity: number): Basis {
    const local = this.#local.basis(capacity);
    return {
      column: (index) => local.column(index),
      project: (used, w, products) => local.project(used, w, products),
      completeProjection: (used, products) => this.#iterating(() => this.#addUpShort(products, 2 * used)),
      leading: (used) => local.leading(used),
    };
  }

  sibling(dtype: FloatDType): RankSpace {
    return new RankSpace(this.matrix, dtype);
  }

  run(formula: Formula, operands?: Operands): Task<void> {
    return performing(this.context, () => this.#queue(formula, operands, false));
  }

  iterate(formula: Formula, operands?: Operands): Task<void> {
    return this.#iterating(() => this.#queue(formula, operands, true));
  }

  *replay(recording: Recording, times: number): Task<void> {
    for (let time = 0; time < times; time++) yield* perform(this.context, recording, () => this.#hasStopped);
  }

  *measure(formula: Formula, results: readonly string[], operands?: Operands): Task<number[]> {
    const { context } = this;
    using memory = new Resources();
    const values = memory.own(Vector.allocate(results.length, realOf(this.dtype), context));
    const cells = Object.fromEntries(results.map((name, at) => [name, memory.own(values.cells(at, [], []))]));
    const queue = (): void => this.#queue(formula, { ...operands, ...cells }, false);
    yield* performing(context, () => context.withoutBuildOptions(queue));
    const { channel } = this.matrix.line;
    return Array.from(
      yield* channel.sum(channel.rank === 0 ? yield* values.reading() : results.map(() => 0)),
    );
  }

  #iterating(queue: () => void): Task<void> {
    return performing(this.context, queue, () => this.#hasStopped);
  }

  #queue(formula: Formula, operands: Operands | undefined, isGated: boolean): void {
    const local = this.#local;
    using execution = local.prepare(formula, operands, isGated ? local.monitor.args : undefined);
    for (const stage of execution.separateStages) {
      execution.run(stage);
      if (stage instanceof Pass && stage.reductions.length > 0) this.#addUpPartials(execution, stage);
    }
  }

  /** Puts the totals over all ranks in the place of a pass's partial results. */
  #addUpPartials(execution: Execution, { reductions, gated }: Pass): void {
    if (reductions.some(({ reducer }) => reducer !== 'sum')) throw new Error('Only sums can span ranks');
    using totals = Vector.allocate(reductions.length * CELL_BYTES, 'uint8', this.context);
    const { storage } = execution.partialsOf(reductions[0]);
    const sums = reductions.map((reduction, index) => {
      const dtype = reduction.dtype as FloatDType;
      const { offset, count } = execution.partialsOf(reduction);
      const cell = (index * CELL_BYTES) / dtypes[dtype].bytes;
      execution.replacePartials(reduction, { storage: totals.storage, offset: cell, count: 1 });
      return { dtype, offset, count, cell };
    });
    const cells = new Uint8Array(totals.length);
    this.#addUp({ storage, offset: 0, bytes: storage.bytes }, spanOf(totals), gated, {
      termsIn: (bytes) =>
        sums.flatMap(({ dtype, offset, count }) =>
          foldedParts(valuesIn(bytes, dtype, offset, count), partsOf(dtype)),
        ),
      pack(found) {
        let at = 0;
        for (const { dtype, cell } of sums)
          valuesIn(cells, dtype, cell, 1).set(found.subarray(at, (at += partsOf(dtype))));
        return cells;
      },
    });
  }

  #addUpShort(vector: Vector, count: number): void {
    const { dtype } = this;
    using used = vector.slice(0, count);
    this.#addUp(spanOf(used), spanOf(used), true, {
      termsIn: (bytes) => Array.from(valuesIn(bytes, dtype, 0, count)),
      pack: (found) => toHostArray(found, dtype),
    });
  }

  /** One message for all terms. In an iteration it carries the stop flag too, so that all ranks leave at the same sum. */
  #addUp(source: Span, target: Span, isGated: boolean, codec: SumCodec): void {
    const { storage, offset } = isGated ? this.#local.monitor.args.status : source;
    const flag = { storage, offset: 4 * (offset + STATUS.STOPPED), bytes: 4 };
    meet(this.context, {
      reads: isGated ? [source, flag] : [source],
      writes: [target],
      attend: ([bytes, ...flags]) => {
        const hasStopped = flags.some((word) => word[0] !== STOP.RUNNING);
        return this.#exchange([...codec.termsIn(bytes), Number(hasStopped)], target, codec);
      },
    });
  }

  *#exchange(terms: readonly number[], target: Span, codec: SumCodec): Task<void> {
    const totals = yield* this.matrix.line.channel.sum(terms);
    if (totals[terms.length - 1] > 0) this.#hasStopped = true;
    else fill(target, codec.pack(totals.subarray(0, -1)));
  }

  *#poll(): Task<Reading> {
    const { channel } = this.matrix.line;
    const { state, residuals } = yield* this.#local.monitor.poll();
    const [before, now] = [this.#lastPoll, (this.#lastPoll = performance.now())];
    this.#hasStopped = false;
    const readings = yield* channel.table([
      STATES.indexOf(state),
      ...(channel.rank === 0 ? [now - before, ...residuals] : []),
    ]);
    const [, milliseconds, ...agreed] = readings[0];
    return { state: STATES[Math.max(...readings.map(([own]) => own))], residuals: agreed, milliseconds };
  }
}

/** Between device memory and the terms of a sum. */
interface SumCodec {
  termsIn(bytes: Uint8Array): number[];
  pack(totals: Float64Array): ArrayBufferView;
}

/** The sum of real numbers, or the two parts of that of complex ones. */
function foldedParts(values: Values, width: number): number[] {
  const parts = width === 1 ? [0] : [0, 0];
  for (let k = 0; k < values.length; k++) parts[k & (width - 1)] += values[k];
  return parts;
}
