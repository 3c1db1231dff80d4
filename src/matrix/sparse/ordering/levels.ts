import { repeatWhile } from '../../../cooperative-loops';
import type { Task } from '../../../task';
import { degreeOf, PREFETCHED_VERTICES, prefetchNeighbors, type Graph } from './graph';

/** A rooted level structure: a connected component, by distance from a root. */
export interface LevelStructure {
  /** In breadth-first order, from the root. */
  vertices: Int32Array;
  /** Where each level starts in `vertices`, and where the last ends. */
  starts: number[];
  /** The size of the largest level. */
  width: number;
}

/** Trying every vertex of a last level would take quadratic time, for little gain. */
const MOST_CANDIDATES = 5;

/** Breadth-first searches in a graph whose vertices are numbered by rising degree. */
export class LevelSearch {
  private readonly queue: Int32Array;
  private readonly seenIn: Int32Array;
  private searches = 0;
  private tail = 0;

  constructor(readonly graph: Graph) {
    this.queue = new Int32Array(graph.size + 1);
    this.seenIn = new Int32Array(graph.size);
  }

  /** The levels around `root`, among the vertices that `allowed` accepts. It ends with the level that passes `enough` vertices. */
  *from(root: number, allowed?: (vertex: number) => boolean, enough = Infinity): Task<LevelStructure> {
    const { graph, queue, seenIn } = this;
    const search = ++this.searches;
    const starts = [0, 1];
    let [head, width] = [0, 1];
    queue[0] = root;
    seenIn[root] = search;
    this.tail = 1;
    yield* repeatWhile(
      () => head < this.tail && starts[starts.length - 1] <= enough,
      () => {
        const levelEnd = starts[starts.length - 1];
        const first = head;
        const end = Math.min(head + PREFETCHED_VERTICES, levelEnd);
        const entries = prefetchNeighbors(graph, queue, first, end);
        this.visitNeighbors(first, end, allowed);
        head = end;
        if (head === levelEnd && head < this.tail) {
          starts.push(this.tail);
          width = Math.max(width, this.tail - head);
        }
        return entries;
      },
    );
    return { vertices: queue.slice(0, this.tail), starts, width };
  }

  /** Every neighbor is written past the queue's end, which moves only for a new one. A branch would be mispredicted. */
  private visitNeighbors(first: number, end: number, allowed?: (vertex: number) => boolean): void {
    const { graph, queue, seenIn, searches } = this;
    const { pointers, neighbors } = graph;
    let { tail } = this;
    for (let head = first; head < end; head++) {
      for (let p = pointers[queue[head]], last = pointers[queue[head] + 1]; p < last; p++) {
        const other = neighbors[p];
        if (allowed?.(other) === false) continue;
        queue[tail] = other;
        tail += (seenIn[other] - searches) >>> 31;
        seenIn[other] = searches;
      }
    }
    this.tail = tail;
  }

  /** The level structures of two pseudo-peripheral vertices of `root`'s component. Both have the same depth. */
  *pseudoDiameter(root: number): Task<[LevelStructure, LevelStructure]> {
    let near = yield* this.from(root);
    for (;;) {
      const trials: LevelStructure[] = [];
      for (const end of this.endCandidates(near)) {
        const trial = yield* this.from(end);
        trials.push(trial);
        if (trial.starts.length > near.starts.length) break;
      }
      const [far] = trials.sort((a, b) => b.starts.length - a.starts.length || a.width - b.width);
      if (far.starts.length === near.starts.length) return [near, far];
      near = far;
    }
  }

  /** One vertex of the last level for each of its lowest degrees. */
  private endCandidates({ vertices, starts }: LevelStructure): number[] {
    const byDegree = new Map<number, number>();
    for (const vertex of vertices.subarray(starts[starts.length - 2])) {
      byDegree.set(degreeOf(this.graph, vertex), vertex);
    }
    return [...byDegree.values()].sort((a, b) => a - b).slice(0, MOST_CANDIDATES);
  }
}
