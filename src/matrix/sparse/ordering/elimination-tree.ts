import { inBlocks, inRowBlocks } from '../../../cooperative-loops';
import type { Task } from '../../../task';
import { EMPTY_GRAPH, withWeights, type Graph, type WeightedGraph } from './graph';
import { keepCompiled } from './keep-compiled';
import { NONE } from '../../../permutation';
import { IndexArena } from './workspace';

/** An elimination order and the shape of its Cholesky factor L. A vertex of weight w stands for w columns. */
export interface EliminationTree {
  /** The vertices in a postorder of the tree. */
  order: Int32Array;
  /** The position of each position's parent, or `NONE` for a root. */
  parents: Int32Array;
  /** For each position, the entries in the first of its columns of L, with the diagonal. */
  counts: Int32Array;
}

export interface CountedTree extends EliminationTree {
  /** Entries of L, with the diagonal. */
  entries: number;
  /** Operations of a Cholesky factorization: the sum of the squared column counts. An LU takes twice as many. */
  flops: number;
  /** For each vertex, the next one that has the same neighbors, or `NONE`. Absent if few have. */
  twins?: Int32Array;
}

/** Postorders a given order, which keeps its fill, and counts that fill in near-linear time. */
export function* analyzeOrder(graph: Graph, order: Int32Array, weights?: Int32Array): Task<CountedTree> {
  const weighted = withWeights(graph, weights);
  return yield* withTotals(yield* eliminationTree(weighted, order, new IndexArena()), weighted.weights);
}

export function* withTotals(
  { order, parents, counts }: EliminationTree,
  weights: Int32Array,
): Task<CountedTree> {
  const totals = new Float64Array(2);
  yield* inBlocks(order.length, (from, to) => addTotals(order, counts, weights, from, to, totals));
  return { order, parents, counts, entries: totals[0], flops: totals[1] };
}

function addTotals(
  order: Int32Array,
  counts: Int32Array,
  weights: Int32Array,
  from: number,
  to: number,
  totals: Float64Array,
): void {
  for (let k = from; k < to; k++) {
    for (let count = counts[k], rest = count - weights[order[k]]; count > rest; count--) {
      totals[0] += count;
      totals[1] += count * count;
    }
  }
}

/**
 * The tree of a graph's first vertices, which `given` lists. Any further vertices are a halo: they count as
 * rows of L, but have no place in the tree.
 */
export function* eliminationTree(
  graph: WeightedGraph,
  given: Int32Array,
  workspace: IndexArena,
): Task<EliminationTree> {
  const builder = new TreeBuilder(graph, given, workspace);
  yield* inBlocks(graph.size, (from, to) => builder.locate(from, to));
  yield* inRowBlocks(graph.pointers, (from, to) => builder.findParents(from, to), given);
  yield* inBlocks(given.length, (from, to) => builder.postorder(given.length - from, given.length - to));
  yield* inRowBlocks(graph.pointers, (from, to) => builder.countColumns(from, to), builder.order);
  return { order: builder.order, parents: builder.parents, counts: builder.counts };
}

/** The root of a node's set, where a root links to itself. Halves the path on the way. */
function findRoot(links: Int32Array, node: number): number {
  for (let up = links[node]; up !== node; up = links[node]) node = links[node] = links[up];
  return node;
}

/** The steps of `eliminationTree`, each over a range of positions. */
class TreeBuilder {
  readonly order: Int32Array;
  readonly parents: Int32Array;
  readonly counts: Int32Array;
  /** Each vertex's position: in the given order at first, and in the postorder later. */
  private readonly positions: Int32Array;
  private readonly givenParents: Int32Array;
  private readonly subtreeSizes: Int32Array;
  /** Where the room for a node's remaining children ends. Index 0 stands for the whole forest. */
  private readonly roomEnd: Int32Array;
  /** Disjoint sets of columns: the subtrees that are complete so far. */
  private readonly sets: Int32Array;
  /** For each row, the last column in which the matrix has an entry. */
  private readonly previousColumn: Int32Array;

