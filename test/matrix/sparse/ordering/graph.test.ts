import { ShapeError } from '../../../../src/errors';
import { graphOf, subgraph } from '../../../../src/matrix/sparse/ordering/graph';
import { runSync } from '../../../../src/task';
import { graphFrom, patternOf, range, sorted } from './graphs';

const lists = ({ size, pointers, neighbors }) =>
  range(size).map((vertex) => [...neighbors.subarray(pointers[vertex], pointers[vertex + 1])]);

// prettier-ignore
const edges = [[0, 0], [0, 1], [1, 0], [3, 1], [0, 3]];

test('the graph is symmetric, with no loops or repeats', () => {
  expect(lists(graphFrom(4, edges)).map(sorted)).toEqual([[1, 3], [0, 3], [], [0, 1]]);
});

test('a subgraph is renumbered and sorted', () => {
  expect(lists(runSync(subgraph(graphFrom(4, edges), Int32Array.of(3, 2, 0))))).toEqual([[2], [], [0]]);
});

test('a rectangular pattern is refused', () => {
  expect(() => runSync(graphOf({ ...patternOf(2, []), shape: [2, 3] }))).toThrow(ShapeError);
});
