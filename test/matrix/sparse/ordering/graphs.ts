import fc from 'fast-check';
import { graphOf } from '../../../../src/matrix/sparse/ordering/graph';
import { runSync } from '../../../../src/task';

export const range = (size) => Array.from({ length: size }, (_, k) => k);

export const sorted = (order) => [...order].sort((a, b) => a - b);

/** The pattern with an entry at each [row, column]. */
export function patternOf(size, edges) {
  const rows = range(size).map(() => new Set());
  for (const [row, column] of edges) rows[row].add(column);
  const rowPointers = new Int32Array(size + 1);
  rows.forEach((row, k) => (rowPointers[k + 1] = rowPointers[k] + row.size));
  return { shape: [size, size] as const, rowPointers, columnIndices: Int32Array.from(rows.flatMap(sorted)) };
}

export const graphFrom = (size, edges) => runSync(graphOf(patternOf(size, edges)));

export function gridEdges(width, height) {
  return range(width * height).flatMap((k) => [
    ...(k % width > 0 ? [[k, k - 1]] : []),
    ...(k >= width ? [[k, k - width]] : []),
  ]);
}

export function shuffled(size, edges) {
  const [labels] = fc.sample(fc.shuffledSubarray(range(size), { minLength: size }), { seed: 1, numRuns: 1 });
  return edges.map((edge) => edge.map((vertex) => labels[vertex]));
}

/** Unsymmetric patterns, from scattered to nearly full. */
export const anyEdges = fc.integer({ min: 1, max: 40 }).chain((size) => {
  const edge = fc.tuple(fc.nat(size - 1), fc.nat(size - 1));
  return fc.record({ size: fc.constant(size), edges: fc.array(edge, { maxLength: 4 * size, size: 'max' }) });
});

/** Eliminates on explicit sets, and returns the later neighbors that each vertex has in its turn. */
export function eliminate(size, edges, order) {
  const neighbors = range(size).map(() => new Set<number>());
  const join = (a, b) => a !== b && neighbors[a].add(b) && neighbors[b].add(a);
  for (const [a, b] of edges) join(a, b);
  return [...order].map((vertex) => {
    const later = [...neighbors[vertex]];
    for (const a of later) {
      neighbors[a].delete(vertex);
      for (const b of later) join(a, b);
    }
    return later;
  });
}
