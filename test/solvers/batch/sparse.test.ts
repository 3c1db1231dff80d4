import {
  createContext,
  releaseContext,
  gallery,
  Matrix,
  solveBatch,
  solveBatchSync,
  SparseMatrix,
  Vector,
} from '../../../src';
import { SPARSE_LIMITS } from '../../../src/solvers/batch/sparse';
import { at, mapEntries, onDevice, onHost } from '../../support/matrices';
import { failure, floatDTypes, plus, randomSource } from '../../support/numbers';
import {
  backwardError,
  expectSolutions,
  patterns,
  positionsOf,
  range,
  sparseBatch,
  sparseSystem,
} from './systems';
import { withDiagonal } from './systems';

const grid = positionsOf(48, patterns.grid(6));

/** For systems whose condition is not known. */
function expectSmallResiduals(dtype, positions, systems) {
  const { S, B, values, sides } = sparseBatch(dtype, positions, systems);
  const [order, { x, failed }] = [systems[0].rows, solveBatchSync(S, B, { values })];
  expect([x.shape, failed]).toEqual([B.shape, []]);
  const found = onHost(x).values;
  const errors = systems.map((A, k) =>
    backwardError(dtype, A, found.slice(k * order, (k + 1) * order), sides[k].values),
  );
  expect(Math.max(...errors)).toBeLessThan(30);
}

/** Changes the diagonal so that each row sums to `sum`. */
const withRowSums = (A, sum) =>
  mapEntries(A, (value, i, j) => {
    if (i !== j) return value;
    return range(A.columns).reduce(
      (rest, k) =>
        k === i
          ? rest
          : plus(
              rest,
              at(A, i, k).map((part) => -part),
            ),
      [sum, 0],
    );
  });

test.each(floatDTypes)('nonsymmetric and indefinite %s systems on a grid are solved', (dtype) => {
  const entries = [withDiagonal(6), withDiagonal(0.5), withDiagonal(0), undefined];
  expectSmallResiduals(
    dtype,
    grid,
    range(21).map((k) => sparseSystem(dtype, 48, grid, k + 1, entries[k % 4])),
  );
});

test('ill-conditioned and badly scaled systems are solved, and singular ones are not', () => {
  const laplacian = (k, sum) =>
    withRowSums(
      sparseSystem('float64', 48, grid, k, ([re]) => [-1 - re / 2, 0]),
      sum,
    );
  const next = randomSource(3);
  const [rows, columns] = [0, 1].map(() => range(48).map(() => 10 ** (40 * next())));
  const scaled = mapEntries(laplacian(3, 1), ([re], i, j) => [(re * rows[i]) / columns[j], 0]);
  expectSmallResiduals('float64', grid, [laplacian(1, 1e-12), laplacian(2, -1e-9), scaled]);

  const systems = range(12).map((k) => laplacian(k + 1, k % 2));
  const { S, B, values, solutions } = sparseBatch('float64', grid, systems);
  values.set(3, 7, NaN);
  B.set(5, 0, Infinity);
  expectSolutions(
    solveBatchSync(S, B, { values, onFailure: 'return' }),
    solutions,
    [0, 2, 3, 4, 5, 6, 8, 10],
  );
  expect(() => solveBatchSync(S, B, { values })).toThrow(
    failure('ConvergenceError', /6 singular .*\(at 0, 2, 4, 6, 8, …\)/),
  );
});

test.each(['float64', 'complex64'])(
  'where %s systems are iterated on, hard ones are solved too, and a singular one is found',
  (dtype) => {
    const positions = positionsOf(300, patterns.scattered(300, 5));
    const system = (k, entry) => sparseSystem(dtype, 300, positions, k, entry);
    expectSmallResiduals(
      dtype,
      positions,
      [9, 3, 1].map((size) => system(size, withDiagonal(size))),
    );
    const systems = [0, 5].map((sum) =>
      withRowSums(
        system(4, () => [-1, 0]),
        sum,
      ),
    );
    const { S, B, values, solutions } = sparseBatch(dtype, positions, systems);
    expectSolutions(solveBatchSync(S, B, { values, onFailure: 'return' }), solutions, [0]);
  },
);

test('a pattern with a full row and column and no diagonal is solved', () => {
  const order = 120;
  const positions = positionsOf(order, (i, j) => j === (i + 1) % order || (i !== j && i * j === 0));
  const entry = (value, i, j) => (j === (i + 1) % order ? [20, 0] : value);
  expectSmallResiduals(
    'float64',
    positions,
    range(10).map((k) => sparseSystem('float64', order, positions, k + 1, entry)),
  );
});

