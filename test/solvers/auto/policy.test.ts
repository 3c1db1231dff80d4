import fc from 'fast-check';
import {
  createContext,
  createSolver,
  gallery,
  Matrix,
  releaseContext,
  solve,
  solveSync,
  SparseMatrix,
  Vector,
} from '../../../src';
import { CostModel } from '../../../src/solvers/auto/costs';
import { candidatesFor } from '../../../src/solvers/auto/policy';
import { runSync } from '../../../src/task';
import { assumeSmallCpu } from '../../support/costs';
import * as host from '../../support/numbers';
import { failure } from '../../support/numbers';
import {
  banded,
  download,
  fromRows,
  relativeResidual,
  tridiagonal,
  uploadMatrix,
} from '../../support/sparse';

const steps = ({ attempts }) =>
  attempts.map(({ method, preconditioner, outcome }) => `${method} ${preconditioner} ${outcome}`);
const band = (n, valueAt, offsets = [-1, 0, 1]) => banded([n, n], offsets, (i, j) => [valueAt(i, j), 0]);
/** Its condition number grows as n⁴, so that no iteration with a diagonal preconditioner gets far. */
const beam = (n) => band(n, (i, j) => [6, -4, 1][Math.abs(i - j)], [-2, -1, 0, 1, 2]);
const load = (n) => Array.from({ length: n }, (_, i) => Math.sin(i * i));

async function solved(matrix, options = {}, dtype = 'float64') {
  const b = host.randomValues(dtype, matrix.shape[0], 6);
  const result = await solve(uploadMatrix(dtype, matrix), host.flat(dtype, b), options);
  expect(relativeResidual(matrix, download(result.x), b)).toBeLessThan(
    result.reason === 'tolerance' ? 1.01e-8 : 1e-5,
  );
  return result;
}

describe('auto', () => {
  test.each([
    ['positive definite', (i, j) => (i === j ? 3 : -1), 'cg jacobi'],
    ['negative definite', (i, j) => (i === j ? -3 : 1), 'cg jacobi'],
    ['indefinite', (i, j) => (i === j ? 3 * (-1) ** i : -1), 'minres row-scaling'],
    ['nonsymmetric', (i, j) => (i === j ? 4 : i - j - 0.5), 'bicgstab jacobi'],
    ['hollow', (i, j) => i - j, 'direct lu'],
  ])('suits its first choice to a %s matrix', async (_, valueAt, used) => {
    expect(steps(await solved(band(60, valueAt)))).toEqual([`${used} tolerance`]);
  });

  test('factorizes for many right-hand sides what it would iterate on for one', () => {
    const A = gallery.poisson([30, 30]);
    const methodFor = (columns) => solveSync(A, Matrix.random(900, columns, { seed: 1 })).method;
    expect([1, 20].map(methodFor)).toEqual(['cg', 'direct']);
  });

  test('moves on from slow progress, at the same iteration each time, and remembers', async () => {
    using solver = createSolver(uploadMatrix('float64', beam(400)), { rtol: 1e-6 });
    const first = await solver.solve(load(400));
    expect(steps(first)).toEqual(['cg jacobi slow', 'direct lu tolerance']);
    expect(first).toMatchObject({
      method: 'direct',
      preconditioner: 'lu',
      history: { length: first.iterations + 1 },
    });
    const again = solveSync(uploadMatrix('float64', beam(400)), load(400), { rtol: 1e-6 });
    expect([again.iterations, again.x.readSync()]).toEqual([first.iterations, first.x.readSync()]);
    expect(steps(await solver.solve(load(400)))).toEqual(['direct lu tolerance']);
  });

  test('says why it took each step, and why it left it', () => {
    const [first, second] = solveSync(uploadMatrix('float64', beam(400)), load(400), { rtol: 1e-6 }).attempts;
    expect(first).toMatchObject({
      rationale: expect.stringMatching(/set-up/),
      cause: expect.stringMatching(/next step/),
    });
    expect(second.rationale).toMatch(/quicker/);
  });

  test('invests in a factorization once a solver has been called often', () => {
    using solver = createSolver(gallery.poisson([30, 30]));
    const methods = Array.from(
      { length: 20 },
      (_, seed) => solver.solveSync(Vector.random(900, { seed })).method,
    );
    expect([methods[0], methods.at(-1)]).toEqual(['cg', 'direct']);
  });

  test('looks again when the values change', async () => {
    const A = SparseMatrix.fromCOO({
      shape: [2, 2],
      rows: [0, 0, 1, 1],
      columns: [0, 1, 0, 1],
      values: [2, 1, 1, 2],
    });
    using solver = createSolver(A);
    expect((await solver.solve([3, 3])).method).toBe('cg');
    A.setValues([0, 3, 1, 0]);
    const { method, x } = await solver.solve([3, 3]);
    expect([method, ...x.readSync()]).toEqual(['direct', 3, 1]);
  });

  test('holds all attempts to one maxIterations', async () => {
    const result = await solve(uploadMatrix('float64', beam(400)), load(400), {
      maxIterations: 30,
      onFailure: 'return',
    });
    expect(result).toMatchObject({ converged: false, reason: 'maxIterations', iterations: 30 });
  });

  test('solves a singular system that is consistent, and explains one that is not', async () => {
    const A = uploadMatrix(
      'float64',
      fromRows([
        [0, 1, 1],
        [0, 2, 0],
        [0, 0, 0],
      ]),
    );
    expect((await solve(A, [2, 2, 0])).residual).toBeLessThan(1e-8);
    await expect(solve(A, [2, 2, 1])).rejects.toEqual(
      failure('ConvergenceError', /direct with 'lu': The matrix is singular/),
    );
    await expect(solve(A, [2, 2, 0], { method: 'direct' })).rejects.toEqual(failure('SingularMatrixError'));
  });

  test('gives back the memory of every attempt', async () => {
    const context = createContext();
    {
      using source = uploadMatrix('float64', beam(400));
      using A = source.to(context.id);
      using tall = Matrix.random(5, 3, { context: context.id, seed: 1 });
      (await solve(A, load(400), { mixedPrecision: true })).dispose();
      (await solve(tall, load(5), { method: 'lsqr' })).dispose();
    }
    expect(context.stats.bytesInUse).toBe(0);
    releaseContext(context.id);
  });
});

