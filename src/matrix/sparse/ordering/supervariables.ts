import { forEachIndex, inBlocks, inRowBlocks } from '../../../cooperative-loops';
import type { Task } from '../../../task';
import type { EliminationTree } from './elimination-tree';
import { degreeOf, EMPTY_GRAPH, weightedGraph, type WeightedGraph } from './graph';
import { keepCompiled } from './keep-compiled';
import { NONE, scramble } from '../../../permutation';

/** A graph with one vertex for each set of indistinguishable vertices of another. */
export interface Compression {
  graph: WeightedGraph;
  /** Lists each set's vertices: the first, and the one after each, or `NONE`. */
  first: Int32Array;
  next: Int32Array;
}

/** Fewer merges than this share of the vertices do not repay building a second graph. */
const LEAST_SAVING = 0.1;
const SAMPLE_SIZE = 200;

/**
 * Merges adjacent vertices that have the same other neighbors, such as the unknowns at one node of a mesh
 * (Ashcraft, "Compressed graphs and the minimum degree algorithm", 1995). Returns nothing if there are few.
 */
export function* compress(graph: WeightedGraph): Task<Compression | undefined> {
  const { size, pointers } = graph;
  const hashes = new Int32Array(size);
  if (!(yield* seemsCompressible(graph, hashes))) return undefined;
  yield* inRowBlocks(pointers, (from, to) => hashNeighborhoods(graph, hashes, from, to));
  const sets = new IndistinguishableSets(graph, hashes);
  yield* inRowBlocks(pointers, (from, to) => sets.collect(from, to));
  if (sets.count > (1 - LEAST_SAVING) * size) return undefined;
  return { graph: yield* sets.quotient(), first: sets.first.subarray(0, sets.count), next: sets.next };
}

/** The tree of the original graph, whose vertices have `weights`, from that of the compressed one. */
export function* expand(
  tree: EliminationTree,
  { first, next }: Compression,
  weights: Int32Array,
): Task<EliminationTree> {
  const [order, parents, counts] = [0, 1, 2].map(() => new Int32Array(weights.length));
  const starts = new Int32Array(first.length + 1);
  yield* inBlocks(first.length, (from, to) => {
    for (let k = from, position = starts[from]; k < to; k++) {
      let count = tree.counts[k];
      for (let vertex = first[tree.order[k]]; vertex !== NONE; vertex = next[vertex]) {
        order[position] = vertex;
        counts[position] = count;
        parents[position] = position + 1;
        position++;
        count -= weights[vertex];
      }
      starts[k + 1] = position;
    }
  });
  yield* inBlocks(first.length, (from, to) => {
    for (let k = from; k < to; k++)
      parents[starts[k + 1] - 1] = tree.parents[k] === NONE ? NONE : starts[tree.parents[k]];
  });
  return { order, parents, counts };
}

/** Looks for matches among a few vertices, as most graphs have none and the full search is serial. */
function* seemsCompressible(graph: WeightedGraph, hashes: Int32Array): Task<boolean> {
  const { size, pointers, neighbors } = graph;
  const hashOf = (vertex: number): number => (hashes[vertex] ||= hashNeighborhood(graph, vertex));
  const samples = Math.min(size, SAMPLE_SIZE);
  let matched = 0;
  yield* forEachIndex(samples, (k) => {
    const vertex = samples === size ? k : (scramble(k) >>> 0) % size;
    const others = neighbors.subarray(pointers[vertex], pointers[vertex + 1]);
    if (others.some((other) => degreeOf(graph, other) === others.length && hashOf(other) === hashOf(vertex)))
      matched++;
    return others.length ** 2;
  });
  return matched > LEAST_SAVING * samples;
}

function hashNeighborhood({ pointers, neighbors }: WeightedGraph, vertex: number): number {
  let hash = scramble(vertex);
  for (let p = pointers[vertex], end = pointers[vertex + 1]; p < end; p++)
    hash = (hash + scramble(neighbors[p])) | 0;
  return hash;
}

