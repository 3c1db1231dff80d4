// A guess at a factorization's size, for a tenth of the time that an ordering takes.
import type { Task } from '../../../task';
import { degreeOf, hasHubs, hubDegree, type Graph } from './graph';
import { LevelSearch } from './levels';

/** Of one triangular factor. On meshes of two and three dimensions, both are mostly right to a factor of three. */
export interface FillEstimate {
  readonly entries: number;
  readonly flops: number;
}

/** A smaller component tells too little about the rest. */
const LEAST_COMPONENT_SHARE = 1 / 8;

const SMALLEST_SUBDOMAIN = 32;

/**
 * Nested dissection cuts a graph of n vertices into n/V subdomains of size V, for V = n, n/2, n/4 and so on. Each has a
 * separator about as large as the level that halves a ball of V vertices around a corner, and a dense front of that order.
 * The graph may have loops. It gives nothing for a graph that falls into small pieces.
 */
export function* estimateFill(graph: Graph): Task<FillEstimate | undefined> {
  const { size, neighbors } = graph;
  if (neighbors.length === 0) return undefined;
  // Hubs are ordered last, and a search through them would find no separators.
  const limit = hubDegree(graph);
  const allowed = hasHubs(graph) ? (vertex: number) => degreeOf(graph, vertex) <= limit : undefined;
  const search = new LevelSearch(graph);
  const { vertices } = yield* search.from(neighbors[neighbors.length >> 1], allowed);
  if (vertices.length < LEAST_COMPONENT_SHARE * size) return undefined;
  const { starts } = yield* search.from(vertices[vertices.length - 1], allowed, vertices.length / 2);
  // In a directed graph, the way back may be shorter.
  if (starts[starts.length - 1] <= vertices.length / 2) return undefined;

  let [entries, flops, level] = [0, 0, starts.length - 2];
  for (let subdomain = vertices.length; subdomain >= SMALLEST_SUBDOMAIN; subdomain /= 2) {
    while (starts[level] > subdomain / 2) level--;
    const separator = starts[level + 1] - starts[level];
    entries += (size / subdomain) * separator ** 2;
    flops += (size / subdomain) * separator ** 3;
  }
  return { entries, flops };
}
