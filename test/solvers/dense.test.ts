import { createSolver, Matrix, solve, solveSync, Vector } from '../../src';
import { failure } from '../support/numbers';
import { tridiagonal, uploadMatrix } from '../support/sparse';

const near = (values) => values.map((value) => expect.closeTo(value, 7));
const read = (x) => [...x.readSync()];

describe('a dense A', () => {
  test.each([
    [
      'cholesky',
      [
        [2, 1],
        [1, 2],
      ],
      [4, 5],
    ],
    [
      'lu',
      [
        [1, 2],
        [2, 1],
      ],
      [5, 4],
    ],
    [
      'lu',
      [
        [1e-20, 1],
        [1, 1],
      ],
      [2, 3],
    ],
  ])('is factorized by %s', async (preconditioner, rows, b) => {
    const result = await solve(Matrix.from(rows), b);
    expect(result).toMatchObject({ method: 'direct', preconditioner, iterations: 1 });
    expect(read(result.x)).toEqual(near([1, 2]));
  });

  test.each(['cg', 'minres', 'gmres'])('is iterated on by %s on request', async (method) => {
    const result = await solve(
      Matrix.from([
        [2, 1],
        [1, 3],
      ]),
      [4, 7],
      { method },
    );
    expect(result).toMatchObject({ method, preconditioner: 'jacobi' });
    expect(read(result.x)).toEqual(near([1, 2]));
  });

  test('is seen as it was at the call, and factorized again only after a write', async () => {
    const A = Matrix.from([
      [2, 1],
      [0, 1],
    ]);
    using solver = createSolver(A);
    const launches = async (expected) => {
      const before = A.context.stats.launches;
      expect(read((await solver.solve([4, 2])).x)).toEqual(near(expected));
      return A.context.stats.launches - before;
    };
    const first = launches([1, 2]);
    A.set(0, 0, 1);
    await first;
    expect(await launches([2, 2])).toBeGreaterThan(await launches([2, 2]));
  });

  test('that is singular is an error', async () => {
    await expect(
      solve(
        Matrix.from([
          [1, 0],
          [0, 0],
        ]),
        [1, 1],
      ),
    ).rejects.toEqual(failure('ConvergenceError', /singular/));
  });
});

describe('a matrix b', () => {
  const A = () => uploadMatrix('float64', tridiagonal(3));
  const sides = [
    [4, 0, 1],
    [0, 0, 0],
    [0, 0, 1],
  ];
  const solutions = near([3, 0, 1, 2, 0, 1, 1, 0, 1]);

  test.each(['auto', 'direct'])('gets a solution in each column (%s)', (method) => {
    const result = solveSync(A(), Matrix.from(sides), { method });
    expect([result.x.shape, read(result.x)]).toEqual([[3, 3], solutions]);
    expect(result.columns.map(({ iterations }) => iterations)).toEqual(
      method === 'auto' ? [3, 0, 2] : [1, 0, 1],
    );
    expect(result.iterations).toBe(result.columns[0].iterations);
  });

  test('takes host rows, x0 and out, and reports progress by column', async () => {
    const [out, onProgress] = [Matrix.zeros(3, 3), jest.fn()];
    const result = await solve(A(), sides, { x0: Matrix.ones(3, 3), out, onProgress });
    expect(result.x).toBe(out);
    expect(read(out)).toEqual(solutions);
    expect(new Set(onProgress.mock.calls.map(([{ column }]) => column))).toEqual(new Set([0]));
  });

  test('fails by its worst column, and keeps the others', async () => {
    const error = await solve(A(), sides, { maxIterations: 2 }).catch((thrown) => thrown);
    expect(error).toEqual(failure('ConvergenceError', /column 0/));
    expect(error.result.columns.map(({ converged }) => converged)).toEqual([false, true, true]);
    expect(read(error.result.x.column(2))).toEqual(near([1, 1, 1]));
  });

  test('may be empty, but must fit', async () => {
    expect(await solve(A(), Matrix.zeros(3, 0))).toMatchObject({ converged: true, x: { shape: [3, 0] } });
    await expect(solve(A(), Matrix.zeros(2, 2))).rejects.toEqual(failure('ShapeError', /3 rows/));
    await expect(solve(A(), sides, { x0: Vector.zeros(3) })).rejects.toEqual(
      failure('ShapeError', /3 columns/),
    );
    await expect(solve(A(), Matrix.zeros(3, 1, { dtype: 'float32' }))).rejects.toEqual(failure('DTypeError'));
  });
});
