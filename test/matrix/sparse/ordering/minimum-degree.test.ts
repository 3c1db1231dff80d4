import fc from 'fast-check';
import { minimumDegree } from '../../../../src/matrix/sparse/ordering/minimum-degree';
import { runSync } from '../../../../src/task';
import { anyEdges, eliminate, graphFrom, gridEdges, range, shuffled, sorted } from './graphs';

function orderOf(size, edges) {
  const order = runSync(minimumDegree(graphFrom(size, edges)));
  expect(sorted(order)).toEqual(range(size));
  return order;
}

const entriesBelow = (size, edges, order = orderOf(size, edges)) =>
  eliminate(size, edges, order).flat().length;

test('an empty graph has an empty order', () => {
  expect(orderOf(0, [])).toHaveLength(0);
});

test('the fill of any pattern is near that of exact minimum degree', () => {
  const property = fc.property(anyEdges, ({ size, edges }) => {
    const exact = [];
    const degree = (vertex) => eliminate(size, edges, [...exact, vertex]).at(-1).length;
    for (let left = range(size); left.length > 0; left = left.filter((vertex) => !exact.includes(vertex))) {
      const degrees = left.map(degree);
      exact.push(left[degrees.indexOf(Math.min(...degrees))]);
    }
    expect(entriesBelow(size, edges)).toBeLessThanOrEqual(
      1.15 * entriesBelow(size, edges, Int32Array.from(exact)),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test('a tree has no fill', () => {
  const edges = range(199).map((k) => [k + 1, Math.floor(k / 3)]);
  expect(entriesBelow(200, shuffled(200, edges))).toBe(199);
});

test('a grid has under half the fill of its band', () => {
  const edges = gridEdges(30, 30);
  expect(entriesBelow(900, shuffled(900, edges))).toBeLessThan((900 * 30) / 2);
});

test('unknowns that share a node stay together', () => {
  const nodeEdges = [...gridEdges(6, 6), ...range(36).map((node) => [node, node])];
  const edges = nodeEdges.flatMap(([a, b]) =>
    range(9).map((k) => [3 * a + (k % 3), 3 * b + Math.floor(k / 3)]),
  );
  const nodes = [...orderOf(108, edges)].map((vertex) => Math.floor(vertex / 3));
  expect(entriesBelow(108, edges)).toBeLessThan(9 * 1.1 * entriesBelow(36, nodeEdges) + 108);
  expect(nodes.slice(0, 3)).toEqual([nodes[0], nodes[0], nodes[0]]);
});

test('dense rows go last, the densest at the end', () => {
  const edges = range(1000).flatMap((vertex) => [[7, vertex], ...(vertex % 2 ? [[vertex, 500]] : [])]);
  expect([...orderOf(1000, edges).slice(-2)]).toEqual([500, 7]);
});
