import fc from 'fast-check';
import {
  createContext,
  createSolver,
  factorize,
  factorizeSync,
  gallery,
  Matrix,
  releaseContext,
  solveSync,
  SparseMatrix,
  Vector,
} from '../../../src';
import { HostLU } from '../../../src/solvers/direct/host/last-resort';
import * as ordering from '../../../src/matrix/sparse/ordering/fill-reducing';
import { scratchContexts } from '../../context/support';
import * as host from '../../support/numbers';
import {
  banded,
  download,
  downloadMatrix,
  fromRows,
  multiply,
  relativeResidual,
  transposed,
  upload,
  uploadMatrix,
} from '../../support/sparse';
import { backwardError, gridLaplacian, kinds, logDeterminantOf, negativesOf, randomMatrix } from './matrices';

const newContext = scratchContexts();

const singular = host.failure('SingularMatrixError', /singular/);
const valuesOf = (dtype, { entries }) =>
  host.flat(
    dtype,
    entries.map((entry) => entry[2]),
  );
const mapped = ({ shape, entries }, change) => ({
  shape,
  entries: entries.map(([i, j, v]) => [i, j, change(v, i, j)]),
});

afterEach(() => jest.restoreAllMocks());

/** Checks both solves, by their backward errors. */
function expectSolves(F, matrix) {
  const { dtype } = F;
  const bound = 4 * host.epsilon(dtype) ** -0.2;
  const b = host.randomValues(dtype, matrix.shape[0], 9);
  using y = upload(dtype, b);
  using x = F.solve(y);
  expect(backwardError(dtype, matrix, download(x), b)).toBeLessThan(bound);
  F.applyAdjoint(y, y);
  expect(backwardError(dtype, transposed(matrix, host.conj), download(y), b)).toBeLessThan(bound);
}

function expectDeterminant(F, matrix, tolerance) {
  const [found, expected] = [F.logDeterminant(), logDeterminantOf(matrix)];
  host.expectClose([host.pair(found.sign), [found.log, 0]], [expected.sign, [expected.log, 0]], tolerance);
}

