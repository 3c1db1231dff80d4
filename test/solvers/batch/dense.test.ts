import fc from 'fast-check';
import { createContext, Matrix, solveBatch, solveBatchSync, Vector } from '../../../src';
import { MAX_DENSE_ORDER } from '../../../src/solvers/batch/dense';
import { scratchContexts } from '../../context/support';
import {
  anyLayout,
  anySeed,
  at,
  identityOf,
  mapEntries,
  onDevice,
  onHost,
  productOf,
  randomMatrix,
  tabulate,
} from '../../support/matrices';
import { expectClose, failure, flat, floatDTypes, randomSource } from '../../support/numbers';
import { backwardError, expectSolutions, range, shifted, sidesFor, stacked } from './systems';

const newContext = scratchContexts();

const solveAll = (dtype, systems, sides) =>
  solveBatchSync(onDevice(dtype, stacked(systems)), onDevice(dtype, stacked(sides)), { onFailure: 'return' });

const rowsOf = ({ rows, columns, values }) =>
  range(rows).map((i) => values.slice(i * columns, (i + 1) * columns).map(([re]) => re));

test.each(floatDTypes)('%s systems of any order, count and layout are solved', (dtype) => {
  const sizes = [
    fc.integer({ min: 1, max: 20 }),
    fc.integer({ min: 1, max: 35 }),
    fc.integer({ min: 1, max: 3 }),
  ];
  fc.assert(
    fc.property(...sizes, anyLayout, anyLayout, anySeed, (order, count, columns, left, right, seed) => {
      const systems = range(count).map((system) => shifted(dtype, order, seed + system));
      const { solutions, sides } = sidesFor(dtype, systems, columns);
      const [A, B] = [onDevice(dtype, stacked(systems), left), onDevice(dtype, stacked(sides), right)];
      expectSolutions(solveBatchSync(A, B, { count }), solutions);
    }),
    { numRuns: 12 },
  );
});

test('host data, vectors and shared operands are taken, and x has the form of B', async () => {
  const systems = range(5).map((system) => shifted('float64', 3, system + 1));
  const { solutions, sides } = sidesFor('float64', systems);
  const [a, b] = [systems, sides].map((matrices) => flat('float64', stacked(matrices).values));
  const fromRows = await solveBatch(rowsOf(stacked(systems)), rowsOf(stacked(sides)));
  const fromFlat = await solveBatch(Float64Array.from(a), b, { count: 5 });
  const reversed = Vector.from(b.toReversed()).slice(undefined, undefined, -1);
  const fromVectors = await solveBatch(Vector.from(a), reversed, { count: 5 });
  for (const result of [fromRows, fromFlat, fromVectors]) expectSolutions(result, solutions);
  expect([fromRows.x.shape, fromFlat.x.shape, fromVectors.x.shape]).toEqual([[15, 1], [15], [15]]);
  expect(solveBatchSync(Float32Array.from(a), b, { count: 5 }).x.dtype).toBe('float32');

  const shared = sidesFor('float64', Array(5).fill(systems[1]));
  expectSolutions(
    await solveBatch(rowsOf(systems[1]), rowsOf(stacked(shared.sides)), { count: 5 }),
    shared.solutions,
  );
  const inverses = onHost((await solveBatch(a, Matrix.identity(3), { count: 5 })).x).values;
  systems.forEach((A, k) =>
    expectClose(
      productOf(A, { ...A, values: inverses.slice(9 * k, 9 * k + 9) }).values,
      identityOf(3).values,
      1e-15,
    ),
  );
});

test('empty batches give empty solutions', () => {
  const shapeOf = (A, B, count) => solveBatchSync(Matrix.ones(...A), Matrix.ones(...B), { count }).x.shape;
  expect([shapeOf([0, 4], [0, 2], 0), shapeOf([0, 0], [0, 1], 7), shapeOf([3, 1], [3, 0], 3)]).toEqual([
    [0, 2],
    [0, 1],
    [3, 0],
  ]);
});