describe('with one of the two given', () => {
  test('the method suits the preconditioner', async () => {
    const methodWith = async (preconditioner) => (await solved(tridiagonal(40), { preconditioner })).method;
    expect(await methodWith('none')).toBe('cg');
    expect(await methodWith('ilut')).toBe('bicgstab');
    expect(
      await methodWith(
        uploadMatrix(
          'float64',
          band(40, () => 1, [0, 1]),
        ),
      ),
    ).toBe('bicgstab');
  });

  test('the preconditioner suits the method, which is kept', async () => {
    expect(
      steps(
        await solved(
          band(60, (i, j) => i - j),
          { method: 'gmres' },
        ),
      ),
    ).toEqual(['gmres ilut tolerance']);
    expect(steps(await solved(beam(60), { method: 'cg' }))).toEqual(['cg jacobi tolerance']);
  });

  test('CG says when the matrix is not for it', async () => {
    const A = uploadMatrix(
      'float64',
      band(20, (i, j) => (i === j ? 1 : 3 * (i - j))),
    );
    await expect(solve(A, load(20), { method: 'cg' })).rejects.toEqual(
      failure('ConvergenceError', /not Hermitian/),
    );
  });
});

test('flexible GMRES takes another solver as its preconditioner', async () => {
  const matrix = band(200, (i, j) => (i === j ? 2.01 : i > j ? -1.2 : -0.8));
  using inner = createSolver(uploadMatrix('float64', matrix), {
    method: 'bicgstab',
    preconditioner: 'none',
    rtol: 0.1,
    onFailure: 'return',
  });
  const preconditioner = {
    shape: matrix.shape,
    dtype: 'float64',
    apply: (x, out) => inner.solve(x, { out }),
  };
  const result = await solved(matrix, { preconditioner });
  expect(result.method).toBe('fgmres');
  // Each application gains a digit, or more.
  expect(result.iterations).toBeLessThanOrEqual(9);
});

