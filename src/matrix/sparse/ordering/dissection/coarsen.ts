import { weightedGraph, type WeightedGraph } from '../graph';
import { NONE } from '../../../../permutation';
import type { IndexArena } from '../workspace';

/** A graph whose vertices are aggregates of a finer graph's. */
export interface CoarseLevel {
  graph: WeightedGraph;
  /** How many edges of the finest graph each edge stands for. */
  edgeWeights: Int32Array;
  /** The aggregate of each vertex of the finer graph. */
  aggregateOf: Int32Array;
}

interface VertexGroups {
  aggregateOf: Int32Array;
  weights: Int32Array;
  /** Each aggregate's vertices, as a linked list. */
  first: Int32Array;
  next: Int32Array;
}

/**
 * Merges each vertex with several neighbors, not just one as in heavy-edge matching. The separators are
 * about as good, and a level shrinks the graph three to eight times, so there are far fewer edges in all.
 * Without `edgeWeights`, every edge weighs 1. No aggregate grows beyond `mostWeight`.
 */
export function coarsen(
  graph: WeightedGraph,
  edgeWeights: Int32Array | undefined,
  mostWeight: number,
  workspace: IndexArena,
): CoarseLevel {
  const { size } = graph;
  const [next, first, weights] = [0, 1, 2].map(() => workspace.take(size));
  const aggregates = { aggregateOf: workspace.noIndices(size), weights, first, next };
  const count = aggregate(graph, edgeWeights, mostWeight, aggregates);

  const pointers = workspace.zeros(count + 1);
  const slotOf = workspace.noIndices(count);
  const coarseWeights = workspace.take(graph.neighbors.length + 1);
  const room = weightedGraph(pointers, workspace.take(graph.neighbors.length), weights.subarray(0, count));
  contract(graph, edgeWeights, aggregates, room, coarseWeights, slotOf);
  const coarse = weightedGraph(pointers, workspace.shorten(room.neighbors, pointers[count]), room.weights);
  return { graph: coarse, edgeWeights: coarseWeights, aggregateOf: aggregates.aggregateOf };
}

/** Each free vertex in turn gathers the free neighbors on its heavier edges. Returns the aggregate count. */
function aggregate(
  graph: WeightedGraph,
  edgeWeights: Int32Array | undefined,
  mostWeight: number,
  aggregates: VertexGroups,
): number {
  const { size, pointers, neighbors, weights } = graph;
  const { aggregateOf, weights: totals, first, next } = aggregates;
  let count = 0;
  for (let seed = 0; seed < size; seed++) {
    if (aggregateOf[seed] !== NONE) continue;
    const start = pointers[seed];
    const end = pointers[seed + 1];
    let heaviest = 0;
    for (let p = start; edgeWeights && p < end; p++) {
      if (edgeWeights[p] > heaviest && aggregateOf[neighbors[p]] === NONE) heaviest = edgeWeights[p];
    }
    let total = weights[seed];
    let head = seed;
    for (let p = start; p < end; p++) {
      const other = neighbors[p];
      if (aggregateOf[other] !== NONE || total + weights[other] > mostWeight) continue;
      if (edgeWeights && 2 * edgeWeights[p] < heaviest) continue;
      aggregateOf[other] = count;
      total += weights[other];
      next[other] = head;
      head = other;
    }
    let target = head === seed ? aggregateToJoin(graph, edgeWeights, mostWeight, aggregates, seed) : NONE;
    if (target === NONE) {
      target = count++;
      totals[target] = 0;
      first[target] = NONE;
    }
    aggregateOf[seed] = target;
    totals[target] += total;
    next[seed] = first[target];
    first[target] = head;
  }
  return count;
}

/** For a vertex that is left alone: the adjacent aggregate with the heaviest edge for its weight, or `NONE`. */
function aggregateToJoin(
  { pointers, neighbors, weights }: WeightedGraph,
  edgeWeights: Int32Array | undefined,
  mostWeight: number,
  { aggregateOf, weights: totals }: VertexGroups,
  vertex: number,
): number {
  let best = NONE;
  for (let p = pointers[vertex], end = pointers[vertex + 1], bestRating = 0; p < end; p++) {
    const other = aggregateOf[neighbors[p]];
    if (other === NONE || totals[other] + weights[vertex] > mostWeight) continue;
    const rating = (edgeWeights ? edgeWeights[p] : 1) / totals[other];
    if (rating <= bestRating) continue;
    bestRating = rating;
    best = other;
  }
  return best;
}

/** Lists the edges among the aggregates. `slotOf` tells where an aggregate was last listed as a neighbor. */
function contract(
  { pointers, neighbors }: WeightedGraph,
  edgeWeights: Int32Array | undefined,
  { aggregateOf, first, next }: VertexGroups,
  { size, pointers: coarsePointers, neighbors: coarseNeighbors }: WeightedGraph,
  coarseWeights: Int32Array,
  slotOf: Int32Array,
): void {
  for (let coarse = 0, used = 0; coarse < size; coarse++) {
    const start = used;
    // Edges within the aggregate go to a spare slot, which saves a branch.
    slotOf[coarse] = neighbors.length;
    coarseWeights[neighbors.length] = 0;
    for (let vertex = first[coarse]; vertex !== NONE; vertex = next[vertex]) {
      for (let p = pointers[vertex], end = pointers[vertex + 1]; p < end; p++) {
        const other = aggregateOf[neighbors[p]];
        const weight = edgeWeights ? edgeWeights[p] : 1;
        const slot = slotOf[other];
        if (slot >= start) coarseWeights[slot] += weight;
        else {
          slotOf[other] = used;
          coarseNeighbors[used] = other;
          coarseWeights[used++] = weight;
        }
      }
    }
    slotOf[coarse] = NONE;
    coarsePointers[coarse + 1] = used;
  }
}
