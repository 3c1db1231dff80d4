import fc from 'fast-check';
import { amg, currentContext, eigsh, eigshSync, gallery, lobpcg, lobpcgSync, Vector } from '../../../../src';
import { SymbolicFactors } from '../../../../src/solvers/direct/multifrontal/symbolic';
import { MultifrontalFactors } from '../../../../src/solvers/direct/multifrontal/numeric';
import { Lanczos } from '../../../../src/solvers/eigen/subspace/lanczos';
import { LobpcgBlock } from '../../../../src/solvers/eigen/subspace/lobpcg-block';
import { OrthonormalBasis } from '../../../../src/solvers/eigen/subspace/orthonormal-basis';
import { PencilReduction } from '../../../../src/solvers/eigen/dense/pencil';
import { ShiftedSystems } from '../../../../src/solvers/eigen/driver/shifted-systems';
import { assumeSmallCpu } from '../../../support/costs';
import { failure, floatDTypes, isSingle } from '../../../support/numbers';
import {
  constrainedPencil,
  expectModes,
  masslessPencil,
  mixed,
  nearestOf,
  ringPencil,
  torusPencil,
} from '../../../support/pencils';
import { diagonalOf, matrixFree, near, poissonSpectrum, sparseOf } from '../../../support/spectra';

afterEach(() => jest.restoreAllMocks());

/** These problems are small, so a dense decomposition would hide a failure of the method under test. */
function forbidDenseFallback() {
  jest.spyOn(PencilReduction.prototype, 'reduce').mockImplementation(() => {
    throw new Error('The dense fallback was taken.');
  });
}

describe('without the dense fallback', () => {
  beforeEach(forbidDenseFallback);

  test.each(floatDTypes)('finds the modes of a free ring in %s', (dtype) => {
    const pencil = ringPencil(40, dtype);
    const { K, M, spectrum } = pencil;
    const bound = isSingle(dtype) ? 2e-4 : 1e-7;
    expectModes(pencil, eigshSync(K, { k: 5, M, sigma: 0 }), spectrum.slice(0, 5), bound);
    expectModes(pencil, lobpcgSync(K, { k: 3, M }), spectrum.slice(0, 3), bound);
  });

  test.each([
    ['a ring', () => ringPencil(60)],
    ['massless unknowns', () => masslessPencil(40)],
    ['a singular M that is not diagonal', () => mixed(masslessPencil(40))],
    ['a Lagrange multiplier', () => constrainedPencil(60)],
  ])('finds the lowest and inner values for %s', (_, make) => {
    const pencil = make();
    const { K, M, spectrum } = pencil;
    expectModes(pencil, eigshSync(K, { k: 5, M, which: 'smallest' }), spectrum.slice(0, 5), 1e-8);
    for (const sigma of [0.7 * spectrum[9] + 0.3 * spectrum[12], spectrum[10]]) {
      const k = spectrum[9] === spectrum[10] ? 2 : 3;
      expectModes(pencil, eigshSync(K, { k, M, sigma }), nearestOf(spectrum, sigma, k), 1e-8);
    }
  });

  test.each([
    ['float64', 7, 0],
    ['float64', 7, 0.3],
    ['complex128', 7, 0],
  ])('needs only blocks for a solid in %s, with k = %d near %d', (dtype, k, sigma) => {
    const pencil = torusPencil(10, dtype);
    const singly = jest.spyOn(Lanczos.prototype, 'find');
    const expected = nearestOf(pencil.spectrum, sigma, k);
    expectModes(pencil, eigshSync(pencil.K, { k, M: pencil.M, sigma }), expected, 1e-8);
    expect(singly).not.toHaveBeenCalled();
  });

  test('finds more copies of a value than a block holds', () => {
    const pencil = torusPencil(10);
    expectModes(
      pencil,
      eigshSync(pencil.K, { k: 21, M: pencil.M, sigma: 0 }),
      pencil.spectrum.slice(0, 21),
      1e-8,
    );
  });

  test('finds the largest values, and leaves the infinite ones out', () => {
    const lumped = { K: diagonalOf([1, 8, 3, 4]), M: diagonalOf([4, 2, 1, 8]), spectrum: [0.25, 0.5, 3, 4] };
    for (const pencil of [ringPencil(60), lumped, masslessPencil(140)])
      expectModes(pencil, eigshSync(pencil.K, { k: 3, M: pencil.M }), pencil.spectrum.slice(-3), 1e-6);
  });

  test('finds the lowest values of an indefinite A', () => {
    const { K, M, spectrum } = ringPencil(60);
    const pencil = { K: K.sub(M.mul(0.5)), M };
    const expected = spectrum.slice(0, 3).map((value) => value - 0.5);
    expectModes(pencil, eigshSync(pencil.K, { k: 3, M, which: 'smallest' }), expected, 1e-8);
  });

  test.each([
    ['A', matrixFree, (M) => M],
    ['M', (K) => K, matrixFree],
    ['either', matrixFree, matrixFree],
  ])('works without the entries of %s', async (_, wrapA, wrapM) => {
    for (const pencil of [ringPencil(24), masslessPencil(20)]) {
      const [A, M, expected] = [wrapA(pencil.K), wrapM(pencil.M), pencil.spectrum.slice(0, 3)];
      expectModes(pencil, await eigsh(A, { k: 3, M, which: 'smallest' }), expected, 1e-7);
      expectModes(pencil, await eigsh(A, { k: 3, M, sigma: -0.01 }), expected, 1e-7);
    }
  });

  test('takes a preconditioner and guesses in lobpcg', async () => {
    const pencil = masslessPencil(40);
    const { K, M, spectrum } = pencil;
    const first = await lobpcg(K, { k: 4, M, preconditioner: amg(K) });
    expectModes(pencil, first, spectrum.slice(0, 4), 1e-8);
    const x0 = first.vectors.slice([], [2, 4]);
    expectModes(pencil, await lobpcg(K, { M, x0, preconditioner: amg(K) }), spectrum.slice(0, 2), 1e-8);
  });

  test.each([1e-30, 1e30])('does not depend on a unit of mass of %d', (unit) => {
    const { K, M, spectrum } = ringPencil(40);
    const { values } = eigshSync(K.mul(1e11), { k: 3, M: M.mul(unit), sigma: 0 });
    expect([...values.readSync()].map((value) => (value * unit) / 1e11)).toEqual(
      near(spectrum.slice(0, 3), 1e-10),
    );
  });
});

