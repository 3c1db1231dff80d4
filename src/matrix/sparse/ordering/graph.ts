import { OutOfMemoryError, ShapeError } from '../../../errors';
import { forEachIndex, forEachRow, inRowBlocks } from '../../../cooperative-loops';
import type { Task } from '../../../task';
import { MAX_SPARSE_SIZE, type HostCSR } from '../host';
import { accumulate, NONE, noIndices, positionsIn } from '../../../permutation';

/** Where a matrix has entries. */
export type GraphPattern = Pick<HostCSR, 'shape' | 'rowPointers' | 'columnIndices'>;

/** An undirected graph without loops or repeated edges. Each edge is listed at both its ends. */
export interface Graph {
  size: number;
  pointers: Int32Array;
  neighbors: Int32Array;
}

/** A graph in which a vertex stands for as many rows and columns as its weight. */
export interface WeightedGraph extends Graph {
  weights: Int32Array;
}

/** All weighted graphs are made here, so that V8 sees one shape of object in the loops that read them. */
export function weightedGraph(
  pointers: Int32Array,
  neighbors: Int32Array,
  weights: Int32Array,
): WeightedGraph {
  return { size: weights.length, pointers, neighbors, weights };
}

export function withWeights(
  graph: Graph,
  weights: Int32Array = new Int32Array(graph.size).fill(1),
): WeightedGraph {
  return weightedGraph(graph.pointers, graph.neighbors, weights);
}

export const EMPTY_GRAPH = weightedGraph(new Int32Array(1), new Int32Array(0), new Int32Array(0));

export const degreeOf = ({ pointers }: Graph, vertex: number): number =>
  pointers[vertex + 1] - pointers[vertex];

/** The neighbors of so many vertices stay in the first cache. */
export const PREFETCHED_VERTICES = 64;

/** Holds a sum that V8 would otherwise not compute. */
const prefetched = new Int32Array(1);

/**
 * Loads the neighbors of some listed vertices into the cache, and counts them. In a loop so short, the processor waits for
 * many at once.
 */
export function prefetchNeighbors(
  { pointers, neighbors }: Graph,
  list: Int32Array,
  first: number,
  end: number,
): number {
  let [count, sum] = [0, 0];
  for (let k = first; k < end; k++) {
    const [start, stop] = [pointers[list[k]], pointers[list[k] + 1]];
    if (stop > start) sum ^= neighbors[start] ^ neighbors[stop - 1];
    count += stop - start;
  }
  prefetched[0] = sum;
  return count;
}

/** A vertex with more neighbors than this is a hub. A mesh has none. */
export const hubDegree = ({ size, neighbors }: Graph): number => (8 * neighbors.length) / size;

export function hasHubs(graph: Graph): boolean {
  const limit = hubDegree(graph);
  for (let vertex = 0; vertex < graph.size; vertex++) if (degreeOf(graph, vertex) > limit) return true;
  return false;
}

export function squareSize({ shape: [rows, columns] }: GraphPattern, what: string): number {
  if (rows === columns) return rows;
  throw new ShapeError(`${what} needs a square matrix; this one is ${rows}×${columns}.`);
}

/** The graph of A + Aᵀ. A row's columns may come in any order. */
export function* graphOf(pattern: GraphPattern): Task<Graph> {
  const size = squareSize(pattern, 'Reordering');
  const { rowPointers, columnIndices } = pattern;
  if (2 * rowPointers[size] > MAX_SPARSE_SIZE) {
    throw new OutOfMemoryError(
      `Reordering takes up to ${MAX_SPARSE_SIZE >> 1} entries, not ${rowPointers[size]}. Keep the given order.`,
    );
  }
  return (yield* graphOfSymmetric(pattern)) ?? (yield* symmetrize(size, rowPointers, columnIndices));
}

/** Copies a symmetric pattern with sorted rows, without its diagonal. Returns nothing for any other pattern. */
function* graphOfSymmetric({
  shape: [size],
  rowPointers,
  columnIndices,
}: GraphPattern): Task<Graph | undefined> {
  const pointers = new Int32Array(size + 1);
  const neighbors = new Int32Array(rowPointers[size]);
  const unclaimed = rowPointers.slice();
  let copied = 0;
  yield* inRowBlocks(rowPointers, (from, to) => {
    if (
      copied === from &&
      copySymmetricRows(rowPointers, columnIndices, unclaimed, pointers, neighbors, from, to)
    )
      copied = to;
  });
  return copied === size ? { size, pointers, neighbors: neighbors.subarray(0, pointers[size]) } : undefined;
}

