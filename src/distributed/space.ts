import type { Context } from '../context/context';
import type { FloatDType } from '../dtype';
import { Pass } from '../kernels/formula/pass';
import type { Call } from '../kernels/formula/plan';
import { memo } from '../memo';
import { Resources } from '../resources';
import type { Task } from '../task';
import { DeviceSpace } from '../vector/device-space';
import type { Formula } from '../vector/formula';
import type { Reading } from '../vector/monitor';
import type { Operand, Operands } from '../vector/operand';
import type { Fusion } from '../vector/operator';
import type { Scalar } from '../vector/scalar';
import type { Basis, VectorSpace } from '../vector/space';
import { Vector } from '../vector/vector';
import { DistributedBasis } from './basis';
import { BlockOperator, BlockVector, SharedScalar } from './blocks';
import { DistributedData, plainly, type Runner } from './data';
import type { Partition } from './partition';
import { shareTotals } from './totals';

const strictly: Runner = (context, work) => context.withoutBuildOptions(work);

/**
 * Vectors in blocks of rows. Every part runs the same kernels on its block, in a workspace of its own, and computes
 * every scalar. The parts meet only at sums and at products with the matrix. Short vectors live in the first part.
 */
export class DistributedSpace extends Resources implements VectorSpace {
  readonly dimension: number;
  readonly equations: number;
  readonly context: Context;
  readonly #spaces: readonly DeviceSpace[];
  readonly #defined: Record<string, Operand | undefined> = {};
  readonly #vectors = new Map<string, Vector>();
  readonly #scalars = new Map<string, Scalar>();

  constructor(
    private readonly partition: Partition,
    readonly dtype: FloatDType,
  ) {
    super();
    this.dimension = this.equations = partition.length;
    this.context = partition.parts[0].context;
    this.#spaces = partition.parts.map(({ context, start, end }) =>
      this.own(new DeviceSpace(end - start, dtype, context)),
    );
  }

  get monitor(): VectorSpace['monitor'] {
    return {
      args: this.#spaces[0].monitor.args,
      reset: () => this.#spaces.forEach(({ monitor }) => monitor.reset()),
      poll: () => this.#poll(),
    };
  }

  define(operands: Operands): void {
    Object.assign(this.#defined, operands);
    for (const name of Object.keys(operands)) this.#vectors.delete(name);
    this.#spaces.forEach((space, index) => space.define(shareOf(operands, index)));
  }

  fusionOf(name: string): Fusion['form'] | undefined {
    return this.#spaces[0].fusionOf(name);
  }

  vector(name: string): Vector {
    return memo(this.#vectors, name, () =>
      this.own(new BlockVector(this.#spaces.map((space) => space.vector(name)))),
    );
  }

  scalar(name: string): Scalar {
    return memo(this.#scalars, name, () =>
      this.own(new SharedScalar(this.#spaces.map((space) => space.scalar(name)))),
    );
  }

  short(length: number, dtype?: FloatDType): Vector {
    return this.#spaces[0].short(length, dtype);
  }

  randomize(name: string, seed: number): void {
    const { parts, group } = this.partition;
    this.#spaces.forEach((space, index) => space.randomize(name, seed * group.size + parts[index].rank));
  }

  basis(capacity: number): Basis {
    return this.own(new DistributedBasis(this.partition, this.#spaces, capacity));
  }

  sibling(dtype: FloatDType): DistributedSpace {
    return new DistributedSpace(this.partition, dtype);
  }

  run(formula: Formula, operands: Operands = {}): Task<void> {
    return this.#execute(formula, operands, 'run');
  }

  iterate(formula: Formula, operands: Operands = {}): Task<void> {
    return this.#execute(formula, operands, 'iterate');
  }

  *measure(formula: Formula, results: readonly string[], operands: Operands = {}): Task<number[]> {
    const scalars = results.map((name) => this.scalar(name));
    yield* this.#execute(formula, operands, 'measure');
    const values: number[] = [];
    for (const scalar of scalars) values.push(Number((yield* scalar.reading())[0]));
    return values;
  }

  *#execute(formula: Formula, operands: Operands, mode: 'run' | 'iterate' | 'measure'): Task<void> {
    using memory = new Resources();
    const shares = yield* this.#share(operands, memory);
    const executions = this.#spaces.map((space, index) =>
      memory.own(space.prepare(formula, shares[index], mode === 'iterate' ? space.monitor.args : undefined)),
    );
    const run = mode === 'measure' ? strictly : plainly;
    for (const [position, stage] of executions[0].separateStages.entries()) {
      const callee =
        stage instanceof Pass ? undefined : (operands[stage.callee] ?? this.#defined[stage.callee]);
      if (callee instanceof DistributedData) {
        yield* callee.multiply(
          executions.map((execution) => execution.vectorsOf(stage as Call)),
          run,
        );
        continue;
      }
      executions.forEach((execution, index) =>
        run(this.#spaces[index].context, () => execution.run(execution.separateStages[position])),
      );
      if (stage instanceof Pass) yield* shareTotals(this.partition, executions, stage);
    }
  }

  /** Each part's operands, with copies of short vectors that go to `owner`. */
  *#share(operands: Operands, owner: Resources): Task<Operands[]> {
    const shares = this.#spaces.map((_, index) => shareOf(operands, index));
    for (const [name, short] of Object.entries(operands)) {
      if (!(short instanceof Vector) || short instanceof BlockVector || shares.length === 1) continue;
      const values = yield* (short as Vector).reading();
      for (let index = 1; index < shares.length; index++)
        shares[index][name] = owner.own(
          Vector.upload(values, short.dtype as FloatDType, this.#spaces[index].context),
        );
    }
    return shares;
  }

  /** Unlike devices may round the same scalar differently, so the round ends as soon as any part has stopped. */
  *#poll(): Task<Reading> {
    this.partition.flush();
    const readings: Reading[] = [];
    for (const { monitor } of this.#spaces) readings.push(yield* monitor.poll());
    const [broken, reached] = yield* this.partition.group.communicator.sum(
      readings.map(({ state }) => [Number(state === 'broken'), Number(state === 'reached')]),
    );
    return {
      state: broken > 0 ? 'broken' : reached > 0 ? 'reached' : 'running',
      residuals: readings[0].residuals,
    };
  }
}

/** What one part sees of the operands. */
function shareOf(operands: Operands, index: number): Record<string, Operand | undefined> {
  const share = (operand: Operand | undefined): Operand | undefined => {
    if (operand instanceof BlockVector || operand instanceof BlockOperator) return operand.blocks[index];
    if (!(operand instanceof DistributedData)) return operand;
    // Without a fusion, a product is a stage of its own, which the space runs for all parts together.
    const block = operand.diagonalBlocks[index];
    return { shape: block.shape, dtype: block.dtype, apply: block.apply.bind(block) };
  };
  return Object.fromEntries(Object.entries(operands).map(([name, operand]) => [name, share(operand)]));
}
