import { memo } from '../memo';
import { Resources } from '../resources';
import type { Task } from '../task';
import type { DeviceSpace } from '../vector/device-space';
import type { LinearOperator } from '../vector/operator';
import type { Basis } from '../vector/space';
import type { Vector } from '../vector/vector';
import { BlockOperator, BlockVector } from './blocks';
import type { Values } from './communicator';
import type { Partition } from './partition';

/** Each part holds its rows of every column. */
export class DistributedBasis extends Resources implements Basis {
  readonly #bases: readonly Basis[];
  /** Each part's terms of the latest projection. */
  readonly #terms: readonly Vector[];
  readonly #columns = new Map<number, Vector>();

  constructor(
    private readonly partition: Partition,
    private readonly spaces: readonly DeviceSpace[],
    capacity: number,
  ) {
    super();
    this.#bases = spaces.map((space) => space.basis(capacity));
    this.#terms = spaces.map((space) => space.short(2 * capacity));
  }

  column(index: number): Vector {
    return memo(this.#columns, index, () =>
      this.own(new BlockVector(this.#bases.map((basis) => basis.column(index)))),
    );
  }

  project(used: number, w: BlockVector): void {
    this.#bases.forEach((basis, index) => basis.project(used, w.blocks[index], this.#terms[index]));
  }

  *completeProjection(used: number, products: Vector): Task<void> {
    this.partition.flush();
    const terms: Values[] = [];
    for (const own of this.#terms) {
      using written = own.slice(0, 2 * used);
      terms.push((yield* written.reading()) as Values);
    }
    using target = products.slice(0, 2 * used);
    terms[0].set(yield* this.partition.group.communicator.sum(terms));
    target.write(terms[0]);
  }

  leading(used: number): LinearOperator {
    const blocks = this.#bases.map((basis) => basis.leading(used));
    return new BlockOperator([this.partition.length, used], this.spaces[0].dtype, blocks);
  }
}