test('a pattern with an empty row fails for all systems', () => {
  const S = SparseMatrix.fromDense([
    [1, 1],
    [0, 0],
  ]);
  expect(
    solveBatchSync(S, [1, 0], {
      values: [
        [1, 2],
        [3, 4],
      ],
      onFailure: 'return',
    }).failed,
  ).toEqual([0, 1]);
});

test('values follow the order that the matrix was made in, and repeated entries add up', async () => {
  const S = SparseMatrix.fromCOO({
    shape: [2, 2],
    rows: [1, 0, 0, 1],
    columns: [1, 1, 0, 1],
    values: [1, 1, 1, 1],
  });
  const values = [
    [1, 4, 2, 3],
    [5, 0, 1, -3],
  ];
  expect([
    ...(
      await solveBatch(
        S,
        [
          [8, 4],
          [3, 8],
        ],
        { values },
      )
    ).x.readSync(),
  ]).toEqual([2, 1, 3, 4]);
  expect([...(await solveBatch(S, [8, 4], { values: values.flat() })).x.readSync()]).toEqual([2, 1, 8, 2]);
  expect([...(await solveBatch(S.T, [4, 12], { values: [2, 4, 4] })).x.readSync()]).toEqual([2, 1]);
});

test.each(['column', 'adjoint', 'scattered'])(
  'the operands may be %s views, and may change during an async call',
  async (layout) => {
    const systems = range(9).map((k) => sparseSystem('complex128', 48, grid, k + 1, withDiagonal(8)));
    const { S, B, values, solutions } = sparseBatch('complex128', grid, systems);
    const views = [B, values].map((matrix) => onDevice('complex128', onHost(matrix), layout));
    const pending = solveBatch(S, views[0], { values: views[1] });
    for (const view of views) view.assign(0);
    S.dispose();
    expectSolutions(await pending, solutions);
  },
);

test('systems beyond the limit are solved one after another, and nothing is left behind', () => {
  const order = SPARSE_LIMITS.order + 1;
  const context = createContext();
  {
    using S = gallery.poisson([order], { context });
    const stencil = S.toCSRSync().values;
    const values = [3, 0, 4].map((diagonal) => stencil.map((value) => (value > 0 ? diagonal : -1)));
    const b = range(order).map((i) => (i % (order - 1) === 0 ? 2 : 1));
    using result = solveBatchSync(S, [b, b, b.map((value) => value + 1)], { values, onFailure: 'return' });
    const x = result.x.readSync();
    expect(result.failed).toEqual([1]);
    expect(
      [0, 1, 2].map((k) =>
        x.subarray(k * order, (k + 1) * order).every((value) => Math.abs(value - 1) < 1e-13),
      ),
    ).toEqual([true, false, true]);
  }
  expect(context.stats.bytesInUse).toBe(0);
  releaseContext(context.id);
});

test('an empty batch gives an empty solution', () => {
  expect(solveBatchSync(gallery.poisson([4]), [], { values: [] }).x.shape).toEqual([0, 4]);
});

test.each([
  [(S) => solveBatchSync(S, [1, 1, 1]), 'ArgumentError', /needs \{ values \}/],
  [
    (S) => solveBatchSync(S, [1, 1, 1], { values: Matrix.ones(2, 6) }),
    'ShapeError',
    /values has 6 columns. Give it 7/,
  ],
  [(S) => solveBatchSync(S, Vector.ones(4), { values: Matrix.ones(2, 7) }), 'ShapeError', /B has 4 elements/],
  [
    (S) => solveBatchSync(S, Matrix.ones(3, 3), { values: Matrix.ones(2, 7) }),
    'ShapeError',
    /a row for each system/,
  ],
  [
    (S) => solveBatchSync(S, [1, 1, 1], { values: Matrix.ones(1, 7, { dtype: 'float32' }) }),
    'DTypeError',
    /mix/,
  ],
  [() => solveBatchSync(SparseMatrix.fromDense([[1, 2]]), [1], { values: [1, 2] }), 'ShapeError', /square/],
])('unfit operands are refused: %#', (call, name, message) =>
  expect(() => call(gallery.poisson([3]))).toThrow(failure(name, message)),
);