describe('a solver is an operator', () => {
  const matrix = band(200, (i, j) => (i === j ? 2.01 : -1));
  const innerSolver = (A) =>
    createSolver(A, { method: 'cg', preconditioner: 'none', rtol: 1e-2, maxIterations: 40 });

  test.each([solve, solveSync])('that preconditions another, though it stops short (%p)', async (run) => {
    using A = uploadMatrix('float64', matrix);
    using preconditioner = innerSolver(A);
    const result = await run(A, load(200), { preconditioner });
    expect(steps(result)).toEqual(['fgmres custom tolerance']);
    expect(result.iterations).toBeLessThanOrEqual(6);
    expect(relativeResidual(matrix, download(result.x), host.pairs('float64', load(200)))).toBeLessThan(1e-8);
  });

  test('that a solve sees as it was at the call', async () => {
    using A = uploadMatrix('float64', matrix);
    const B = uploadMatrix('float64', matrix);
    const preconditioner = innerSolver(B);
    const solving = solve(A, load(200), { preconditioner });
    B.setValues(Array(B.nnz).fill(NaN)).dispose();
    preconditioner.dispose();
    expect((await solving).iterations).toBeLessThanOrEqual(6);
  });

  test('whose product is the solution, or an error', () => {
    using A = uploadMatrix('float64', tridiagonal(3));
    const x = Vector.from([4, 0, 0]);
    createSolver(A).apply(x, x);
    host.expectClose(download(x), host.pairs('float64', [3, 2, 1]), 1e-7);
    expect(() => createSolver(A, { maxIterations: 1 }).apply(x, x)).toThrow(failure('ConvergenceError'));
  });
});

test('a reused factorization still gives the solution for the new values', async () => {
  const A = uploadMatrix('float64', tridiagonal(6));
  using solver = createSolver(A, { method: 'direct', reusePreconditioner: true });
  await solver.solve(load(6));
  const changed = band(6, (i, j) => (i === j ? 9 + i : 1));
  A.setValues(changed.entries.map(([, , [value]]) => value));
  const { x, method } = await solver.solve(load(6));
  expect(method).toBe('fgmres');
  expect(relativeResidual(changed, download(x), host.pairs('float64', load(6)))).toBeLessThan(1e-8);
});

describe('mixed precision', () => {
  test('iterates in single precision to a tolerance beyond it', async () => {
    const A = gallery.poisson([12, 12]);
    const t = Vector.from(load(144));
    const result = await solve(A, A.matvec(t), { method: 'cg', mixedPrecision: true, rtol: 1e-13 });
    expect(result.attempts).toMatchObject([{ dtype: 'float32', outcome: 'tolerance' }]);
    host.expectClose(download(result.x), download(t), 1e-11);
  });

  test('refines a factorization in single precision to a tolerance beyond it', async () => {
    const A = gallery.poisson([12, 12]);
    const t = Vector.from(load(144));
    const result = await solve(A, A.matvec(t), { method: 'direct', mixedPrecision: true, rtol: 1e-13 });
    expect(result.attempts).toMatchObject([{ method: 'direct', dtype: 'float32', outcome: 'tolerance' }]);
    host.expectClose(download(result.x), download(t), 1e-11);
  });

  test('falls back on double precision for entries out of range', async () => {
    const result = await solved(
      band(9, (i, j) => (i === j ? 3e50 : 1e50)),
      { mixedPrecision: true },
    );
    expect(result.attempts).toMatchObject([{ outcome: 'unavailable' }, { dtype: 'float64' }]);
  });
});

test('factors that prove unstable give way to tested ones', async () => {
  // Wilkinson's matrix: pivots on the diagonal double the last column at each step.
  const n = 300;
  const rows = Array.from({ length: n }, (_, i) =>
    Array.from({ length: n }, (_, j) => (i === j || j === n - 1 ? 1 : i > j ? -1 : 0)),
  );
  const { attempts } = await solved(fromRows(rows), { method: 'direct' });
  expect(attempts.at(-1)).toMatchObject({
    method: 'direct',
    outcome: 'tolerance',
    rationale: expect.stringMatching(/unstable/),
  });
});

test('an abort ends a factorization', async () => {
  const controller = new AbortController();
  const solving = solve(gallery.poisson([9, 9]), load(81), { method: 'direct', signal: controller.signal });
  controller.abort('enough');
  await expect(solving).rejects.toBe('enough');
});

test('options that cannot go together are named', async () => {
  const A = uploadMatrix('float64', tridiagonal(2));
  const free = { shape: A.shape, dtype: A.dtype, apply: (x, y) => A.apply(x, y) };
  for (const [operator, options, message] of [
    [A, { method: 'direct', preconditioner: 'jacobi' }, /no preconditioner/],
    [A, { mixedPrecision: true, preconditioner: free }, /by name/],
    [free, { method: 'direct' }, /stored matrix/],
    [free, { preconditioner: 'jacobi' }, /stored matrix/],
  ]) {
    await expect(solve(operator, [1, 1], options)).rejects.toEqual(failure('ArgumentError', message));
  }
});

