import type { DType, Numeric } from '../dtype';
import { CommandList } from '../opencl/command-list';
import type { CLQueue } from '../opencl/queue';
import type { LazyKernel } from './lazy-kernel';
import type { Storage } from './storage';

/** Anything that can be put on a queue. */
export interface Work {
  readonly reads: readonly Storage[];
  /** Also lists what is both read and written. */
  readonly writes: readonly Storage[];
  /** These must be built first. */
  readonly kernels: readonly LazyKernel[];
  readonly launches: number;
  enqueue(queue: CLQueue): void;
}

const scratch = new CommandList();
const none = Object.freeze([]);

/** Work that can also be recorded. */
export abstract class Command implements Work {
  constructor(
    /** What a profile calls it. */
    readonly name: string,
    readonly reads: readonly Storage[],
    readonly writes: readonly Storage[],
    readonly kernels: readonly LazyKernel[] = none,
    readonly launches = kernels.length,
  ) {}

  abstract encode(list: CommandList): CommandList;

  enqueue(queue: CLQueue): void {
    queue.submit(this.encode(scratch.clear()));
  }
}

/** Copies between ranges that do not overlap. Offsets are in bytes. */
export class Copy extends Command {
  constructor(
    source: Storage,
    private readonly from: number,
    target: Storage,
    private readonly to: number,
    private readonly bytes: number,
  ) {
    super('copy', [source], [target]);
  }

  encode(list: CommandList): CommandList {
    if (this.bytes === 0) return list;
    return list.copy(this.reads[0].block.buffer, this.from, this.writes[0].block.buffer, this.to, this.bytes);
  }
}

/** Sets a range, given in bytes, to copies of one element. */
export class Fill extends Command {
  constructor(
    target: Storage,
    private readonly offset: number,
    private readonly bytes: number,
    private readonly dtype: DType,
    private readonly value: Numeric,
  ) {
    super('fill', none, [target]);
  }

  encode(list: CommandList): CommandList {
    if (this.bytes === 0) return list;
    return list.fill(this.writes[0].block.buffer, this.offset, this.bytes, this.dtype, this.value);
  }
}