  constructor(
    private readonly graph: WeightedGraph,
    private readonly given: Int32Array,
    workspace: IndexArena,
  ) {
    const { length } = given;
    this.order = new Int32Array(length);
    this.parents = new Int32Array(length);
    this.counts = new Int32Array(length);
    this.positions = workspace.take(graph.size);
    this.givenParents = workspace.take(length);
    this.subtreeSizes = workspace.take(length);
    this.roomEnd = workspace.take(length + 1);
    this.roomEnd[0] = length;
    this.sets = workspace.take(length);
    this.previousColumn = workspace.take(graph.size);
  }

  locate(from: number, to: number): void {
    const { given, positions, previousColumn } = this;
    for (let k = from; k < to; k++) {
      positions[k < given.length ? given[k] : k] = k;
      previousColumn[k] = NONE;
    }
  }

  /** A column's parent is the first row below the diagonal with an entry in L (Liu, 1986). */
  findParents(from: number, to: number): void {
    const { given, positions, givenParents, subtreeSizes, sets } = this;
    const { pointers, neighbors } = this.graph;
    for (let row = from; row < to; row++) {
      const vertex = given[row];
      let subtreeSize = 1;
      givenParents[row] = NONE;
      sets[row] = row;
      for (let p = pointers[vertex], end = pointers[vertex + 1]; p < end; p++) {
        const column = positions[neighbors[p]];
        if (column > row) continue;
        const root = findRoot(sets, column);
        if (root === row) continue;
        givenParents[root] = sets[root] = row;
        subtreeSize += subtreeSizes[root];
      }
      subtreeSizes[row] = subtreeSize;
    }
  }

  /** From the roots down, each subtree takes the end of the room that is left in its parent's range. */
  postorder(above: number, lowest: number): void {
    const { given, positions, givenParents, subtreeSizes, roomEnd, order, parents, sets } = this;
    for (let node = above - 1; node >= lowest; node--) {
      const parent = givenParents[node];
      const position = roomEnd[parent + 1] - 1;
      roomEnd[parent + 1] -= subtreeSizes[node];
      roomEnd[node + 1] = position;
      order[position] = given[node];
      positions[given[node]] = position;
      parents[position] = parent === NONE ? NONE : positions[given[parent]];
      sets[position] = position;
    }
  }

  /**
   * After Gilbert, Ng and Peyton (1994). A row of L is the union of the tree paths from the matrix's entries
   * up to the diagonal. So each path adds the row's weight where it starts, and takes it off where it meets
   * the row's previous path; a column's count is the sum over its subtree.
   */
  countColumns(from: number, to: number): void {
    const { order, positions, parents, counts, sets, previousColumn } = this;
    const { pointers, neighbors, weights } = this.graph;
    for (let column = from; column < to; column++) {
      const vertex = order[column];
      if (previousColumn[column] === NONE) counts[column] += weights[vertex];
      let started = 0;
      for (let p = pointers[vertex], end = pointers[vertex + 1]; p < end; p++) {
        const other = neighbors[p];
        const row = positions[other];
        if (row < column) continue;
        const previous = previousColumn[row];
        previousColumn[row] = column;
        started += weights[other];
        if (previous === NONE) continue;
        // Paths to a halo row may lie in different trees, and then never meet.
        const ancestor = findRoot(sets, previous);
        if (ancestor >= column) counts[ancestor] -= weights[other];
      }
      counts[column] += started;
      const parent = parents[column];
      if (parent === NONE) continue;
      // All of this column's rows go on to the parent, except its own.
      counts[parent] += counts[column] - weights[vertex];
      sets[column] = parent;
    }
  }
}

keepCompiled(new TreeBuilder(EMPTY_GRAPH, new Int32Array(0), new IndexArena()));
