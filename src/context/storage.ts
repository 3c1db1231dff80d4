import type { CLBuffer } from '../opencl/buffer';
import type { Context } from './context';
import type { Lease } from './lease';
import type { Queue } from './queue';

/** A buffer and its history of use, which follows it through the pool so that reuse keeps program order. */
export class Block {
  writer: Queue | undefined;
  /** The writer's sequence number at the last write. */
  written = 0;
  /** For each queue of the context, its sequence number at the last use. */
  readonly lastUses: (number | undefined)[] = [];

  constructor(readonly buffer: CLBuffer) {}
}

/** Device memory, shared by an array and its views and counted by reference. */
export class Storage implements Disposable {
  /** Set once outside code has the raw handle, and so may use it on the active queue without our knowledge. */
  exposed = false;
  /** Why its contents were never computed, if so. */
  failure: Error | undefined;
  /** Async readers that must get a copy before the next write. */
  leases: Set<Lease> | undefined;
  #references = 1;

  constructor(
    readonly context: Context,
    readonly block: Block,
    readonly bytes: number,
    private readonly free: () => void,
  ) {}

  retain(): this {
    this.#references++;
    return this;
  }

  release(): void {
    if (--this.#references === 0) this.free();
  }

  [Symbol.dispose](): void {
    this.release();
  }
}

/** Memory from some element onwards. The offset counts elements of whatever type the user of the region declares. */
export interface Region {
  readonly storage: Storage;
  readonly offset: number;
}
