import { BucketQueue } from '../bucket-queue';
import type { WeightedGraph } from '../graph';
import { NONE } from '../../../../permutation';
import { keepCompiled } from '../keep-compiled';
import { IndexArena } from '../workspace';
import { bisectionCost, costOf, LEFT, RIGHT, SEPARATOR, type Bisection } from './bisection';

/** The queue ranks moves by their growth, in quarters of the separator's mean vertex weight. */
const KEYS_PER_VERTEX = 4;
const KEY_COUNT = 128;
const KEY_OF_NO_GROWTH = 32;

const MOST_PASSES = 4;
/** A pass that leaves more than this share of the cost has failed. Two failures in a row end the refinement. */
const FAILURE_SHARE = 0.995;
/** A pass climbs out of a local minimum for about as many moves as the separator has vertices, up to this. */
const MOST_FUTILE_MOVES = 300;

/**
 * Improves vertex separators by the moves of Fiduccia and Mattheyses (Ashcraft and Liu, 1994). A move gives
 * a separator's vertex to one side, and pulls its neighbors on the other side into the separator. A pass
 * grows one side only, so that a vertex enters and leaves the separator at most once.
 */
export class Refiner {
  private readonly queue: BucketQueue;
  /** How much weight the separator would gain by each of its vertices' moves. */
  private readonly growth: Int32Array;
  /** The vertices whose part this pass has changed, in order. */
  private readonly changes: Int32Array;
  private readonly separator: Int32Array;
  private separatorSize = 0;
  private keyScale = 0.5;

  /** Serves graphs of up to `size` vertices. */
  constructor(size: number, workspace: IndexArena) {
    this.queue = new BucketQueue(size, KEY_COUNT, workspace);
    this.growth = workspace.take(size);
    this.changes = workspace.take(2 * size);
    this.separator = workspace.take(size);
  }

  /** Changes the bisection in place, and returns it. */
  refine(graph: WeightedGraph, bisection: Bisection): Bisection {
    const { parts, weights } = bisection;
    this.separatorSize = listSeparator(parts, this.separator);
    this.keyScale = (KEYS_PER_VERTEX * this.separatorSize) / weights[SEPARATOR];
    let side = weights[LEFT] < weights[RIGHT] ? LEFT : RIGHT;
    for (let pass = 0, failures = 0; pass < MOST_PASSES && failures < 2; pass++, side = 1 - side) {
      const before = costOf(bisection);
      this.growSide(graph, bisection, side);
      failures = costOf(bisection) < FAILURE_SHARE * before ? 0 : failures + 1;
    }
    return bisection;
  }

  private keyOf(growth: number): number {
    return Math.max(0, Math.min(KEY_COUNT - 1, (growth * this.keyScale + KEY_OF_NO_GROWTH) | 0));
  }

  private queueMoves(
    { pointers, neighbors, weights }: WeightedGraph,
    parts: Int32Array,
    opposite: number,
  ): void {
    const { queue, growth, separator } = this;
    queue.clear();
    for (let k = 0; k < this.separatorSize; k++) {
      const vertex = separator[k];
      let sum = 0 - weights[vertex];
      for (let p = pointers[vertex], end = pointers[vertex + 1]; p < end; p++) {
        const other = neighbors[p];
        if (parts[other] === opposite) sum += weights[other];
      }
      growth[vertex] = sum;
      queue.add(vertex, this.keyOf(sum));
    }
  }

  /** One pass: makes the best moves, even where they do harm, and goes back to the best bisection that it saw. */
  private growSide(graph: WeightedGraph, bisection: Bisection, side: number): void {
    const { pointers, neighbors, weights } = graph;
    const { parts, weights: totals } = bisection;
    const { queue, growth, changes } = this;
    const opposite = 1 - side;
    this.queueMoves(graph, parts, opposite);

    const patience = Math.min(MOST_FUTILE_MOVES, this.separatorSize + 8);
    let grown = totals[side];
    let shrunk = totals[opposite];
    let between = totals[SEPARATOR];
    let leastCost = costOf(bisection);
    let changed = 0;
    let kept = 0;
    for (let futile = 0; futile < patience; futile++) {
      const vertex = queue.pop();
      if (vertex === NONE) break;
      parts[vertex] = side;
      changes[changed++] = vertex;
      grown += weights[vertex];
      between += growth[vertex];
      shrunk -= growth[vertex] + weights[vertex];
      for (let p = pointers[vertex], end = pointers[vertex + 1]; p < end; p++) {
        const other = neighbors[p];
        if (parts[other] !== opposite) continue;
        changes[changed++] = other;
        this.pullIntoSeparator(graph, parts, other, opposite);
      }
      const cost = bisectionCost(grown, shrunk, between);
      if (cost < leastCost) {
        leastCost = cost;
        totals[side] = grown;
        totals[opposite] = shrunk;
        totals[SEPARATOR] = between;
        kept = changed;
        futile = -1;
      }
    }
    this.keepChanges(parts, kept, changed, opposite);
  }

  private pullIntoSeparator(
    { pointers, neighbors, weights }: WeightedGraph,
    parts: Int32Array,
    vertex: number,
    side: number,
  ): void {
    const { queue, growth } = this;
    const weight = weights[vertex];
    let sum = 0 - weight;
    for (let p = pointers[vertex], end = pointers[vertex + 1]; p < end; p++) {
      const other = neighbors[p];
      const part = parts[other];
      if (part === side) sum += weights[other];
      else if (part === SEPARATOR) {
        queue.remove(other);
        queue.add(other, this.keyOf((growth[other] -= weight)));
      }
    }
    parts[vertex] = SEPARATOR;
    growth[vertex] = sum;
    queue.add(vertex, this.keyOf(sum));
  }

  /** Undoes all but the first `kept` changes, and brings the separator's list up to date. */
  private keepChanges(parts: Int32Array, kept: number, changed: number, opposite: number): void {
    const { changes, separator } = this;
    for (let k = changed - 1; k >= kept; k--)
      parts[changes[k]] = parts[changes[k]] === SEPARATOR ? opposite : SEPARATOR;
    let size = 0;
    for (let k = 0; k < this.separatorSize; k++)
      if (parts[separator[k]] === SEPARATOR) separator[size++] = separator[k];
    for (let k = 0; k < kept; k++) if (parts[changes[k]] === SEPARATOR) separator[size++] = changes[k];
    this.separatorSize = size;
  }
}

/** Writes the separator's vertices to `list`, and returns how many they are. */
function listSeparator(parts: Int32Array, list: Int32Array): number {
  let size = 0;
  for (let vertex = 0; vertex < parts.length; vertex++)
    if (parts[vertex] === SEPARATOR) list[size++] = vertex;
  return size;
}

keepCompiled(new Refiner(0, new IndexArena()));
