import { OutOfMemoryError } from '../errors';
import type { CLBuffer } from '../opencl/buffer';
import { newToken, reclaimNow, reclaimUntil, watch } from './collector';
import { Fill } from './command';
import type { Runtime } from './runtime';
import { Block, Storage } from './storage';

const MIN_BLOCK = 256;
/** What may pile up undisposed before the garbage collector is asked. */
const MIN_BUDGET = 256 * 2 ** 20;
/** Drivers keep about this much for every buffer, however small. */
const BLOCK_OVERHEAD = 8192;

/** Eight sizes for each power of two, so that near sizes share blocks and waste at most an eighth. */
function sizeClass(bytes: number): number {
  if (bytes <= MIN_BLOCK) return MIN_BLOCK;
  const step = 2 ** (Math.ceil(Math.log2(bytes)) - 4);
  return Math.ceil(bytes / step) * step;
}

/** A context's device memory. Freed blocks are kept for reuse, because drivers are slow to allocate. */
export class Pool {
  bytesInUse = 0;
  bytesPooled = 0;
  /** Buffers made by the driver. */
  allocations = 0;

  readonly #runtime: Runtime;
  readonly #limit: number;
  readonly #maxAllocation: number;
  readonly #free = new Map<number, Block[]>();
  readonly #tokens = new Set<number>();
  #budget = MIN_BUDGET;

  constructor(runtime: Runtime, memoryLimit = Infinity) {
    const limits = runtime.devices.map((device) => device.limits);
    this.#runtime = runtime;
    this.#limit = Math.min(
      memoryLimit,
      limits.reduce((total, { globalMemory }) => total + globalMemory, 0),
    );
    this.#maxAllocation = Math.min(...limits.map(({ maxAllocation }) => maxAllocation));
  }

  /** Storage with undefined contents. */
  allocate(bytes: number): Storage {
    if (bytes > this.#maxAllocation) {
      throw new OutOfMemoryError(
        `${bytes} bytes were asked for, but the device allows at most ${this.#maxAllocation} in one buffer. Split the data.`,
      );
    }
    const size = Math.min(sizeClass(bytes), this.#maxAllocation);
    const block = this.#take(size) ?? this.#obtain(size, bytes);
    this.bytesInUse += block.buffer.bytes;
    return this.#wrap(block, bytes, () => this.#recycle(block));
  }

  /** Storage over somebody else's buffer, which is released but never reused. */
  adopt(buffer: CLBuffer): Storage {
    const storage = this.#wrap(new Block(buffer), buffer.bytes, () => this.#destroy(buffer));
    storage.exposed = true;
    return storage;
  }

  /** Gives every pooled block back to the driver. */
  trim(): void {
    for (const blocks of this.#free.values()) for (const { buffer } of blocks) this.#destroy(buffer);
    this.#free.clear();
    this.bytesPooled = 0;
  }

  release(): void {
    for (const token of this.#tokens) reclaimNow(token);
    this.trim();
  }

  #wrap(block: Block, bytes: number, reclaim: () => void): Storage {
    const token = newToken();
    const storage = new Storage(this.#runtime.context, block, bytes, () => reclaimNow(token));
    this.#tokens.add(token);
    watch(token, storage, () => {
      this.#tokens.delete(token);
      reclaim();
    });
    return storage;
  }

  #take(size: number): Block | undefined {
    const block = this.#free.get(size)?.pop();
    if (block) this.bytesPooled -= size;
    return block;
  }

  /** What the blocks in use cost, counting the driver's share. */
  get #load(): number {
    return this.bytesInUse + BLOCK_OVERHEAD * this.#tokens.size;
  }

  #obtain(size: number, bytes: number): Block {
    const fits = (extra: number, ceiling: number): boolean => this.bytesInUse + extra <= ceiling;
    if (this.#load + size > this.#budget || !fits(size, this.#limit)) {
      reclaimUntil(() => 2 * this.#load <= this.#budget && fits(size, this.#limit));
      this.#budget = Math.max(MIN_BUDGET, 2 * (this.#load + size));
      const reclaimed = this.#take(size);
      if (reclaimed) return reclaimed;
    }
    if (!fits(bytes, this.#limit)) {
      throw new OutOfMemoryError(
        `${bytes} bytes were asked for, with ${this.bytesInUse} in use out of ${this.#limit}. ` +
          "Dispose of objects that are no longer needed, or raise the context's memoryLimit.",
      );
    }
    if (!fits(this.bytesPooled + size, Math.min(this.#limit, 2 * this.#budget))) this.trim();
    const affordable = fits(size, this.#limit) ? size : Math.max(bytes, 1);
    try {
      return this.#create(affordable);
    } catch (error) {
      if (!(error instanceof OutOfMemoryError)) throw error;
      // Others may hold part of the device, so the driver can refuse what the limit allows.
      reclaimUntil(() => false);
      this.trim();
      this.#runtime.finishSync();
      return this.#create(affordable);
    }
  }

  #create(size: number): Block {
    const { cl, context } = this.#runtime;
    const block = new Block(cl.createBuffer(size));
    this.allocations++;
    if (size < 2 ** 20 || context.device.features.unifiedMemory) return block;
    try {
      // GPU drivers commit memory on first use. Touching it here makes a shortage show here.
      const storage = new Storage(context, block, size, () => undefined);
      context.queue.claim([], [storage]);
      new Fill(storage, 0, 4, 'uint32', 0).enqueue(context.queue.cl);
      return block;
    } catch (error) {
      block.buffer.dispose();
      throw error;
    }
  }

  #recycle(block: Block): void {
    const size = block.buffer.bytes;
    this.bytesInUse -= size;
    if (this.bytesPooled + size > Math.max(MIN_BUDGET, this.#limit / 8)) return this.#destroy(block.buffer);
    this.bytesPooled += size;
    const blocks = this.#free.get(size);
    if (blocks) blocks.push(block);
    else this.#free.set(size, [block]);
  }

  /** Drivers keep a buffer for the commands that they already have, but not for those that we still hold. */
  #destroy(buffer: CLBuffer): void {
    this.#runtime.dispatcher.afterBacklog(() => buffer.dispose());
  }
}