function hashNeighborhoods(graph: WeightedGraph, hashes: Int32Array, from: number, to: number): void {
  for (let vertex = from; vertex < to; vertex++) hashes[vertex] = hashNeighborhood(graph, vertex);
}

class IndistinguishableSets {
  count = 0;
  readonly first: Int32Array;
  readonly next: Int32Array;
  private readonly last: Int32Array;
  private readonly setOf: Int32Array;
  /** Holds `marked + 1` at the vertex `marked` and its neighbors. */
  private readonly markedBy: Int32Array;
  private marked = NONE;

  constructor(
    private readonly graph: WeightedGraph,
    private readonly hashes: Int32Array,
  ) {
    this.first = new Int32Array(graph.size);
    this.next = new Int32Array(graph.size);
    this.last = new Int32Array(graph.size);
    this.setOf = new Int32Array(graph.size);
    this.markedBy = new Int32Array(graph.size);
  }

  /** Adds each vertex of a range to an earlier vertex's set, or starts a set with it. */
  collect(from: number, to: number): void {
    const { setOf, first, next, last } = this;
    for (let vertex = from; vertex < to; vertex++) {
      const match = this.earlierMatch(vertex);
      const set = match === NONE ? this.count++ : setOf[match];
      if (match === NONE) first[set] = vertex;
      else next[last[set]] = vertex;
      setOf[vertex] = set;
      last[set] = vertex;
      next[vertex] = NONE;
    }
  }

  /** Only one neighbor with the same hash is compared, as missing a match does no harm. */
  private earlierMatch(vertex: number): number {
    const { hashes } = this;
    const { pointers, neighbors } = this.graph;
    const hash = hashes[vertex];
    for (let p = pointers[vertex], end = pointers[vertex + 1]; p < end; p++) {
      const other = neighbors[p];
      if (hashes[other] === hash && other < vertex)
        return this.haveSameNeighbors(other, vertex) ? other : NONE;
    }
    return NONE;
  }

  private haveSameNeighbors(earlier: number, vertex: number): boolean {
    const { markedBy, graph } = this;
    const { pointers, neighbors } = graph;
    if (degreeOf(graph, earlier) !== degreeOf(graph, vertex)) return false;
    const mark = earlier + 1;
    if (this.marked !== earlier) {
      this.marked = earlier;
      markedBy[earlier] = mark;
      for (let p = pointers[earlier], end = pointers[mark]; p < end; p++) markedBy[neighbors[p]] = mark;
    }
    for (let p = pointers[vertex], end = pointers[vertex + 1]; p < end; p++)
      if (markedBy[neighbors[p]] !== mark) return false;
    return true;
  }

  /** The graph among the sets. A vertex next to any member of a set is next to its first. */
  *quotient(): Task<WeightedGraph> {
    const { graph, count } = this;
    // Room that is never written costs no memory.
    const room = weightedGraph(
      new Int32Array(count + 1),
      new Int32Array(graph.neighbors.length),
      new Int32Array(count),
    );
    yield* inRowBlocks(
      graph.pointers,
      (from, to) => this.linkSets(room, from, to),
      this.first.subarray(0, count),
    );
    return weightedGraph(room.pointers, room.neighbors.subarray(0, room.pointers[count]), room.weights);
  }

  private linkSets(sets: WeightedGraph, from: number, to: number): void {
    const { first, next, setOf } = this;
    const { pointers, neighbors, weights } = this.graph;
    for (let set = from, used = sets.pointers[from]; set < to; set++) {
      const vertex = first[set];
      for (let p = pointers[vertex], end = pointers[vertex + 1]; p < end; p++) {
        const other = neighbors[p];
        if (first[setOf[other]] === other) sets.neighbors[used++] = setOf[other];
      }
      sets.pointers[set + 1] = used;
      for (let member = vertex; member !== NONE; member = next[member]) sets.weights[set] += weights[member];
    }
  }
}

keepCompiled(new IndistinguishableSets(EMPTY_GRAPH, new Int32Array(0)));
