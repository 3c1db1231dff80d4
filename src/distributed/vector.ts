import { hostArray, partsOf, type FloatDType, type HostArrays } from '../dtype';
import { DisposedError } from '../errors';
import { runSync, type Task } from '../task';
import type { BlockVector } from './blocks';
import type { DeviceGroup } from './group';
import type { Partition } from './partition';

/** A vector that is split like the rows of a distributed matrix. */
export class DistributedVector<D extends FloatDType = FloatDType> implements Disposable {
  readonly length: number;
  readonly dtype: D;
  readonly group: DeviceGroup;
  /** @internal */
  readonly partition: Partition;
  #data: BlockVector | undefined;

  /** @internal Takes over the data. */
  constructor(partition: Partition, data: BlockVector) {
    this.length = partition.length;
    this.dtype = data.dtype as D;
    this.group = partition.group;
    this.partition = partition;
    this.#data = data;
  }

  /** Gathers the elements, as they are at the time of the call. */
  async read(): Promise<HostArrays[D]> {
    using copy = this.data.clone();
    return await copy.context.runAsync(this.#gathering(copy));
  }

  /** Like `read`, but blocks. */
  readSync(): HostArrays[D] {
    return runSync(this.#gathering(this.data));
  }

  /** Gives its memory back, once no async call needs it. */
  dispose(): void {
    this.#data?.dispose();
    this.#data = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal */
  get data(): BlockVector {
    if (!this.#data) throw new DisposedError('DistributedVector');
    return this.#data;
  }

  *#gathering({ blocks }: BlockVector): Task<HostArrays[D]> {
    const width = partsOf(this.dtype);
    const values = hostArray(this.dtype, this.length);
    for (const [index, { start, end }] of this.partition.parts.entries())
      yield* blocks[index].reading(values.subarray(start * width, end * width));
    return values;
  }
}