test.each(floatDTypes)(
  '%s systems of deficient rank fail, even with b in the range, and spare their neighbours',
  (dtype) => {
    for (const order of [2, 3, 6, 17]) {
      const count = order > 6 ? 40 : 400;
      const deficient = (k) =>
        productOf(randomMatrix(dtype, order, order - 1, k), randomMatrix(dtype, order - 1, order, k + count));
      const systems = range(count).map((k) => (k % 4 === 0 ? shifted(dtype, order, k + 1) : deficient(k)));
      const { solutions, sides } = sidesFor(dtype, systems);
      const result = solveAll(dtype, systems, sides);
      expectSolutions(
        result,
        solutions,
        range(count).filter((k) => k % 4 > 0),
      );
      expect(onHost(solveAll(dtype, [systems[0]], [sides[0]]).x).values).toEqual(
        onHost(result.x).values.slice(0, order),
      );
    }
  },
);

test.each([
  ['float64', 60, 60],
  ['float64', 0, 250],
  ['float64', 250, 0],
  ['float32', 8, 8],
  ['complex64', 0, 30],
  ['complex128', 200, 0],
])(
  '%s systems with rows scaled by up to 1e±%i and columns by 1e±%i are solved to full accuracy',
  (dtype, down, across) => {
    const [order, next] = [9, randomSource(down + 1)];
    const shapes = [() => true, (i, j) => Math.abs(i - j) <= 1, (i, j) => j >= i];
    const plain = range(60).map((k) =>
      mapEntries(shifted(dtype, order, order * (k + 1)), (value, i, j) =>
        shapes[k % 3](i, j) ? value : [0, 0],
      ),
    );
    const { solutions, sides } = sidesFor(dtype, plain);
    const draw = (most) => plain.map(() => range(order).map(() => 10 ** (most * (2 * next() - 1))));
    const [rows, columns] = [draw(down), draw(across)];
    const systems = plain.map((A, k) =>
      mapEntries(A, (value, i, j) => value.map((part) => part * rows[k][i] * columns[k][j])),
    );
    const scaledSides = sides.map((b, k) =>
      mapEntries(b, (value, i) => value.map((part) => part * rows[k][i])),
    );
    const { x, failed } = solveAll(dtype, systems, scaledSides);
    const unscaled = mapEntries(onHost(x), (value, i) => value.map((part) => part * columns.flat()[i]));
    expectSolutions({ x: onDevice(dtype, unscaled), failed }, solutions);
  },
);

test('Hilbert matrices are solved until no digit would be correct', () => {
  const failures = [10, 11, 13, 20].map((order) => {
    const A = tabulate(order, order, (i, j) => [1 / (i + j + 1), 0]);
    const [b] = sidesFor('float64', [A]).sides;
    const { x, failed } = solveAll('float64', [A], [b]);
    if (failed.length === 0) expect(backwardError('float64', A, onHost(x).values, b.values)).toBeLessThan(12);
    return failed.length;
  });
  expect(failures).toEqual([0, 0, 1, 1]);
});

test("Wilkinson's matrix, whose pivots double in each step, is solved", () => {
  const A = tabulate(100, 100, (i, j) => [i === j || j === 99 ? 1 : -Number(i > j), 0]);
  const { solutions, sides } = sidesFor('float64', [A]);
  expectSolutions(solveAll('float64', [A], sides), solutions, [], 1000);
});

test.each([4, MAX_DENSE_ORDER + 1])(
  'at order %i, the error names each cause and holds the other solutions',
  async (order) => {
    const systems = range(5).map((k) => shifted('float64', order, k + 1));
    systems[1] = mapEntries(systems[1], (value, i, j) => (j === 2 ? at(systems[1], i, 0) : value));
    const { solutions, sides } = sidesFor('float64', systems, 2);
    systems[2].values[5] = [Infinity, 0];
    sides[4].values[3] = [NaN, 0];
    const [A, B] = [systems, sides].map((matrices) => onDevice('float64', stacked(matrices)));
    const error = await solveBatch(A, B, { count: 5 }).catch((error) => error);
    expect(error).toEqual(
      failure('ConvergenceError', /3 of 5 .* 1 singular .*\(at 1\).* 2 with a NaN .*\(at 2, 4\).*onFailure/),
    );
    expectSolutions(error.result, solutions, [1, 2, 4]);
  },
);

