import { NONE } from '../../../permutation';
import type { IndexArena } from './workspace';

/** Vertices by priority, in a doubly linked list for each key. Among equals, the latest comes out first. */
export class BucketQueue {
  private readonly next: Int32Array;
  private readonly previous: Int32Array;
  private readonly firstHead: number;
  /** No list before this head has a vertex. */
  private least: number;

  constructor(size: number, keyCount: number, workspace: IndexArena) {
    // Node 0 ends every list, node v + 1 is vertex v, and the lists' heads follow. So unlinking needs no branch.
    this.firstHead = size + 1;
    this.next = workspace.take(this.firstHead + keyCount);
    this.previous = workspace.take(this.firstHead);
    this.least = this.firstHead;
    this.clear();
  }

  clear(): void {
    this.next.fill(0, this.least);
    this.least = this.next.length;
  }

  add(vertex: number, key: number): void {
    const { next, previous } = this;
    const node = vertex + 1;
    const head = this.firstHead + key;
    const first = next[head];
    next[node] = first;
    previous[node] = head;
    previous[first] = node;
    next[head] = node;
    if (head < this.least) this.least = head;
  }

  remove(vertex: number): void {
    const { next, previous } = this;
    const after = next[vertex + 1];
    const before = previous[vertex + 1];
    previous[after] = before;
    next[before] = after;
  }

  /** Removes a vertex of least key, or returns `NONE`. */
  pop(): number {
    const { next } = this;
    let head = this.least;
    while (head < next.length && next[head] === 0) head++;
    this.least = head;
    if (head === next.length) return NONE;
    const vertex = next[head] - 1;
    this.remove(vertex);
    return vertex;
  }
}