describe('multigrid', () => {
  afterEach(() => jest.restoreAllMocks());

  const firstChoices = (A) => {
    const system = {
      A: { operator: A.data, stored: A.data },
      context: A.context,
      dtype: A.dtype,
      options: {},
    };
    const candidates = runSync(candidatesFor(system, CostModel.of(system)));
    return candidates.slice(0, 2).map(({ preconditioner }) => preconditioner.name);
  };

  test('is not tried on a small mesh, and comes after Jacobi where the diagonal dominates', () => {
    expect(firstChoices(gallery.poisson([20, 20, 20]))).toEqual(['jacobi', 'lu']);
    const A = gallery.poisson([40, 40, 40]);
    A.setValues(A.toCSRSync().values.map((value) => (value > 0 ? 7 : value)));
    expect(firstChoices(A)).toEqual(['jacobi', 'amg']);
    expect(steps(solveSync(A, Vector.ones(64_000)))).toEqual(['cg jacobi tolerance']);
  });

  test('is never tried on the operator of a wave', () => {
    using A = gallery.poisson([250, 250]);
    expect(firstChoices(A)).toContain('amg');
    A.setValues(A.toCSRSync().values.map((value) => (value > 0 ? value - 0.09 : value)));
    expect(steps(solveSync(A, Vector.ones(62_500)))).toEqual(['minres jacobi slow', 'direct lu tolerance']);
  });

  test('nor is an iteration started on a wave that its entries show to be too long', () => {
    const wave = gallery.poisson([60_000]);
    wave.setValues(wave.toCSRSync().values.map((value) => (value > 0 ? value - 0.09 : value)));
    expect(solveSync(wave, Vector.ones(60_000)).attempts).toMatchObject([
      {
        method: 'minres',
        iterations: 0,
        outcome: 'slow',
        cause: expect.stringMatching(/By the entries of A/),
      },
      { method: 'direct', outcome: 'tolerance' },
    ]);
  });

  test('is passed over for a factorization where the constants are not its slowest errors', () => {
    assumeSmallCpu();
    using A = gallery.poisson([250, 250]);
    const { rowPointers, columnIndices, values } = A.toCSRSync();
    const unit = (index) => 2 + Math.sin(index * index);
    for (let row = 0; row < 62_500; row++)
      for (let k = rowPointers[row]; k < rowPointers[row + 1]; k++)
        values[k] *= unit(row) * unit(columnIndices[k]);
    A.setValues(values);
    expect(steps(solveSync(A, Vector.ones(62_500), { rtol: 1e-9 })).slice(-2)).toEqual([
      'cg jacobi slow',
      'direct lu tolerance',
    ]);
  });

  test('comes first on a large mesh', () => {
    using A = gallery.poisson([2000, 1000]);
    expect(firstChoices(A)[0]).toBe('amg');
  });
});

test('whatever the system and the method, a success is true and a failure is finite', () => {
  const entry = fc.oneof(fc.constant(0), fc.integer({ min: -3, max: 3 }), fc.constantFrom(1e-9, 1e9));
  const list = (item, n) => fc.array(item, { minLength: n, maxLength: n });
  const systems = fc
    .integer({ min: 1, max: 6 })
    .chain((n) => fc.tuple(list(list(entry, n), n), list(entry, n)));
  const methods = fc.constantFrom('auto', 'cg', 'minres', 'bicgstab', 'gmres', 'fgmres');
  const withEmptyColumn = [
    [
      [0, 0, 0, 0],
      [1e-9, 1e-9, 0, 1e-9],
      [0, 0, 1e-9, 0],
      [0, 0, 1e-9, 1e9],
    ],
    [1, -1, 0, 0],
  ];
  fc.assert(
    fc.property(systems, fc.boolean(), methods, ([rows, b], isSymmetric, method) => {
      const matrix = fromRows(
        rows.map((row, i) => row.map((value, j) => (isSymmetric && j < i ? rows[j][i] : value))),
      );
      using A = uploadMatrix('float64', matrix);
      using result = solveSync(A, b, { method, rtol: 1e-6, onFailure: 'return' });
      const x = download(result.x);
      expect(x.flat().every(Number.isFinite)).toBe(true);
      if (!result.converged || b.every((value) => value === 0)) return;
      // The host adds a row's terms in its own order.
      const terms = matrix.entries.map(([, j, value]) => host.times(value, x[j]));
      const rounding = (4 * host.epsilon('float64') * host.norm(terms)) / Math.hypot(...b);
      expect(relativeResidual(matrix, x, host.pairs('float64', b))).toBeLessThanOrEqual(1e-6 + rounding);
    }),
    { seed: 4, numRuns: 60, examples: [[withEmptyColumn, true, 'bicgstab']] },
  );
});