test('agrees with any diagonals, however their values repeat', () => {
  const rows = fc.array(fc.tuple(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 0, max: 2 })), {
    maxLength: 25,
  });
  fc.assert(
    fc.property(
      rows,
      fc.nat(),
      fc.constantFrom({ which: 'smallest' }, { sigma: 0 }),
      (more, pick, options) => {
        const all = [[3, 1], ...more];
        const spectrum = all.filter(([, m]) => m > 0).map(([a, m]) => a / m);
        const [K, M] = [0, 1].map((side) => diagonalOf(all.map((row) => row[side])));
        const k = 1 + (pick % spectrum.length);
        expectModes({ K, M }, eigshSync(K, { k, M, ...options }), nearestOf(spectrum, 0, k), 1e-9);
      },
    ),
    { numRuns: 40 },
  );
});

test('takes dense operands, alone or beside sparse ones', () => {
  const pencil = ringPencil(30);
  const { K, M, spectrum } = pencil;
  for (const [A, mass] of [
    [K.toDense(), M.toDense()],
    [K.toDense(), M],
    [K, M.toDense()],
  ]) {
    for (const options of [{ which: 'smallest' }, { sigma: -0.1 }])
      expectModes(pencil, eigshSync(A, { k: 3, M: mass, ...options }), spectrum.slice(0, 3), 1e-8);
  }
});

test('reports the residuals of the vectors that it returns', () => {
  const { K, M: unit } = masslessPencil(40);
  const M = unit.mul(1e6);
  const { values, vectors, residuals } = lobpcgSync(K, { k: 1, M, rtol: 1e-3 });
  const x = vectors.column(0);
  expect(
    residuals[0] /
      K.matvec(x)
        .sub(M.matvec(x).mul(values.getSync(0)))
        .norm(),
  ).toBeCloseTo(1, 4);
});

test('sees M as it was at the call, and gives its memory back', async () => {
  const { K, M, spectrum } = ringPencil(40);
  const changing = M.mul(1);
  const pending = eigsh(K, { k: 3, M: changing, sigma: 0 });
  changing.setValues(new Float64Array(M.nnz)).dispose();
  using result = await pending;
  expect([...result.values.readSync()]).toEqual(near(spectrum.slice(0, 3), 1e-10));
  const calls = () => {
    for (const options of [{ sigma: 1 }, { which: 'smallest' }, {}])
      eigshSync(K, { k: 2, M, ...options }).dispose();
    lobpcgSync(K, { k: 2, M }).dispose();
  };
  calls();
  const before = currentContext().stats.bytesInUse;
  calls();
  expect(currentContext().stats.bytesInUse).toBeLessThanOrEqual(before);
});

