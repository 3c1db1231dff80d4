import { ContextError, OutOfMemoryError } from '../../errors';
import { CLBuffer } from '../../opencl/buffer';
import type { CLContext } from '../../opencl/context';
import type { Device } from '../../opencl/device';
import { HUGE_BYTES, preferHugePagesIn } from '../../opencl/host-memory';
import { runSync } from '../../task';
import { reclaimUntil, unwatch, watch, watched } from './collector';
import { Fill, plainWork } from '../submit/command';
import { processLimits, roomUnder, type ProcessLimit } from './process-memory';
import type { Dispatcher } from '../submit/dispatcher';
import type { Queue } from '../submit/queue';
import { currentScope, type ContextState } from '../scope';
import { Allocation, PoolBlock, type OwnershipToken } from './allocation';
import type { StagingPool } from './staging';

const MIN_BLOCK = 256;
/** The bytes in use up to which the pool never forces a garbage collection. */
const MIN_BUDGET = 256 * 2 ** 20;
/** The host memory that a driver spends on every buffer, however small. */
const BLOCK_OVERHEAD = 8192;
/** How many free blocks of one size may be passed over because other queues still use them. */
const MAX_BUSY_BLOCKS = 8;
/** Cached tables take at most this much, and at most a quarter of the limit. */
const MAX_CACHED_BYTES = 2 ** 30;
const MAX_CACHED_TABLES = 256;
/** The process's memory is measured once for every so many new bytes. */
const MEASURING_INTERVAL = 2 ** 22;

/** Eight sizes for each power of two, so that near sizes share blocks and waste at most an eighth. */
function sizeClass(bytes: number): number {
  if (bytes <= MIN_BLOCK) return MIN_BLOCK;
  const step = bytes < 2 ** 31 ? 1 << (28 - Math.clz32(bytes - 1)) : 2 ** (Math.ceil(Math.log2(bytes)) - 4);
  return Math.ceil(bytes / step) * step;
}

function shortage(bytes: number, state: string, cause: ProcessLimit | undefined): OutOfMemoryError {
  const limit = cause ? `the process's memory limit (${cause.name})` : "the context's memoryLimit";
  return new OutOfMemoryError(
    `${bytes} bytes were asked for, with ${state}. Dispose of objects that are no longer needed, or raise ${limit}.`,
  );
}

interface PoolRuntime<Context> {
  readonly context: Context;
  readonly cl: CLContext;
  readonly devices: readonly Device[];
  readonly queues: readonly Queue[];
  readonly dispatcher: Dispatcher;
  readonly staging: StagingPool;
  drain(): void;
}

/** A context's device memory. Freed blocks are kept for reuse, because drivers are slow to allocate. */
export class Pool<Context extends ContextState> {
  bytesInUse = 0;
  peakBytesInUse = 0;
  bytesPooled = 0;
  /** The bytes of cached tables, such as an FFT's roots of unity. They count neither as in use nor as pooled. */
  bytesCached = 0;
  /** Buffers made by the driver. */
  allocations = 0;

  readonly #runtime: PoolRuntime<Context>;
  readonly #limit: number;
  readonly #maxAllocation: number;
  /** Empty unless the buffers lie in the process's own memory. */
  readonly #processLimits: readonly ProcessLimit[];
  #unmeasuredBytes = 0;
  readonly #blocks = new Set<PoolBlock>();
  /** Free blocks by size, newest last. */
  readonly #free = new Map<number, OwnershipToken[]>();
  readonly #exposed = new Map<bigint, PoolBlock>();
  /** Cached tables, the most recently used last. */
  readonly #tables = new Map<string, Allocation<Context>>();
  #newestKey: string | undefined;
  #blocksInUse = 0;
  #budget = MIN_BUDGET;
  /** Bytes of destroyed buffers that queued work may still hold. */
  #pendingFree = 0;
  #isReleased = false;