/** The mirror of each entry above the diagonal must be the first entry of its row that no other has claimed. */
function copySymmetricRows(
  rowPointers: Int32Array,
  columnIndices: Int32Array,
  unclaimed: Int32Array,
  pointers: Int32Array,
  neighbors: Int32Array,
  from: number,
  to: number,
): boolean {
  for (let row = from, used = pointers[from]; row < to; row++) {
    const end = rowPointers[row + 1];
    let p = rowPointers[row];
    for (const claimed = unclaimed[row]; p < claimed; p++) neighbors[used++] = columnIndices[p];
    if (p < end && columnIndices[p] === row) p++;
    for (let previous = row; p < end; p++) {
      const column = columnIndices[p];
      const mirror = unclaimed[column]++;
      if (column <= previous || mirror === rowPointers[column + 1] || columnIndices[mirror] !== row)
        return false;
      neighbors[used++] = previous = column;
    }
    pointers[row + 1] = used;
  }
  return true;
}

/** The graph with an edge for each entry of a compressed structure, but for loops and repeats. */
export function* symmetrize(size: number, rowPointers: Int32Array, columnIndices: Int32Array): Task<Graph> {
  const slots = new Int32Array(size + 1);
  yield* inRowBlocks(rowPointers, (from, to) => countBothEnds(rowPointers, columnIndices, slots, from, to));
  const next = accumulate(slots).slice();
  const neighbors = new Int32Array(slots[size]);
  yield* inRowBlocks(rowPointers, (from, to) =>
    listBothEnds(rowPointers, columnIndices, next, neighbors, from, to),
  );
  const pointers = new Int32Array(size + 1);
  const listedBy = noIndices(size);
  yield* inRowBlocks(slots, (from, to) => dropRepeats(slots, pointers, neighbors, listedBy, from, to));
  return { size, pointers, neighbors: neighbors.subarray(0, pointers[size]) };
}

function countBothEnds(
  rowPointers: Int32Array,
  columns: Int32Array,
  counts: Int32Array,
  from: number,
  to: number,
): void {
  for (let row = from; row < to; row++) {
    counts[row + 1] += rowPointers[row + 1] - rowPointers[row];
    for (let p = rowPointers[row], end = rowPointers[row + 1]; p < end; p++) counts[columns[p] + 1]++;
  }
}

function listBothEnds(
  rowPointers: Int32Array,
  columns: Int32Array,
  next: Int32Array,
  neighbors: Int32Array,
  from: number,
  to: number,
): void {
  for (let row = from; row < to; row++) {
    for (let p = rowPointers[row], end = rowPointers[row + 1]; p < end; p++) {
      const column = columns[p];
      neighbors[next[row]++] = column;
      neighbors[next[column]++] = row;
    }
  }
}

/** Moves the lists at `slots` up to `pointers`, without loops and repeated neighbors. */
function dropRepeats(
  slots: Int32Array,
  pointers: Int32Array,
  neighbors: Int32Array,
  listedBy: Int32Array,
  from: number,
  to: number,
): void {
  for (let vertex = from, kept = pointers[from]; vertex < to; vertex++) {
    listedBy[vertex] = vertex;
    for (let p = slots[vertex], end = slots[vertex + 1]; p < end; p++) {
      const other = neighbors[p];
      if (listedBy[other] !== vertex) neighbors[kept++] = other;
      listedBy[other] = vertex;
    }
    pointers[vertex + 1] = kept;
  }
}

/** The graph among `vertices`, in which `vertices[k]` is called k and every neighbor list ascends. */
export function* subgraph(graph: Graph, vertices: Int32Array): Task<Graph> {
  const size = vertices.length;
  const labels = positionsIn(vertices, graph.size);
  const { pointers: oldPointers, neighbors: oldNeighbors } = graph;
  const pointers = new Int32Array(size + 1);
  yield* forEachRow(oldPointers, (vertex, start, end) => {
    if (labels[vertex] === NONE) return;
    let degree = end - start;
    if (size < graph.size) for (let p = start; p < end; p++) if (labels[oldNeighbors[p]] === NONE) degree--;
    pointers[labels[vertex] + 1] = degree;
  });

  const next = accumulate(pointers).slice();
  const neighbors = new Int32Array(pointers[size]);
  yield* forEachIndex(Math.ceil(size / PREFETCHED_VERTICES), (block) => {
    const first = block * PREFETCHED_VERTICES;
    const end = Math.min(first + PREFETCHED_VERTICES, size);
    const entries = prefetchNeighbors(graph, vertices, first, end);
    listAsNeighbors(graph, vertices, labels, next, neighbors, first, end);
    return entries + end - first;
  });
  return { size, pointers, neighbors };
}

/** Appends each label from `first` to `end` to the lists of its neighbors. */
function listAsNeighbors(
  old: Graph,
  vertices: Int32Array,
  labels: Int32Array,
  next: Int32Array,
  neighbors: Int32Array,
  first: number,
  end: number,
): void {
  const { pointers: oldPointers, neighbors: oldNeighbors } = old;
  for (let label = first; label < end; label++) {
    for (let p = oldPointers[vertices[label]], stop = oldPointers[vertices[label] + 1]; p < stop; p++) {
      const other = labels[oldNeighbors[p]];
      if (other !== NONE) neighbors[next[other]++] = label;
    }
  }
}
