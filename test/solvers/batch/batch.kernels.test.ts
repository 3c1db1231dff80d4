import { solveBatchSync } from '../../../src';
import * as launch from '../../../src/solvers/batch/launch';
import { real, sized } from '../../support/device';
import { mapEntries, onDevice } from '../../support/matrices';
import { expectSolutions, patterns, positionsOf, range, shifted, sidesFor, sparseBatch } from './systems';
import { sparseSystem, stacked, withDiagonal } from './systems';

/** Each kernel's method, and how many systems it left. A fault in one must not hide behind the next. */
function stagesOf(call) {
  const [stages, original] = [[], launch.runKernel];
  const spy = jest.spyOn(launch, 'runKernel').mockImplementation(function* (batch, stage) {
    yield* original(batch, stage);
    stages.push([stage.method, batch.unsolved.length]);
  });
  call();
  spy.mockRestore();
  return stages;
}

test.each([
  [real, 7, sized(37, 6)],
  ['complex64', 3, sized(37, 10)],
  [real, 11, sized(37, 3)],
  [real, 50, sized(3, 1)],
])('%s systems of order %i are solved, and a singular one is found', (dtype, order, count) => {
  const systems = range(count).map((system) => shifted(dtype, order, system + 1));
  const failed = order < 50 ? [2] : [];
  for (const k of failed)
    systems[k] = mapEntries(systems[k], (value, i, j) => (i === 1 ? systems[k].values[j] : value));
  const { solutions, sides } = sidesFor(dtype, systems, 2);
  const [A, B] = [systems, sides].map((matrices) => onDevice(dtype, stacked(matrices)));
  const stages = stagesOf(() =>
    expectSolutions(solveBatchSync(A, B, { count, onFailure: 'return' }), solutions, failed),
  );
  expect(stages).toEqual([['denseLU', 0]]);
});

test('sparse systems are solved without row swaps where they can be, and else within a band', () => {
  const [order, positions] = [12, positionsOf(12, patterns.grid(3))];
  const hollow = (value, i, j) =>
    i === j ? [0, 0] : Math.abs(i - j) === 3 && Math.min(i, j) % 6 < 3 ? [5, 0] : value;
  const systems = range(sized(19, 5)).map((k) =>
    sparseSystem(real, order, positions, k + 1, k % 3 === 1 ? hollow : withDiagonal(5)),
  );
  const { S, B, values, solutions } = sparseBatch(real, positions, systems);
  const stages = stagesOf(() => expectSolutions(solveBatchSync(S, B, { values }), solutions));
  expect(stages).toEqual([
    ['sparseLU', sized(6, 2)],
    ['bandLU', 0],
  ]);
});

test('sparse systems whose factors would fill in are solved by iteration', () => {
  const order = 300;
  const positions = positionsOf(order, patterns.scattered(order, 5));
  // The first has one row that is not dominant, so it must also pass the test for singularity.
  const entry = (k) => (value, i, j) =>
    i === j ? [sized(12, 1000), 0] : k + i === 0 ? [sized(4, 300), 0] : value;
  const systems = range(sized(3, 1)).map((k) => sparseSystem(real, order, positions, k + 1, entry(k)));
  const { S, B, values, solutions } = sparseBatch(real, positions, systems);
  const stages = stagesOf(() => expectSolutions(solveBatchSync(S, B, { values }), solutions));
  expect(stages).toEqual([['bicgstab', 0]]);
});
