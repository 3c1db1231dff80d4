import {
  cholesky,
  createContext,
  currentContext,
  lu,
  Matrix,
  qr,
  releaseContext,
  solve,
  solveSync,
  SparseMatrix,
  Vector,
} from '../../src';
import { failure } from '../support/numbers';

const definite = [
  [2, -1, 0],
  [-1, 2, -1],
  [0, -1, 2],
];
const near = (values) => values.map((value) => expect.closeTo(value, 3));
const read = ({ x }) => [...x.readSync()];

describe.each([1e25, 1e-25])('single precision, with entries near %p', (scale) => {
  const scaled = (values) => values.map((value) => value * scale);
  const sparse = (rows) => SparseMatrix.fromDense(rows.map(scaled), { dtype: 'float32' });

  test.each(['bicgstab', 'minres', 'lsqr'])('%s needs no preconditioner', async (method) => {
    const result = await solve(sparse(definite), scaled([0, 0, 4]), { method, preconditioner: 'none' });
    expect(read(result)).toEqual(near([1, 2, 3]));
    expect(result.preconditioner).toBe('none');
  });

  test.each(['auto', 'direct'])('%s finds the best fit', async (method) => {
    const line = [0, 1, 2].map((t) => [1, t]);
    expect(read(await solve(sparse(line), scaled([6, 0, 0]), { method }))).toEqual(near([5, -3]));
  });
});

test.each([lu, cholesky, qr])('%p may be disposed of while it preconditions a solve', async (factor) => {
  const before = currentContext().stats.bytesInUse;
  const A = Matrix.from(definite);
  const preconditioner = factor(A);
  const pending = solve(A, [0, 0, 4], { preconditioner });
  preconditioner.dispose();
  expect(() => preconditioner.solve([0, 0, 4])).toThrow(failure('DisposedError', /disposed/));
  const result = await pending;
  expect(read(result)).toEqual(near([1, 2, 3]));
  for (const resource of [A, result]) resource.dispose();
  expect(currentContext().stats.bytesInUse).toBeLessThanOrEqual(before);
});

test("'chebyshev' takes a dense matrix", async () => {
  const result = await solve(Matrix.from(definite), [0, 0, 4], { preconditioner: 'chebyshev' });
  expect(read(result)).toEqual(near([1, 2, 3]));
});

test('an apply that returns its product is refused', async () => {
  const A = Matrix.from(definite);
  const operator = { shape: A.shape, dtype: A.dtype, apply: (x) => A.matvec(x) };
  await expect(solve(operator, [0, 0, 4])).rejects.toEqual(failure('ArgumentError', /overwrite y/));
});

test.each([solve, solveSync])(
  "an operator's own vectors land in the operands' context (%#)",
  async (call) => {
    const { id } = createContext();
    const apply = (x, y) => y.assign(x.mul(Vector.full(2, 4)));
    const result = await call({ shape: [2, 2], dtype: 'float64', apply }, Vector.full(2, 8, { context: id }));
    expect(read(result)).toEqual(near([2, 2]));
    releaseContext(id);
  },
);
