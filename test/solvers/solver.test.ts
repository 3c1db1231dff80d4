import {
  createContext,
  createSolver,
  expr,
  gallery,
  releaseContext,
  solve,
  solveSync,
  SparseMatrix,
  Vector,
} from '../../src';
import * as host from '../support/numbers';
import { failure } from '../support/numbers';
import {
  banded,
  download,
  fromRows,
  multiply,
  relativeResidual,
  tridiagonal,
  uploadMatrix,
} from '../support/sparse';

const matrixOf = (rows) => uploadMatrix('float64', fromRows(rows));
const laplacian = (n) => uploadMatrix('float64', tridiagonal(n));
const unit = (n, value = 1) => [value, ...Array(n - 1).fill(0)];
const reals = (values) => values.map((value) => [value, 0]);
const expectValues = (x, values, bound = 1e-7) => host.expectClose(download(x), reals(values), bound);
const rejection = (promise) =>
  promise.then(
    () => expect('a rejection').toBe('thrown'),
    (error) => error,
  );

describe.each(['cg', 'minres', 'bicgstab', 'gmres', 'fgmres'])('%s', (method) => {
  const plain = { method, preconditioner: 'none' };

  test('a preconditioner cannot fake convergence', async () => {
    const preconditioner = matrixOf([
      [1, 0],
      [0, 1e-12],
    ]);
    const result = await solve(
      matrixOf([
        [1, 0],
        [0, 2],
      ]),
      [1, 2],
      { method, preconditioner, onFailure: 'return' },
    );
    expect(result).toMatchObject({ converged: true, preconditioner: 'custom' });
    expectValues(result.x, [1, 1]);
  });

  test('stops exactly at the iteration limit', async () => {
    const error = await rejection(solve(laplacian(50), unit(50), { ...plain, restart: 4, maxIterations: 7 }));
    expect(error).toEqual(failure('ConvergenceError', /maxIterations/));
    expect(error.result).toMatchObject({ converged: false, reason: 'maxIterations', iterations: 7 });
    expect(error.result.residual).toBeCloseTo(
      relativeResidual(tridiagonal(50), download(error.result.x), reals(unit(50))),
      12,
    );
  });

  test('has nothing to do for b = 0, an exact x0 or an empty system', async () => {
    const A = matrixOf([
      [2, 1],
      [1, 2],
    ]);
    for (const [b, x0, x] of [
      [[0, 0], undefined, [0, 0]],
      [
        [0, 0],
        [1, 1],
        [0, 0],
      ],
      [
        [3, 3],
        [1, 1],
        [1, 1],
      ],
    ]) {
      const result = await solve(A, b, { method, x0 });
      expect(result).toMatchObject({ converged: true, iterations: 0, residual: 0 });
      expect([...result.x.readSync()]).toEqual(x);
    }
    expect(
      (await solve(uploadMatrix('float64', { shape: [0, 0], entries: [] }), [], { method })).x.length,
    ).toBe(0);
  });

  test('a lucky breakdown is a success', async () => {
    const result = await solve(
      matrixOf([
        [4, 0, 0],
        [0, 4, 0],
        [0, 0, 4],
      ]),
      [4, 8, 12],
      plain,
    );
    expect(result.iterations).toBe(1);
    expectValues(result.x, [1, 2, 3], 1e-14);
  });

  test('a singular system is an error with a finite iterate', async () => {
    const { result } = await rejection(
      solve(
        matrixOf([
          [1, 0],
          [0, 0],
        ]),
        [1, 1],
        { method },
      ),
    );
    expect(['breakdown', 'stagnation']).toContain(result.reason);
    expect([...result.x.readSync(), result.residual].every(Number.isFinite)).toBe(true);
  });

  test.each([1, 3.7])('a penalty row does not hide the others (x₀ = %d)', async (edge) => {
    const matrix = tridiagonal(100);
    matrix.entries[0][2] = [1e30, 0];
    const { x } = await solve(uploadMatrix('float64', matrix), unit(100, edge * 1e30), {
      method,
      maxIterations: 5000,
    });
    expectValues(
      x,
      Array.from({ length: 100 }, (_, i) => edge * (1 - i / 100)),
      1e-5 * edge,
    );
  });

  test.each([1e200, 1e-200])('a right-hand side of size %d', async (size) => {
    expectValues((await solve(laplacian(3), [size, 0, size], plain)).x, [size, size, size], 1e-7 * size);
  });

  test('notices the rounding floor, which only a given rtol refuses', async () => {
    const A = laplacian(60).astype('float32');
    const b = Array.from({ length: 60 }, (_, i) => 1 + Math.sin(i) / 3);
    const options = { ...plain, restart: 60 };
    expect(await solve(A, b, options)).toMatchObject({ converged: true, reason: 'precision' });
    const error = await rejection(solve(A, b, { ...options, rtol: 1e-7 }));
    expect(error).toEqual(failure('ConvergenceError', /rtol above \d\.\de-5/));
    expect(error.result.iterations).toBeLessThan(500);
  });

  test('takes async matrix-free operators and preconditioners that run on the host', async () => {
    const matrix = tridiagonal(12);
    let calls = 0;
    const A = {
      shape: [12, 12],
      dtype: 'float64',
      async apply(x, y) {
        calls++;
        const values = reals([...(await x.read())]);
        expect(x.handle).not.toBe(y.handle);
        expect(host.norm(values)).toBeGreaterThan(0);
        y.write(host.flat('float64', multiply(matrix, values)));
      },
    };
    const preconditioner = { shape: [12, 12], dtype: 'float64', apply: (x, y) => y.assign(expr`${x} / 2`) };
    const result = await solve(A, unit(12), { method, preconditioner, x0: Array(12).fill(0), rtol: 1e-6 });
    expect(relativeResidual(matrix, download(result.x), reals(unit(12)))).toBeLessThan(1e-6);
    expect(calls).toBe((method === 'bicgstab' ? 2 : 1) * result.iterations + 1);
    expect(() => solveSync(A, unit(12), { method })).toThrow(failure('ArgumentError', /promise/));
  });

  test('gives all its memory back', async () => {
    const context = createContext();
    {
      using A = gallery.poisson([45, 45], { context: context.id });
      using solver = createSolver(A, { method, rtol: 0.5 });
      (await solver.solve(Array(2025).fill(1))).dispose();
      await rejection(solver.solve(Array(2025).fill(NaN)));
    }
    expect(context.stats.bytesInUse).toBe(0);
    releaseContext(context.id);
  });
});

