import fc from 'fast-check';
import {
  cuthillMcKee,
  gibbsPooleStockmeyer,
  reverseCuthillMcKee,
} from '../../../../src/matrix/sparse/ordering/bandwidth';
import { runSync } from '../../../../src/task';
import { anyEdges, graphFrom, gridEdges, range, shuffled, sorted } from './graphs';

function measure(method, size, edges) {
  const order = runSync<Int32Array>(method(graphFrom(size, edges)));
  expect(sorted(order)).toEqual(range(size));
  const reach = range(size).fill(0);
  for (const edge of edges) {
    const [first, last] = sorted(edge.map((vertex) => order.indexOf(vertex)));
    reach[last] = Math.max(reach[last], last - first);
  }
  return { bandwidth: Math.max(0, ...reach), profile: reach.reduce((a, b) => a + b, 0) };
}

describe.each([cuthillMcKee, reverseCuthillMcKee, gibbsPooleStockmeyer])('%p', (method) => {
  test.each([0, 1, 5])('orders %i vertices without edges', (size) => {
    expect(measure(method, size, []).bandwidth).toBe(0);
  });

  test('keeps each component of any pattern together', () => {
    const property = fc.property(anyEdges, ({ size, edges }) => {
      let components = range(size);
      for (const [a, b] of edges) components = components.map((c, _, old) => (c === old[a] ? old[b] : c));
      const order = [...runSync(method(graphFrom(size, edges)))];
      expect(sorted(order)).toEqual(range(size));
      const runs = order.filter((vertex, k) => components[vertex] !== components[order[k - 1]]);
      expect(runs).toHaveLength(new Set(components).size);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test('straightens shuffled paths', () => {
    const paths = gridEdges(100, 1).filter(([vertex]) => vertex % 30 !== 0);
    expect(measure(method, 100, shuffled(100, paths)).bandwidth).toBe(1);
  });

  test('finds the short side of a shuffled grid', () => {
    expect(measure(method, 280, shuffled(280, gridEdges(40, 7))).bandwidth).toBeLessThanOrEqual(8);
  });
});

test('reversal keeps the bandwidth and never enlarges the profile', () => {
  const property = fc.property(anyEdges, ({ size, edges }) => {
    const forward = measure(cuthillMcKee, size, edges);
    const reverse = measure(reverseCuthillMcKee, size, edges);
    expect(reverse.bandwidth).toBe(forward.bandwidth);
    expect(reverse.profile).toBeLessThanOrEqual(forward.profile);
  });
  fc.assert(property, { seed: 2 });
});

test('Gibbs-Poole-Stockmeyer spreads side branches over the levels that both ends offer', () => {
  const leaves = range(12).map((k) => [10, 21 + k]);
  const edges = shuffled(33, [...gridEdges(21, 1), ...leaves]);
  expect(measure(cuthillMcKee, 33, edges).bandwidth).toBeGreaterThanOrEqual(12);
  expect(measure(gibbsPooleStockmeyer, 33, edges).bandwidth).toBe(7);
});