test.each(host.floatDTypes)(
  'random %s matrices give the right solutions, determinants and inertias',
  (dtype) => {
    const anyMatrix = [
      fc.constantFrom(...kinds),
      fc.integer({ min: 1, max: 50 }),
      fc.nat(),
      fc.nat(45),
    ] as const;
    const property = fc.property(...anyMatrix, (kind, n, seed, core) => {
      const matrix = randomMatrix(dtype, kind, n, seed, Math.min(n, core));
      using A = uploadMatrix(dtype, matrix);
      using F = factorizeSync(A);
      expectSolves(F, matrix);
      expectDeterminant(F, matrix, 1e5 * host.epsilon(dtype));
      if (n < 10) return;
      const isGeneral = kind === 'general' || kind === 'shuffled';
      const isHermitian = !isGeneral && !(kind === 'symmetric' && host.isComplex(dtype));
      const negative = isHermitian ? negativesOf(matrix) : undefined;
      expect(F.inertia).toEqual(isHermitian ? { positive: n - negative, negative, zero: 0 } : undefined);
      expect(F.kind).toBe(isGeneral ? 'lu' : negative === 0 ? 'cholesky' : 'ldl');
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  },
);

test.each(kinds)('a %s matrix with large fronts is solved, to the same bits each time', (kind) => {
  const dtype = kind === 'symmetric' ? 'complex128' : 'float64';
  const matrix = randomMatrix(dtype, kind, 2500, 4, 210);
  using A = uploadMatrix(dtype, matrix);
  const [first, second] = [0, 1].map(() => {
    using F = factorizeSync(A);
    expectSolves(F, matrix);
    return F.solve(Vector.ones(2500, { dtype })).readSync();
  });
  expect(first).toEqual(second);
});

test('a solid, whose nodes have three unknowns with the same neighbours, is solved', () => {
  using A = gallery.elasticity([7, 6, 5]);
  using F = factorizeSync(A);
  expectSolves(F, downloadMatrix(A));
  expect(F.kind).toBe('cholesky');
});

test('the inertia of a shifted Laplacian counts its eigenvalues below the shift', () => {
  const side = 40;
  const ofPath = Array.from({ length: side }, (_, k) => 2 - 2 * Math.cos((k * Math.PI) / side));
  // At 3 and 4 many diagonal entries vanish, and whole subdomains are singular.
  for (const shift of [0.3, 3 + 1e-3, 4 + 1e-5, 8.5]) {
    const values = ofPath.flatMap((a) => ofPath.map((b) => a + b - shift));
    const negative = values.filter((value) => value < 0).length;
    const matrix = gridLaplacian(side, -shift);
    using A = uploadMatrix('float64', matrix);
    for (const kind of ['auto', 'lu'] as const) {
      using F = factorizeSync(A, { kind });
      expectSolves(F, matrix);
      expect(F.inertia).toEqual({ positive: side ** 2 - negative, negative, zero: 0 });
      const { sign, log } = F.logDeterminant();
      expect(sign).toBe(negative % 2 ? -1 : 1);
      expect(log).toBeCloseTo(
        values.reduce((total, value) => total + Math.log(Math.abs(value)), 0),
        6,
      );
    }
  }
});

describe('pivots that vanish in the planned order', () => {
  // Every third leading minor of tridiag(1, 1, 1) is zero, and some of those end a block.
  const matrix = banded([600, 600], [-1, 0, 1], () => [1, 0]);

  test.each(['ldl', 'lu'] as const)('are repaired in an %s, with the determinant and the inertia', (kind) => {
    using A = uploadMatrix('float64', matrix);
    using F = factorizeSync(A, { kind, ordering: 'natural' });
    expectSolves(F, matrix);
    expect(F.kind).toBe(kind);
    expect(F.inertia).toEqual({ positive: 400, negative: 200, zero: 0 });
    expect(F.logDeterminant()).toEqual({ sign: 1, log: expect.closeTo(0, 11) });
  });

  test('are repaired for many right-hand sides', () => {
    using F = factorizeSync(uploadMatrix('float64', matrix), { ordering: 'natural' });
    const X = Matrix.random(600, 3, { seed: 1 });
    const error = F.solve(uploadMatrix('float64', matrix).matmul(X)).sub(X);
    expect(Math.max(error.max(), -error.min())).toBeLessThan(1e-11);
  });
});

test('a flow that convection dominates keeps its symmetric pattern, and needs no host', () => {
  // Central differences at a cell Péclet number of 60, with a constraint on every other pair of neighbours.
  const side = 60;
  const n = side ** 2;
  const { entries } = mapped(gridLaplacian(side, 0.01), ([re], i, j) => [re + 30 * Math.sign(j - i), 0]);
  for (let k = 0; k < n / 2; k++) {
    for (const [i, value] of [
      [2 * k, 1],
      [2 * k + 1, -0.5],
    ])
      entries.push([i, n + k, [value, 0]], [n + k, i, [value, 0]]);
  }
  const matrix = { shape: [1.5 * n, 1.5 * n], entries };
  using A = uploadMatrix('float64', matrix);
  const orderings = jest.spyOn(ordering, 'fillReducingOrder');
  using F = factorizeSync(A);
  expect(orderings.mock.calls.map(([graph]) => graph.size <= n)).toEqual([true]);
  expectSolves(F, matrix);
});

test('a matrix whose entries grow under any pivoting within blocks goes to the host', () => {
  // After Wilkinson: the last column nearly doubles in each step, unless a pivot is taken from it.
  const n = 200;
  const entryAt = (i, j) => (i === j ? 1 : j === n - 1 ? 0.9 + (i % 3) / 50 : i > j ? -0.9 : 0);
  const matrix = fromRows(
    Array.from({ length: n }, (_, i) => Array.from({ length: n }, (_, j) => entryAt(i, j))),
  );
  using A = uploadMatrix('float64', matrix);
  const onHost = jest.spyOn(HostLU, 'analyze');
  using F = factorizeSync(A, { ordering: 'natural' });
  expect(onHost).toHaveBeenCalled();
  expectSolves(F.refactorizeSync(), matrix);
  expectDeterminant(F, matrix, 1e-10);
  const X = Matrix.random(n, 3, { seed: 1 });
  const error = F.solve(A.matmul(X)).sub(X);
  expect(Math.max(error.max(), -error.min())).toBeLessThan(1e-11);
});

test.each(['definite', 'saddle', 'shuffled'])('the units of a %s system do not matter', (kind) => {
  const plain = randomMatrix('float64', kind, 300, 2);
  const unit = (k) => 10 ** (((k * 37) % 81) - 40);
  const x = host.randomValues('float64', 300, 3);
  const b = multiply(plain, x).map(([re], i) => re * unit(i));
  using F = factorizeSync(
    uploadMatrix(
      'float64',
      mapped(plain, ([re], i, j) => [re * (unit(i) * unit(j)), 0]),
    ),
  );
  const found = [...F.solve(b).readSync()].map((value, j) => [value * unit(j), 0]);
  host.expectClose(found, x, 1e-9);
});

test.each([
  ['indefinite', 12],
  ['shuffled', 7],
])('entries of a %s matrix that span %d decades leave small residuals', (kind, decades) => {
  for (let seed = 0; seed < 8; seed++) {
    const size = (i, j) => 10 ** (decades * host.randomSource(seed + 1000 * i * j + i + j)());
    const matrix = mapped(randomMatrix('float64', kind, 400, seed), ([re], i, j) => [re * size(i, j), 0]);
    using F = factorizeSync(uploadMatrix('float64', matrix));
    expectSolves(F, matrix);
    const b = multiply(matrix, host.randomValues('float64', 400, seed));
    expect(relativeResidual(matrix, download(F.solve(upload('float64', b))), b)).toBeLessThan(1e-11);
  }
});

describe('a singular matrix throws', () => {
  test.each(['float32', 'float64'])('for a %s Laplacian without a fixed value', (dtype) => {
    for (const side of [2, 7, 60]) {
      for (const weightOf of [() => 1, (k) => 1 + (k % 11) / 7]) {
        using A = uploadMatrix(dtype, gridLaplacian(side, 0, weightOf));
        for (const kind of ['auto', 'lu'] as const)
          expect(() => factorizeSync(A, { kind })).toThrow(singular);
      }
    }
  });

  test('for small graphs, whose rounding errors often cancel', () => {
    const weights = fc.array(fc.integer({ min: 7, max: 17 }), { minLength: 18, maxLength: 18 });
    const property = fc.property(
      weights,
      fc.constantFrom(2, 3),
      fc.constantFrom('auto', 'lu'),
      (sevenths, side, kind) => {
        using A = uploadMatrix(
          'float64',
          gridLaplacian(side, 0, (k) => sevenths[k] / 7),
        );
        expect(() => factorizeSync(A, { kind })).toThrow(singular);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 150 });
  });

  test.each(kinds)('when a %s one repeats an equation and an unknown', (kind) => {
    for (let seed = 0; seed < 5; seed++) {
      const { entries } = randomMatrix('float64', kind, 80, seed);
      const repeat = (list) => [
        ...list,
        ...list.filter(([i]) => i === 30).map(([, j, [re]]) => [80, j, [0.3 * re, 0]]),
      ];
      const flip = (list) => list.map(([i, j, value]) => [j, i, value]);
      using A = uploadMatrix('float64', { shape: [81, 81], entries: flip(repeat(flip(repeat(entries)))) });
      expect(() => factorizeSync(A)).toThrow(singular);
    }
  });

  test('for its pattern, and names the row', () => {
    const A = SparseMatrix.fromDense([
      [1, 2, 3],
      [0, 0, 0],
      [4, 5, 6],
    ]);
    expect(() => factorizeSync(A)).toThrow(host.failure('SingularMatrixError', /row 1/));
  });

  test('but one that is only ill-conditioned does not', () => {
    for (const matrix of [
      gridLaplacian(30, 1e-11),
      banded([200, 200], [0, 1], (i, j) => [i === j ? 1 : -2, 0]),
    ]) {
      using F = factorizeSync(uploadMatrix('float64', matrix));
      expectSolves(F, matrix);
    }
  });
});

test.each(['float64', 'complex64'])('%s right-hand sides come in any number and layout', (dtype) => {
  const matrix = randomMatrix(dtype, 'saddle', 90, 5);
  using A = uploadMatrix(dtype, matrix);
  using F = factorizeSync(A);
  for (const count of [0, 1, 2, 8, 21]) {
    const B = Matrix.random(count, 90, { dtype, seed: 1 }).H;
    const X = F.solve(B);
    expect(X.shape).toEqual([90, count]);
    for (let c = 0; c < count; c++)
      expect(backwardError(dtype, matrix, download(X.column(c)), download(B.column(c)))).toBeLessThan(2000);
  }
  const long = Vector.random(180, { dtype, seed: 2 });
  const expected = F.solve(long.slice(0, 90)).readSync();
  F.apply(long.slice(0, 90), long.slice(undefined, undefined, -2));
  expect(long.slice(undefined, undefined, -2).readSync()).toEqual(expected);
});

test('host data, an empty matrix and a transposed view are solved', () => {
  const A = SparseMatrix.fromDense([
    [0, 2],
    [4, 1],
  ]);
  expect([...factorizeSync(A).solve([2, 9]).readSync()]).toEqual([2, 1]);
  expect([
    ...factorizeSync(A.T)
      .solve([[4], [5]])
      .readSync(),
  ]).toEqual([2, 1]);
  const empty = factorizeSync(SparseMatrix.identity(0));
  expect([empty.solve([]).length, empty.nnz, empty.logDeterminant()]).toEqual([0, 0, { sign: 1, log: 0 }]);
});

test('the ordering decides the fill', () => {
  const arrow = fromRows(
    Array.from({ length: 200 }, (_, i) =>
      Array.from({ length: 200 }, (_, j) => (i === j ? 300 : Number(i * j === 0))),
    ),
  );
  using A = uploadMatrix('float64', arrow);
  const backwards = Array.from({ length: 200 }, (_, k) => 199 - k);
  const fills = (['natural', 'auto', 'minimum-degree', 'nested-dissection', backwards] as const).map(
    (ordering) => {
      using F = factorizeSync(A, { ordering });
      expectSolves(F, arrow);
      return F.nnz;
    },
  );
  expect(fills[0]).toBe((200 * 201) / 2);
  expect(Math.max(...fills.slice(1))).toBeLessThan(3000);
  const saddle = randomMatrix('float64', 'saddle', 200, 1);
  expectSolves(factorizeSync(uploadMatrix('float64', saddle), { ordering: backwards }), saddle);
});

describe('refactorize', () => {
  test.each(['definite', 'saddle', 'shuffled'])(
    'keeps the analysis of a %s matrix, at any scale',
    async (kind) => {
      const matrix = randomMatrix('float64', kind, 150, 6);
      using A = uploadMatrix('float64', matrix);
      using F = await factorize(A);
      const orderings = jest.spyOn(ordering, 'fillReducingOrder');
      const next = mapped(matrix, ([re], i, j) => [1e-30 * re * (1 + ((i + j) % 5) / 10), 0]);
      A.setValues(valuesOf('float64', next));
      expectSolves(F, matrix);
      expectSolves(await F.refactorize(), next);
      expectDeterminant(F, next, 1e-9);
      expect(orderings).not.toHaveBeenCalled();
    },
  );

  test('follows values that need other pivots or another kind, and keeps the old factors on failure', () => {
    const matrix = banded([100, 100], [-1, 0, 1], (i, j) => [i === j ? 3 : -1, 0]);
    using A = uploadMatrix('float64', matrix);
    using F = factorizeSync(A);
    for (const [kind, diagonal, above] of [
      ['ldl', 0, -1],
      ['cholesky', 4, -1],
      ['lu', 0.01, 1],
    ] as const) {
      const next = mapped(matrix, (_, i, j) => [i === j ? diagonal : i < j ? above : -1, 0]);
      A.setValues(valuesOf('float64', next));
      expectSolves(F.refactorizeSync(), next);
      expect(F.kind).toBe(kind);
      A.setValues(Array(A.nnz).fill(0));
      expect(() => F.refactorizeSync()).toThrow(singular);
      expectSolves(F, next);
    }
  });

  test('plans anew for values whose scales are nothing like the old ones', () => {
    const matrix = randomMatrix('float64', 'saddle', 150, 6);
    using A = uploadMatrix('float64', matrix);
    using F = factorizeSync(A);
    const unit = (k) => 2 ** (((k * 37) % 201) - 100);
    A.setValues(
      valuesOf(
        'float64',
        mapped(matrix, ([re], i, j) => [re * unit(i) * unit(j), 0]),
      ),
    );
    const x = host.randomValues('float64', 150, 3);
    const found = F.refactorizeSync().solve(multiply(matrix, x).map(([re], i) => re * unit(i)));
    host.expectClose(
      [...found.readSync()].map((value, j) => [value * unit(j), 0]),
      x,
      1e-9,
    );
  });

  test('takes the values at the call, lets the last call win, and outdates recordings', async () => {
    using A = SparseMatrix.fromDense([[2]]);
    using F = await factorize(A);
    const x = Vector.ones(1);
    using recording = A.context.record(() => F.apply(x, x));
    const calls = [4, 8].map((value) => (A.setValues([value]), F.refactorize()));
    A.setValues([16]);
    await Promise.all(calls);
    expect(F.solve([1]).getSync(0)).toBe(1 / 8);
    expect(() => recording.replay()).toThrow(/refactorize/);
  });

  test('is what a direct solver does after setValues', () => {
    const matrix = randomMatrix('float64', 'saddle', 150, 6);
    using A = uploadMatrix('float64', matrix);
    using solver = createSolver(A, { method: 'direct' });
    const b = Vector.ones(150);
    const before = solver.solveSync(b).x;
    const orderings = jest.spyOn(ordering, 'fillReducingOrder');
    A.setValues(valuesOf('float64', matrix).map((value) => 2 * value));
    expect(solver.solveSync(b).x.mul(2).sub(before).norm()).toBeLessThan(1e-12);
    expect(orderings).not.toHaveBeenCalled();
  });
});

test('a factorization preconditions a solve with a nearby matrix', () => {
  using A = gallery.poisson([30, 30]);
  using F = factorizeSync(A.add(SparseMatrix.identity(900).mul(1e-3)));
  const { method, iterations } = solveSync(A, Vector.ones(900), { preconditioner: F });
  expect([method, iterations <= 6]).toEqual(['cg', true]);
});

test('a triangular matrix is factorized without the fill that its fronts would have', () => {
  const next = host.randomSource(1);
  const n = 3000;
  const entries = Array.from({ length: n }, (_, i) =>
    [i, ...[0, 1, 2].map(() => Math.floor(i * next()))].map((j) => [i, j, [i === j ? 1 : 0.2, 0]]),
  ).flat();
  const context = createContext({ memoryLimit: 3_000_000 });
  try {
    using F = factorizeSync(uploadMatrix('float64', { shape: [n, n], entries }).to(context.id));
    expect(F.nnz).toBeLessThanOrEqual(entries.length);
    const b = host.randomValues('float64', n, 1);
    const x = download(F.solve(host.flat('float64', b)));
    expect(relativeResidual({ shape: [n, n], entries }, x, b)).toBeLessThan(1e-14);
  } finally {
    releaseContext(context.id);
  }
});

test('progress goes through both stages, and an abort at any point frees all memory', async () => {
  // In the shared context, the collector could free other tests' arrays meanwhile.
  using A = gallery.poisson([12, 12, 12], { context: newContext() });
  const seen = [];
  (await factorize(A, { onProgress: (progress) => seen.push(progress) })).dispose();
  expect([seen[0], seen.at(-1)]).toEqual([
    { stage: 'analysis', fraction: 0 },
    { stage: 'factorization', fraction: 1 },
  ]);
  const { bytesInUse } = A.context.stats;
  for (let calls = 0; calls < seen.length; calls++) {
    const controller = new AbortController();
    let left = calls;
    const onProgress = () => left-- === 0 && controller.abort(new Error('enough'));
    await expect(factorize(A, { signal: controller.signal, onProgress })).rejects.toThrow('enough');
    expect(A.context.stats.bytesInUse).toBe(bytesInUse);
  }
});

test('factors that cannot fit are refused before they are started, with both sizes', () => {
  const context = createContext({ memoryLimit: 4_000_000 });
  try {
    using A = gallery.poisson([20, 20, 20], { context: context.id });
    expect(() => factorizeSync(A)).toThrow(
      host.failure('OutOfMemoryError', /would take \d+ bytes, but the limit is 4000000/),
    );
    expect(A.context.stats.peakBytesInUse).toBeLessThan(2_000_000);
  } finally {
    releaseContext(context.id);
  }
});

test('unfit arguments are refused', async () => {
  const [general, indefinite] = [
    [
      [1, 2],
      [3, 4],
    ],
    [
      [1, 2],
      [2, 1],
    ],
  ].map((rows) => SparseMatrix.fromDense(rows));
  const cases = [
    [Matrix.identity(2), {}, 'ArgumentError', /takes a SparseMatrix/],
    [SparseMatrix.fromDense([[1, 2]]), {}, 'ShapeError', /square/],
    [SparseMatrix.fromDense([[NaN]]), {}, 'ArgumentError', /not finite/],
    [general, { kind: 'qr' }, 'ArgumentError', /Unknown kind/],
    [general, { order: 'natural' }, 'ArgumentError', /Unknown option/],
    [general, { ordering: [0, 0] }, 'ShapeError', /leaves out 1/],
    [general, { onProgress: 1 }, 'ArgumentError', /takes a function/],
    [general, { kind: 'cholesky' }, 'ArgumentError', /needs a Hermitian/],
    [general, { kind: 'ldl' }, 'ArgumentError', /needs a Hermitian or symmetric/],
    [indefinite, { kind: 'cholesky' }, 'SingularMatrixError', /not positive definite/],
  ] as const;
  for (const [A, options, name, message] of cases)
    await expect(factorize(A, options)).rejects.toThrow(host.failure(name, message));
  const F = factorizeSync(general);
  expect(() => F.solve([1, 2, 3])).toThrow(host.failure('ShapeError'));
  F.dispose();
  expect(() => F.solve([1, 2])).toThrow(host.failure('DisposedError'));
});