test('GMRES stops inside a cycle', async () => {
  const options = { method: 'gmres', preconditioner: 'none', maxIterations: 1, onFailure: 'return' };
  const { x, residual } = await solve(
    matrixOf([
      [1, 0],
      [0, 2],
    ]),
    [1, 1],
    options,
  );
  expectValues(x, [0.6, 0.6], 1e-14);
  expect(residual).toBeCloseTo(0.316228, 6);
});

test('GMRES stays orthogonal enough to finish an ill-conditioned system in n steps', async () => {
  const A = uploadMatrix(
    'float64',
    banded([40, 40], [0], (i) => [10 ** (-i / 5), 0]),
  );
  const result = await solve(A, Array(40).fill(1), {
    method: 'gmres',
    preconditioner: 'none',
    restart: 40,
    rtol: 1e-7,
  });
  expect(result.iterations).toBeLessThanOrEqual(40);
});

test('BiCGStab reports a true breakdown with a finite iterate, or recovers', async () => {
  const options = { method: 'bicgstab', preconditioner: 'none', onFailure: 'return' };
  const { x, converged, residual } = await solve(
    matrixOf([
      [0, 1],
      [-1, 0],
    ]),
    [1, 0],
    options,
  );
  expect([...x.readSync()].every(Number.isFinite)).toBe(true);
  expect(converged).toBe(residual <= 1e-8);
});

test('a missing diagonal stops Jacobi but not the default', async () => {
  const A = matrixOf([
    [0, 2],
    [3, 0],
  ]);
  await expect(solve(A, [2, 3], { preconditioner: 'jacobi' })).rejects.toEqual(
    failure('SingularMatrixError', /row 0/),
  );
  expectValues((await solve(A, [2, 3])).x, [1, 1]);
});

test("CG uses an operator's fused applyDot", async () => {
  const [A, applyDot] = [laplacian(5), jest.fn((x, y, dot) => (A.apply(x, y), dot.assign(x.dot(y))))];
  const operator = {
    shape: A.shape,
    dtype: A.dtype,
    hermitian: true,
    apply: (x, y) => A.apply(x, y),
    applyDot,
  };
  const result = await solve(operator, unit(5, 6));
  expectValues(result.x, [5, 4, 3, 2, 1]);
  expect(applyDot).toHaveBeenCalledTimes(result.iterations);
});

test('a solve sees its operands as they were at the call', async () => {
  const A = laplacian(5);
  const [b, x0] = [Vector.from(unit(5, 6)), Vector.ones(5)];
  const solving = solve(A, b, { x0 });
  b.write([9, 9, 9, 9, 9]).dispose();
  x0.assign(NaN);
  A.setValues(Array(A.nnz).fill(0)).dispose();
  expectValues((await solving).x, [5, 4, 3, 2, 1]);
});

test('a solver follows new values, and its calls take turns', async () => {
  const values = [-1, 3, 5, -1];
  const A = SparseMatrix.fromCOO({ shape: [2, 2], rows: [1, 0, 1, 0], columns: [0, 0, 1, 1], values });
  const solver = createSolver(A, { preconditioner: 'jacobi' });
  const order = [];
  const first = solver.solve([2, 4], { onProgress: () => order.push(1) });
  A.setValues(values.map((value) => 2 * value));
  const second = solver.solve([2, 4], { onProgress: () => order.push(2) });
  solver.dispose();
  expectValues((await second).x, [0.5, 0.5]);
  expectValues((await first).x, [1, 1]);
  expect(order).toEqual([1, 2]);
  await expect(solver.solve([2, 4])).rejects.toEqual(failure('DisposedError'));
});