  constructor(runtime: PoolRuntime<Context>, memoryLimit = Infinity) {
    const limits = [...new Set(runtime.devices.map(({ root }) => root))].map((device) => device.limits);
    this.#runtime = runtime;
    this.#processLimits = runtime.devices.some(({ type }) => type === 'cpu') ? processLimits() : [];
    this.#limit = Math.min(
      memoryLimit,
      ...this.#processLimits.map(({ bytes }) => bytes),
      limits.reduce((total, { globalMemory }) => total + globalMemory, 0),
    );
    this.#maxAllocation = Math.min(...limits.map(({ maxAllocation }) => maxAllocation));
  }

  /** The most bytes that can be in use at once, and in one buffer. */
  get capacity(): { readonly total: number; readonly buffer: number } {
    return { total: this.#limit, buffer: this.#maxAllocation };
  }

  /** Memory with undefined contents. */
  allocate(bytes: number): Allocation<Context> {
    if (bytes > this.#maxAllocation) {
      throw new OutOfMemoryError(
        `${bytes} bytes were asked for, but the device allows at most ${this.#maxAllocation} in one buffer. Split the data.`,
      );
    }
    const size = Math.min(sizeClass(bytes), this.#maxAllocation);
    const token = this.#take(size);
    return token ? this.#allocationFor(token, bytes) : this.#obtain(size, bytes);
  }

  /** An allocation over a raw `cl_mem`. One buffer has only one, however often it is wrapped, so that aliases are seen. */
  adopt(handle: bigint): Allocation<Context> {
    const { cl, context } = this.#runtime;
    const known = this.#exposed.get(handle);
    const holder = known && (watched(known.watchKey) as OwnershipToken | undefined)?.holder;
    if (holder) return holder.share() as Allocation<Context>;

    const buffer = CLBuffer.adopt(handle);
    if (buffer.contextHandle !== cl.handle) {
      buffer.dispose();
      throw new ContextError(
        `This buffer was not made in context ${context.id}. Adopt its own context with setupContext, and pass that ID as context.`,
      );
    }
    using storage = this.#allocationFor(this.#tokenFor(new PoolBlock(buffer, 0)), buffer.bytes);
    this.expose(storage);
    return storage.share();
  }

  /** The raw `cl_mem`, made ready for outside work on the active queue. Its block is never reused after this. */
  expose(storage: Allocation<Context>): bigint {
    const { dispatcher } = this.#runtime;
    const { block } = storage;
    const { handle } = block.buffer;
    dispatcher.unrecorded(() => {
      dispatcher.schedule(plainWork([storage], () => undefined));
      runSync(dispatcher.settle());
    });
    if (storage.failure) throw storage.failure;
    block.isExposed = true;
    (watched(block.watchKey) as OwnershipToken).holder = storage;
    this.#exposed.set(handle, block);
    return handle;
  }

  giveBack(token: OwnershipToken): void {
    if (this.#isReleased) return;
    const { block } = token;
    const size = block.cost;
    this.bytesInUse -= size;
    this.#blocksInUse--;
    if (block.isExposed || this.bytesPooled + size > Math.max(MIN_BUDGET, this.#limit / 8))
      return this.#destroy(block);
    this.bytesPooled += size;
    const tokens = this.#free.get(size);
    if (tokens) tokens.push(token);
    else this.#free.set(size, [token]);
  }

  /** Caches a read-only table, until its memory is needed or newer ones push it out. */
  cache(key: string, table: Allocation<Context>): void {
    const { cost } = table.block;
    const room = Math.min(MAX_CACHED_BYTES, this.#limit / 4) - cost;
    if (room < 0) return;
    this.evict(key);
    this.#evictUntil(() => this.bytesCached <= room && this.#tables.size < MAX_CACHED_TABLES);
    this.#tables.set((this.#newestKey = key), table.share());
    this.bytesCached += cost;
    this.bytesInUse -= cost;
  }

  cached(key: string): Allocation<Context> | undefined {
    const table = this.#tables.get(key);
    if (!table || table.failure) return undefined;
    if (key !== this.#newestKey) {
      this.#tables.delete(key);
      this.#tables.set((this.#newestKey = key), table);
    }
    return table.share();
  }

  evict(key: string): void {
    const table = this.#tables.get(key);
    if (!table) return;
    this.#tables.delete(key);
    this.bytesCached -= table.block.cost;
    this.bytesInUse += table.block.cost;
    table.release();
  }

  /** Gives every pooled block back to the driver. */
  trim(): void {
    for (const tokens of this.#free.values()) for (const { block } of tokens) this.#destroy(block);
    this.#free.clear();
    this.bytesPooled = 0;
  }

  release(): void {
    this.#evictUntil(() => false);
    this.#isReleased = true;
    this.trim();
    for (const block of this.#blocks) this.#destroy(block);
  }

  #evictUntil(isEnough: () => boolean): void {
    for (const key of this.#tables.keys()) if (!isEnough()) this.evict(key);
  }

  #allocationFor(token: OwnershipToken, bytes: number): Allocation<Context> {
    this.bytesInUse += token.block.cost;
    this.peakBytesInUse = Math.max(this.peakBytesInUse, this.bytesInUse);
    this.#blocksInUse++;
    return new Allocation(this.#runtime.context, this, token, bytes);
  }

  #take(size: number): OwnershipToken | undefined {
    const tokens = this.#free.get(size);
    const token =
      tokens && (this.#runtime.queues.length === 1 ? tokens.pop() : this.#takeIndependent(tokens));
    if (token) this.bytesPooled -= size;
    return token;
  }

  /** Prefers a block that no other queue still uses, since reusing one would make this queue wait for that one. */
  #takeIndependent(tokens: OwnershipToken[]): OwnershipToken | undefined {
    const { queues, context } = this.#runtime;
    const active = context.queue;
    for (let index = tokens.length - 1; index >= 0; index--) {
      const { block } = tokens[index];
      const isLastChance = tokens.length - index > MAX_BUSY_BLOCKS;
      if (isLastChance || !queues.some((other) => active.wouldWaitFor(other, block)))
        return index === tokens.length - 1 ? tokens.pop() : tokens.splice(index, 1)[0];
    }
    return undefined;
  }

  /** What the blocks in use cost, counting the driver's share. */
  get #load(): number {
    return this.bytesInUse + BLOCK_OVERHEAD * this.#blocksInUse;
  }

  #obtain(size: number, bytes: number): Allocation<Context> {
    const fits = (extra: number, ceiling: number): boolean => this.bytesInUse + extra <= ceiling;
    this.#evictUntil(() => fits(this.bytesCached + size, this.#limit));
    if (this.#load + size > this.#budget || !fits(size, this.#limit)) {
      // Commands that are held back keep their arrays from being collected.
      for (const queue of this.#runtime.queues) queue.join();
      reclaimUntil(() => 2 * this.#load <= this.#budget && fits(size, this.#limit));
      this.#budget = Math.max(MIN_BUDGET, 2 * (this.#load + size));
      const reclaimed = this.#take(size);
      if (reclaimed) return this.#allocationFor(reclaimed, bytes);
    }
    if (!fits(bytes, this.#limit)) {
      const cause = this.#processLimits.find((limit) => limit.bytes === this.#limit);
      throw shortage(bytes, `${this.bytesInUse} in use out of ${this.#limit}`, cause);
    }
    if (!fits(this.bytesPooled + size, Math.min(this.#limit - this.bytesCached, 2 * this.#budget)))
      this.trim();
    if (this.#pendingFree > Math.min(this.#limit, this.#budget) && !currentScope().call) this.#drain();
    const affordable = fits(size, this.#limit) ? size : Math.max(bytes, 1);
    try {
      return this.#create(affordable, bytes);
    } catch (error) {
      if (!(error instanceof OutOfMemoryError)) throw error;
      // Other processes may hold part of the device, so the driver can refuse what the limit allows.
      reclaimUntil(() => false);
      this.#evictUntil(() => false);
      this.trim();
      this.#drain();
      return this.#create(affordable, bytes);
    }
  }

  #drain(): void {
    this.#runtime.drain();
    this.#pendingFree = 0;
  }

  /** Host arrays and other contexts count against the process's limits too, so the pool's own total is not enough. */
  #checkProcessMemory(size: number): void {
    this.#unmeasuredBytes += size + BLOCK_OVERHEAD;
    if (this.#unmeasuredBytes < MEASURING_INTERVAL) return;
    for (const limit of this.#processLimits) {
      const room = roomUnder(limit);
      if (size > room) throw shortage(size, `${room} left`, limit);
    }
    this.#unmeasuredBytes = 0;
  }

  #create(size: number, bytes: number): Allocation<Context> {
    this.#checkProcessMemory(size);
    const { cl, context, staging } = this.#runtime;
    const storage = this.#allocationFor(this.#tokenFor(new PoolBlock(cl.createBuffer(size), size)), bytes);
    this.allocations++;
    const { queue } = context;
    const { type, features } = queue.device;
    try {
      if (type === 'cpu' && size >= HUGE_BYTES) preferHugePagesIn(storage.block.buffer, staging.mappingQueue);
      if (size < 2 ** 20 || features.unifiedMemory) return storage;
      // GPU drivers commit memory on first use. Touching it now makes a shortage throw from this allocation.
      queue.claim([], [storage]);
      queue.submitNow(new Fill(storage, 0, 4, 'uint32', 0, queue.device));
      return storage;
    } catch (error) {
      storage.release();
      this.trim();
      throw error;
    }
  }

  #tokenFor(block: PoolBlock): OwnershipToken {
    const token = { block };
    this.#blocks.add(block);
    block.watchKey = watch(token, () => this.giveBack(this.#tokenFor(block)));
    return token;
  }

  #destroy(block: PoolBlock): void {
    const { buffer } = block;
    unwatch(block.watchKey);
    this.#blocks.delete(block);
    if (block.isExposed && this.#exposed.get(buffer.handle) === block) this.#exposed.delete(buffer.handle);
    this.#pendingFree += block.cost;
    this.#runtime.dispatcher.afterBacklog(() => {
      for (const queue of this.#runtime.queues) queue.beforeBufferRelease();
      buffer.dispose();
    });
  }
}
