import type { CLBuffer } from '../../opencl/buffer';

/** A buffer of the pool. Its record of use outlasts reuse, so that a new user waits for the work of the last. */
export class PoolBlock {
  /** The index of the queue that last wrote to it, or -1. */
  writer = -1;
  /** That queue's sequence number at the write. */
  written = 0;
  /** For each queue of the context, its sequence number at the last use. */
  readonly lastUses: (number | undefined)[] = [];
  /** Whether outside code has the raw handle, and so may use it without our knowledge. */
  isExposed = false;
  /** The key under which collector.ts watches its ownership token. */
  watchKey = 0;

  constructor(
    readonly buffer: CLBuffer,
    /** The bytes that it adds to the context's memory in use: 0 for a wrapped buffer. */
    readonly cost: number,
  ) {}
}

/**
 * Held by a block's present allocation, or else by the pool. If it is garbage collected, that allocation was dropped without
 * being released. Watching an object is slow, so the pool watches this token, which serves many allocations in turn.
 */
export interface OwnershipToken {
  readonly block: PoolBlock;
  /** The allocation of an exposed block, so that wrapping its handle gives the same one. */
  holder?: Allocation;
}

/**
 * Reference-counted device memory, shared by an array and its views. `Context` is a type parameter only because the
 * context is built on this file. Code above the context uses the alias `Storage`.
 */
export class Allocation<Context = unknown> implements Disposable {
  readonly offset = 0;
  readonly block: PoolBlock;
  /** The error that kept its contents from being computed. Any later use throws it. */
  failure: Error | undefined;
  /** Those who rely on its present contents, such as unfinished async reads. They are detached before a write or its end. */
  leases: Set<{ detach(): void }> | undefined;
  private references = 1;
  private token: OwnershipToken | undefined;

  constructor(
    readonly context: Context,
    private readonly pool: { giveBack(token: OwnershipToken): void },
    token: OwnershipToken,
    readonly bytes: number,
  ) {
    this.token = token;
    this.block = token.block;
  }

  /** With `offset`, this makes it the `Region` at its own start. */
  get storage(): this {
    return this;
  }

  get isReleased(): boolean {
    return this.token === undefined;
  }

  share(): this {
    this.references++;
    return this;
  }

  release(): void {
    if (--this.references > 0 || !this.token) return;
    if (this.leases) for (const lease of this.leases) lease.detach();
    this.pool.giveBack(this.token);
    this.token = undefined;
  }

  [Symbol.dispose](): void {
    this.release();
  }
}
