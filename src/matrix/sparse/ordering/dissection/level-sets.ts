import { EMPTY_GRAPH, type WeightedGraph } from '../graph';
import { NONE, sumOf } from '../../../../permutation';
import { keepCompiled } from '../keep-compiled';
import { IndexArena } from '../workspace';
import { bisectionCost, bisectionOf, LEFT, RIGHT, SEPARATOR, type Bisection } from './bisection';

/**
 * Bisections from breadth-first searches. The vertices at one distance from a root separate the nearer
 * ones from the farther (George and Liu, 1978).
 */
export class LevelSets {
  /** The vertices in the order in which the search reached them. */
  private readonly queue: Int32Array;
  private readonly isReached: Int32Array;
  private reached = 0;
  private readonly totalWeight: number;
  /** The level of the last search that makes the cheapest separator, as a range of the queue. */
  private cutStart = 0;
  private cutEnd = 0;
  private cutWeight = 0;
  private weightBefore = 0;

  constructor(
    private readonly graph: WeightedGraph,
    private readonly workspace: IndexArena,
  ) {
    this.queue = workspace.take(graph.size);
    this.isReached = workspace.take(graph.size);
    this.totalWeight = sumOf(graph.weights);
  }

  /** The vertex that the last search reached last. A search from there has more and narrower levels. */
  get farthest(): number {
    return this.queue[this.reached - 1];
  }

  /** Cuts at the best level around `root`. A disconnected graph is split between components instead. */
  bisectFrom(root: number): Bisection {
    const { graph, workspace } = this;
    this.isReached.fill(0);
    this.reached = 0;
    this.search(root);
    if (this.reached < graph.size) return this.splitComponents();
    const parts = workspace.take(graph.size).fill(RIGHT);
    this.assign(parts, LEFT, 0, this.cutStart);
    this.assign(parts, SEPARATOR, this.cutStart, this.cutEnd);
    const weights = workspace.take(3);
    weights[LEFT] = this.weightBefore;
    weights[RIGHT] = this.totalWeight - this.weightBefore - this.cutWeight;
    weights[SEPARATOR] = this.cutWeight;
    return { parts, weights };
  }

  /** Adds the component of `root` to the queue. */
  private search(root: number): void {
    const { pointers, neighbors, weights } = this.graph;
    const { queue, isReached, totalWeight } = this;
    let head = this.reached;
    let tail = head;
    queue[tail++] = root;
    isReached[root] = 1;
    for (let before = 0, leastCost = Infinity; head < tail;) {
      const levelStart = head;
      let weight = 0;
      for (const levelEnd = tail; head < levelEnd; head++) {
        const vertex = queue[head];
        weight += weights[vertex];
        for (let p = pointers[vertex], end = pointers[vertex + 1]; p < end; p++) {
          const other = neighbors[p];
          if (isReached[other] === 1) continue;
          queue[tail++] = other;
          isReached[other] = 1;
        }
      }
      const cost = bisectionCost(before, totalWeight - before - weight, weight);
      if (cost <= leastCost) {
        leastCost = cost;
        this.cutStart = levelStart;
        this.cutEnd = head;
        this.cutWeight = weight;
        this.weightBefore = before;
      }
      before += weight;
      this.reached = tail;
    }
  }

  private assign(parts: Int32Array, part: number, from: number, to: number): void {
    const { queue } = this;
    for (let k = from; k < to; k++) parts[queue[k]] = part;
  }

  /** Gives each component in turn to the side with fewer vertices. */
  private splitComponents(): Bisection {
    const { graph, isReached } = this;
    const parts = this.workspace.take(graph.size);
    for (let placed = 0, left = 0, root = 0; root !== NONE;) {
      const side = 2 * left <= placed ? LEFT : RIGHT;
      if (side === LEFT) left += this.reached - placed;
      this.assign(parts, side, placed, this.reached);
      placed = this.reached;
      root = isReached.indexOf(0, root);
      if (root !== NONE) this.search(root);
    }
    return bisectionOf(graph, parts, this.workspace);
  }
}

keepCompiled(new LevelSets(EMPTY_GRAPH, new IndexArena()));