test.each(['cg', 'bicgstab', 'gmres'])(
  'a %s solver gives the bits of a fresh one, whatever came before',
  async (method) => {
    const A = gallery.poisson([12, 12]);
    const options = { method, preconditioner: 'jacobi', onFailure: 'return' };
    const sides = [1, 2].map((seed) => Vector.random(144, { seed }));
    const bitsOf = ({ x, history }) => [x.readSync(), history];
    const expected = (b, more = {}) => bitsOf(solveSync(A, b, { ...options, ...more }));
    using solver = createSolver(A, options);

    const first = solver.solveSync(sides[0]);
    expect(bitsOf(solver.solveSync(sides[1], { maxIterations: 7 }))).toEqual(
      expected(sides[1], { maxIterations: 7 }),
    );
    expect(bitsOf(solver.solveSync(sides[1], { rtol: 0.1 }))).toEqual(expected(sides[1], { rtol: 0.1 }));
    const overtaking = [];
    const overtaken = await solver.solve(sides[0], {
      onProgress: () => overtaking.push(solver.solveSync(sides[1])),
    });
    expect([first, overtaken].map(bitsOf)).toEqual([expected(sides[0]), expected(sides[0])]);
    expect(bitsOf(overtaking[0])).toEqual(expected(sides[1]));
    A.setValues(A.toCSRSync().values.map((value) => (value > 0 ? 5 : value)));
    expect(bitsOf(solver.solveSync(sides[0]))).toEqual(expected(sides[0]));
  },
);

test('a solver gives back the workspace that it kept', () => {
  const [A, b] = [laplacian(50), Vector.ones(50)];
  solveSync(A, b).dispose();
  const before = A.context.stats.bytesInUse;
  const solver = createSolver(A);
  for (let call = 0; call < 3; call++) solver.solveSync(b).dispose();
  solver.dispose();
  expect(A.context.stats.bytesInUse).toBeLessThanOrEqual(before);
});

test('only out is changed, and it may be b', async () => {
  const [b, x0] = [Vector.from(unit(3, 4)), Vector.ones(3)];
  const result = await solve(laplacian(3), b, { x0, out: b });
  result.dispose();
  expect(result.x).toBe(b);
  expectValues(b, [3, 2, 1]);
  expectValues(x0, [1, 1, 1], 0);
});

test('atol and relativeTo move the tolerance', async () => {
  const run = (options) =>
    solve(laplacian(200), unit(200), { method: 'cg', preconditioner: 'none', ...options });
  // CG's residual on this system is 1 / (k + 1) after k iterations.
  const loose = await run({ rtol: 0, atol: 0.105 });
  expect(loose.iterations).toBe(9);
  expect((await run({ rtol: 0.5, x0: loose.x })).iterations).toBe(0);
  expect((await run({ rtol: 0.5, x0: loose.x, relativeTo: 'initial' })).residual).toBeLessThanOrEqual(0.05);
});

test("an abort rejects with the signal's reason", async () => {
  const controller = new AbortController();
  const onProgress = jest.fn(() => controller.abort('enough'));
  const options = { method: 'cg', preconditioner: 'none', signal: controller.signal, onProgress };
  await expect(solve(laplacian(200), unit(200), options)).rejects.toBe('enough');
  await expect(solve(laplacian(200), unit(200), options)).rejects.toBe('enough');
  expect(onProgress.mock.calls).toEqual([[{ iterations: 16, residual: expect.closeTo(1 / 17, 10) }]]);
});

test('fast math cannot turn a NaN into a success', async () => {
  const context = createContext({ buildOptions: '-cl-fast-relaxed-math' });
  const A = matrixOf([
    [1, 0],
    [0, 0],
  ]).to(context.id);
  await expect(solve(A, [0, 1], { method: 'cg', preconditioner: 'none' })).rejects.toEqual(
    failure('ConvergenceError'),
  );
  releaseContext(context.id);
});

test('bad input is named', async () => {
  const A = laplacian(2);
  const refusals = [
    [
      solve(
        matrixOf([
          [1, 0],
          [Infinity, 1],
        ]),
        [1, 1],
      ),
      'ArgumentError',
      /A is not finite: row 1/,
    ],
    [solve(A, [1, NaN]), 'ArgumentError', /b is not finite/],
    [solve(A, [1, 1], { x0: [Infinity, 0] }), 'ArgumentError', /x0 is not finite/],
    [solve(A, [1, 1, 1]), 'ShapeError', /length 2; got 3/],
    [solve(A, Vector.ones(2, { dtype: 'float32' })), 'DTypeError', /astype/],
    [solve(A, [1, 1], { tol: 1 }), 'ArgumentError', /'tol'/],
    [solve(A, [1, 1], { rtol: -1 }), 'ArgumentError', /rtol/],
    [solve(A, [1, 1], { method: 'magic' }), 'ArgumentError', /gmres/],
    [solve(A, [1, 1], { preconditioner: laplacian(3) }), 'ShapeError', /3×3/],
    [solve([[1]], [1]), 'ArgumentError', /apply/],
  ];
  await Promise.all(
    refusals.map(([solving, name, message]) => expect(solving).rejects.toEqual(failure(name, message))),
  );
});