test('a solution that overflows is a failure, whatever the build options', () => {
  const { id } = createContext({ buildOptions: '-cl-fast-relaxed-math' });
  const A = Matrix.from([[1e-200], [NaN], [2], [0]], { context: id });
  const { x, failed } = solveBatchSync(A, [1e200, 1, 1, 1], { onFailure: 'return' });
  expect([failed, x.getSync(2)]).toEqual([[0, 1, 3], 0.5]);
});

test.each([3, MAX_DENSE_ORDER + 1])(
  'at order %i, an async call sees its operands as they were, and frees all it took',
  async (order) => {
    const systems = range(2).map((k) => shifted('float64', order, k + 1));
    const { solutions, sides } = sidesFor('float64', systems);
    const context = newContext();
    const [A, B] = [systems, sides].map((matrices) => Matrix.from(rowsOf(stacked(matrices)), { context }));
    const pending = solveBatch(A, B);
    A.assign(0).dispose();
    B.dispose();
    const result = await pending;
    expectSolutions(result, solutions);
    result.dispose();
    expect(context.stats.bytesInUse).toBe(0);
  },
);

test('an abort ends the call with its reason', async () => {
  const [context, controller] = [newContext(), new AbortController()];
  const [A, B] = [Matrix.random(600, 6, { context }), Matrix.ones(600, 1, { context })];
  const before = context.stats.bytesInUse;
  const pending = solveBatch(A, B, { signal: controller.signal });
  controller.abort(new Error('enough'));
  await expect(pending).rejects.toThrow('enough');
  expect(() => solveBatchSync(A, B, { signal: controller.signal })).toThrow('enough');
  expect(context.stats.bytesInUse).toBe(before);
});

test.each([
  [() => solveBatchSync(Matrix.ones(7, 3), Vector.ones(7)), 'ShapeError', /square matrices/],
  [
    () => solveBatchSync(Matrix.ones(6, 3), Vector.ones(6), { count: 4 }),
    'ShapeError',
    /A has 6 rows. Give it 12/,
  ],
  [() => solveBatchSync(Matrix.ones(6, 3), Matrix.ones(2, 3), { count: 2 }), 'ShapeError', /B has 2 rows/],
  [() => solveBatchSync([1, 2, 3, 4], [1, 2]), 'ShapeError', /Pass \{ count \}/],
  [() => solveBatchSync([1, 2, 3, 4], [1, 2], { count: 2 }), 'ShapeError', /not 2 square/],
  [() => solveBatchSync([[1]], [1], { count: 0.5 }), 'ArgumentError', /count/],
  [() => solveBatchSync([[1]], [1], { values: [1] }), 'ArgumentError', /Unknown option 'values'/],
  [() => solveBatchSync([[1]], [1], { onFailure: 'ignore' }), 'ArgumentError', /onFailure/],
  [() => solveBatchSync('A', [1]), 'ArgumentError', /A must be/],
  [() => solveBatchSync(Int32Array.of(1), [1], { count: 1 }), 'DTypeError', /floating/],
  [() => solveBatchSync(Matrix.ones(1, 1), Vector.ones(1, { dtype: 'float32' })), 'DTypeError', /mix/],
  [
    () => solveBatchSync(Matrix.ones(1, 1), Vector.ones(1, { context: createContext().id })),
    'ContextMismatchError',
    /./,
  ],
])('unfit operands are refused: %#', (call, name, message) => expect(call).toThrow(failure(name, message)));