describe('the inertia', () => {
  test('costs a free body one more factorization and no more analysis', () => {
    const { K, M } = ringPencil(60);
    const [numeric, analysis] = [
      jest.spyOn(MultifrontalFactors, 'of'),
      jest.spyOn(SymbolicFactors, 'analyze'),
    ];
    eigshSync(K, { k: 5, M, sigma: 0 });
    expect([numeric.mock.calls.length, analysis.mock.calls.length]).toEqual([2, 1]);
  });

  /** The first random vectors lack the second eigenvector of a diagonal matrix, and no product brings it in. */
  function hideSecondVector(draws) {
    const { randomize } = OrthonormalBasis.prototype;
    let drawn = 0;
    jest.spyOn(OrthonormalBasis.prototype, 'randomize').mockImplementation(function (seed) {
      randomize.call(this, seed);
      if (drawn++ < draws) this.w.set(1, 0);
    });
  }
  const diagonal = (n, scale = 1) => diagonalOf(Array.from({ length: n }, (_, i) => scale * (i + 1)));

  test.each([0, 2.4])('sends a search near %d on after a value that it has missed', (sigma) => {
    const halves = diagonalOf(Array(100).fill(0.5));
    for (const [A, M] of [[diagonal(100)], [diagonal(100, 0.5), halves]]) {
      hideSecondVector(2);
      expect([...eigshSync(A, { k: 4, M, sigma }).values.readSync()]).toEqual(near([1, 2, 3, 4], 1e-9));
      jest.restoreAllMocks();
    }
  });

  test('refuses the result if the value never turns up', () => {
    hideSecondVector(Infinity);
    expect(() => eigshSync(diagonal(2100), { k: 4, sigma: 0 })).toThrow(
      failure('ConvergenceError', /inertia shows 4 eigenvalues .* only 3/),
    );
  });
});

describe("which: 'smallest'", () => {
  function methodFor(A, expected) {
    const [factorizes, improves] = [
      jest.spyOn(MultifrontalFactors, 'of'),
      jest.spyOn(LobpcgBlock.prototype, 'improve'),
    ];
    const { values } = eigshSync(A, { k: expected.length, which: 'smallest' });
    expect([...values.readSync()].map((value, at) => value / expected[at])).toEqual(
      near(
        expected.map(() => 1),
        1e-7,
      ),
    );
    return improves.mock.calls.length > 0
      ? 'multigrid'
      : factorizes.mock.calls.length > 0
        ? 'shift-invert'
        : 'plain';
  }

  test('iterates with a well-conditioned matrix itself', () => {
    expect(methodFor(gallery.poisson([8, 8, 8]), poissonSpectrum([8, 8, 8]).slice(0, 4))).toBe('plain');
  });

  test('factorizes a chain', () => {
    expect(methodFor(gallery.poisson([2000]), poissonSpectrum([2000]).slice(0, 4))).toBe('shift-invert');
  });

  test('turns to multigrid where the factors would not fit', () => {
    const grid = [400, 400];
    assumeSmallCpu();
    jest.spyOn(ShiftedSystems.prototype, 'cost').mockImplementation(function* () {});
    expect(methodFor(gallery.poisson(grid), poissonSpectrum(grid).slice(0, 2))).toBe('multigrid');
  });
});

describe.each([
  ['eigsh', eigsh],
  ['lobpcg', lobpcg],
])('%s refuses', (_, call) => {
  const K = gallery.poisson([30]);
  const band = (centre, below, above = below) =>
    sparseOf(
      [30, 30],
      Array.from({ length: 30 }, (_, i) => [
        [i, i, centre],
        [i, (i + 29) % 30, below],
        [i, (i + 1) % 30, above],
      ]).flat(),
    );

  test.each([
    [
      'a negative mass',
      () => diagonalOf([-1e-3, ...Array(29).fill(1)]),
      'ArgumentError',
      /positive semidefinite/,
    ],
    ['an indefinite M with a positive diagonal', () => band(1, 0.51), 'ArgumentError', /negative eigenvalue/],
    ['the same without its entries', () => matrixFree(band(1, 0.51)), 'ArgumentError', /negative eigenvalue/],
    ['an M that is not symmetric', () => band(4, 1, 0), 'ArgumentError', /Hermitian \(symmetric\) M/],
    [
      'the same without its entries',
      () => matrixFree(band(4, 1, 0)),
      'ArgumentError',
      /Hermitian \(symmetric\) M/,
    ],
    ['an M that is not finite', () => band(NaN, 0), 'ArgumentError', /M is not finite/],
    [
      'more values than are finite',
      () => diagonalOf([1, 1], [30, 30]),
      'ArgumentError',
      /at most 2 .* Lower k/,
    ],
    ['another shape', () => diagonalOf([1, 2]), 'ShapeError', /M is 2×2 but A is 30×30/],
    ['another dtype', () => band(4, 1).astype('float32'), 'DTypeError', /M is float32/],
    ['a vector', () => Vector.ones(30), 'ArgumentError', /diagonal/],
  ])('%s', async (_, make, name, message) => {
    await expect(call(K, { k: 3, M: make() })).rejects.toEqual(failure(name, message));
  });
});

test('names an unknown that has neither stiffness nor mass', () => {
  const [K, M] = [diagonalOf([1, 2, 3, 0]), diagonalOf([1, 1, 1, 0])];
  expect(() => eigshSync(K, { k: 2, M, sigma: 0 })).toThrow(/neither stiffness nor mass/);
});

test('finds all finite values by default if there are fewer than six', () => {
  const pencil = masslessPencil(3);
  expectModes(pencil, eigshSync(pencil.K, { M: pencil.M, sigma: 0 }), pencil.spectrum, 1e-10);
});
