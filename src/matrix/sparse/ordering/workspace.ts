import { NONE } from '../../../permutation';

const FIRST_BLOCK = 2 ** 12;

/**
 * Scratch arrays cut from a few large blocks. The operating system takes about as long to supply fresh
 * memory as a pass over a graph takes to fill it, so a thread uses the same blocks for all its subgraphs.
 */
export class IndexArena {
  private readonly blocks: Int32Array[] = [];
  private block = 0;
  private used = 0;

  /** A shared workspace's arrays can be posted to other threads without a copy. */
  constructor(private readonly isShared = false) {}

  /** An array with arbitrary contents, which lasts until the next `reset`. */
  take(length: number): Int32Array {
    const { blocks } = this;
    while (this.block < blocks.length && this.used + length > blocks[this.block].length) {
      this.block++;
      this.used = 0;
    }
    if (this.block === blocks.length) {
      // Room to spare lets a block serve slightly larger graphs later, and costs nothing until it is written.
      const bytes = 4 * Math.max(Math.ceil(1.5 * length), FIRST_BLOCK << Math.min(this.block, 8));
      blocks.push(new Int32Array(this.isShared ? new SharedArrayBuffer(bytes) : new ArrayBuffer(bytes)));
    }
    return blocks[this.block].subarray(this.used, (this.used += length));
  }

  zeros(length: number): Int32Array {
    return this.take(length).fill(0);
  }

  noIndices(length: number): Int32Array {
    return this.take(length).fill(NONE);
  }

  copy(array: Int32Array): Int32Array {
    const copy = this.take(array.length);
    copy.set(array);
    return copy;
  }

  /** Gives back all but the first `length` entries of the array that was taken last. */
  shorten(last: Int32Array, length: number): Int32Array {
    this.used -= last.length - length;
    return last.subarray(0, length);
  }

  reset(): void {
    this.block = this.used = 0;
  }
}
