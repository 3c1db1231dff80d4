import { inspect } from 'node:util';
import fc from 'fast-check';
import {
  amg,
  createSolver,
  currentContext,
  gallery,
  Matrix,
  solve,
  solveSync,
  SparseMatrix,
  Vector,
} from '../../../../src';
import { network } from '../../../../src/cli/rehearsal-matrices';
import * as host from '../../../support/numbers';
import {
  banded,
  download,
  downloadMatrix,
  relativeResidual,
  scattered,
  upload,
  uploadMatrix,
} from '../../../support/sparse';

const { failure } = host;
const rightHandSide = (A) => upload(A.dtype, host.randomValues(A.dtype, A.shape[0], 1));
const methods = (M) => M.levels.map(({ method }) => method);

/** The iterations of a solve whose residual the host has confirmed. */
function iterationsFor(A, preconditioner, { b = rightHandSide(A), ...options } = {}) {
  const rtol = host.isSingle(A.dtype) ? 1e-4 : 1e-8;
  const { x, iterations } = solveSync(A, b, { preconditioner, rtol, maxIterations: 200, ...options });
  expect(relativeResidual(downloadMatrix(A), download(x), download(b))).toBeLessThan(1.1 * rtol);
  return iterations;
}

function applied(M, x) {
  const y = Vector.full(x.length, NaN, { dtype: x.dtype });
  M.apply(x, y);
  return y;
}

/** The Laplacian of a graph, plus `shift` on the diagonal. */
function laplacian(size, edges, shift = 0) {
  const entries = edges.flatMap(([i, j]) => [
    [i, i, [1, 0]],
    [j, j, [1, 0]],
    [i, j, [-1, 0]],
    [j, i, [-1, 0]],
  ]);
  for (let i = 0; i < size; i++) entries.push([i, i, [shift, 0]]);
  return uploadMatrix('float64', { shape: [size, size], entries });
}

const cube = gallery.poisson([16, 16, 16]);

describe('convergence', () => {
  test('iterations hardly grow with the grid', async () => {
    const small = iterationsFor(cube, 'amg');
    const large = gallery.poisson([48, 48, 48]);
    const result = await solve(large, rightHandSide(large), { preconditioner: 'amg' });
    expect(result).toMatchObject({ method: 'cg', preconditioner: 'amg' });
    expect(small).toBeLessThanOrEqual(16);
    expect(result.iterations).toBeLessThanOrEqual(1.5 * small);
  });

  test.each(['plain', 'smoothed', 'classical'])(
    '%s coarsening goes with every smoother and cycle',
    (coarsening) => {
      for (const smoother of ['chebyshev', 'jacobi', 'spai0']) {
        for (const cycle of ['V', 'W']) {
          using M = amg(cube, { coarsening, smoother, cycle, coarseSize: 40 });
          expect(methods(M).slice(0, 2)).toEqual([coarsening, coarsening]);
          expect(iterationsFor(cube, M)).toBeLessThanOrEqual(20);
        }
      }
    },
  );

  test.each([
    ['jumps', { coefficient: (x, y, z) => (((x >> 2) + (y >> 2) + (z >> 2)) % 3 ? 1 : 1e4) }],
    ['anisotropy', { anisotropy: [1e-3, 1, 1e-3] }],
  ])('diffusion with %s', (_, medium) => {
    expect(iterationsFor(gallery.diffusion([16, 16, 16], medium), 'amg')).toBeLessThanOrEqual(25);
  });

  test.each(['auto', 'smoothed', 'classical'])('convection with %s coarsening', (coarsening) => {
    const A = gallery.convectionDiffusion([16, 16, 16], { velocity: [(x, y) => y - 8, (x) => 8 - x, 1] });
    expect(iterationsFor(A, amg(A, { coarsening }), { method: 'gmres' })).toBeLessThanOrEqual(30);
  });

  test('rigid-body modes speed up elasticity, as a matrix or as a list', () => {
    const grid = [24, 5, 5];
    const [A, modes] = [gallery.elasticity(grid), gallery.rigidBodyModes(grid)];
    const list = [0, 1, 2, 3, 4, 5].map((k) => (k % 2 ? modes.column(k) : modes.column(k).readSync()));
    const [translations, all, listed] = [list.slice(0, 3), modes, list].map((nearNullSpace) =>
      amg(A, { blockSize: 3, nearNullSpace, coarseSize: 60 }),
    );
    modes.dispose();
    const iterations = iterationsFor(A, all);
    expect(iterations).toBeLessThanOrEqual(25);
    expect(iterationsFor(A, listed)).toBe(iterations);
    expect(iterationsFor(A, translations)).toBeGreaterThan(1.3 * iterations);
  });

  test.each(['V', 'W'])('a condition number of 1e10 under a %s-cycle in single precision', (cycle) => {
    const A = gallery.poisson([150_000]);
    const M = amg(A, { coarsening: 'smoothed', cycle });
    expect(M.levels.slice(0, 2).map(({ dtype }) => dtype)).toEqual([
      'float32',
      cycle === 'V' ? 'float32' : 'float64',
    ]);
    const b = A.matvec(Vector.random(150_000, { seed: 1 }));
    expect(solveSync(A, b, { preconditioner: M, maxIterations: 50 }).iterations).toBeLessThanOrEqual(20);
  });

  test('a singular matrix with a consistent right-hand side', () => {
    const edges = downloadMatrix(cube).entries.filter(([i, j]) => i < j);
    const A = laplacian(16 ** 3, edges);
    expect(iterationsFor(A, 'amg', { b: A.matvec(rightHandSide(A)) })).toBeLessThanOrEqual(20);
  });

  test('complex values, in both precisions of the cycle', () => {
    const { shape, entries } = downloadMatrix(gallery.poisson([30, 30]));
    const damped = entries.map(([i, j, [value]]) => [i, j, [value, i === j ? 0.05 : 0.1 * value]]);
    const A = uploadMatrix('complex128', { shape, entries: damped });
    const M = amg(A, { coarsening: 'smoothed' });
    expect(M.levels[0].dtype).toBe('complex64');
    expect(iterationsFor(A, M, { method: 'bicgstab' })).toBeLessThanOrEqual(15);
  });
});

describe('the cycle', () => {
  test('is symmetric and positive definite for any such matrix', () => {
    const options = fc.record({
      coarsening: fc.constantFrom('auto', 'plain', 'smoothed', 'classical'),
      smoother: fc.constantFrom('chebyshev', 'jacobi', 'spai0'),
      cycle: fc.constantFrom('auto', 'V', 'W'),
      sweeps: fc.integer({ min: 1, max: 3 }),
      coarseSize: fc.integer({ min: 1, max: 20 }),
    });
    const property = fc.property(
      fc.integer({ min: 1, max: 150 }),
      fc.nat(),
      options,
      (size, seed, chosen) => {
        const A = laplacian(
          size,
          scattered('float64', [size, size], (_, next) => 3 * next() - 1, seed).entries,
          0.01,
        );
        using M = amg(A, { ...chosen, precision: 'full' });
        const [x, y] = [1, 2].map((k) => Vector.random(size, { seed: seed + k }).sub(0.5));
        const [Mx, My] = [applied(M, x), applied(M, y)];
        expect(Math.abs(y.dot(Mx) - x.dot(My))).toBeLessThan(1e-11 * Mx.norm() * y.norm());
        expect(x.dot(Mx)).toBeGreaterThan(0);
      },
    );
    fc.assert(property, { numRuns: 40, seed: 7 });
  });

  test('gives the same bits from another set-up, from a recording, and in place', () => {
    const x = rightHandSide(cube);
    const expected = applied(amg(cube), x).readSync();
    const [M, y] = [amg(cube), x.clone()];
    currentContext()
      .record(() => M.apply(y, y))
      .replay();
    expect(y.readSync()).toEqual(expected);
  });

  test.each([
    ['constant', 1],
    ['few', (x) => 0.1 + (x % 3)],
    ['many', (x, y, z) => 2 + Math.sin(x + 16 * y + 256 * z)],
  ])('differs only by rounding between precisions and formats, with %s values', (_, coefficient) => {
    const A = gallery.diffusion([16, 16, 16], { coefficient });
    const x = rightHandSide(A);
    const exact = applied(amg(A, { precision: 'full' }), x);
    for (const format of ['dia', 'csr']) {
      const error =
        applied(amg(A.toFormat(format)), x)
          .sub(exact)
          .norm() / exact.norm();
      expect(error).toBeGreaterThan(0);
      expect(error).toBeLessThan(1e-5);
    }
  });

  test('takes vectors beyond the range of single precision', () => {
    const [M, x] = [amg(cube), rightHandSide(cube)];
    for (const scale of [0, 2 ** -600, 2 ** 600])
      expect(applied(M, x.mul(scale)).sub(applied(M, x).mul(scale)).norm()).toBe(0);
  });

  test.each([
    [1, 'auto', 'float32'],
    [1, 'full', 'float64'],
    [1e-60, 'auto', 'float64'],
    [-1e60, 'auto', 'float64'],
  ])("for values near %s, precision '%s' is %s", (scale, precision, dtype) => {
    const A = cube.clone().setValues(cube.toCSRSync().values.map((value) => scale * value));
    const M = amg(A, { precision });
    expect(M.levels[0].dtype).toBe(dtype);
    expect(iterationsFor(A, M, { method: 'cg' })).toBeLessThanOrEqual(16);
  });

  test('solves a small matrix at once, and leaves a dominant diagonal to the smoother', () => {
    expect(iterationsFor(gallery.poisson([7, 7]), 'amg')).toBe(1);
    const A = uploadMatrix(
      'float64',
      banded([900, 900], [-1, 0, 1], (i, j) => [i === j ? 20 : -1, 0]),
    );
    expect(methods(amg(A))).toEqual(['smoother']);
    expect(iterationsFor(A, 'amg')).toBeLessThanOrEqual(8);
    const empty = SparseMatrix.fromCOO({ shape: [0, 0], rows: [], columns: [], values: [] });
    expect(applied(amg(empty), Vector.zeros(0)).length).toBe(0);
  });
});

describe('new values', () => {
  test('keep the levels, and give the cycle for those values', () => {
    const A = gallery.diffusion([16, 16, 16], { coefficient: (x, y) => 4 ** Math.sin(x * y) });
    const [M, x] = [amg(A), rightHandSide(A)];
    const [levels, before] = [M.levels, applied(M, x)];
    const { values } = A.toCSRSync();
    A.setValues(values.map((value) => 4 * value));
    expect(applied(M, x).mul(4).sub(before).norm()).toBeLessThan(1e-6 * before.norm());

    A.setValues(cube.toCSRSync().values);
    expect(M.levels).toEqual(levels);
    expect(amg(A).levels).not.toEqual(levels);
    expect(iterationsFor(A, M)).toBeLessThanOrEqual(20);

    A.setValues(values.map((value) => 1e-70 * value));
    expect(iterationsFor(A, M)).toBeLessThanOrEqual(20);
  });

  test('leave nothing behind once all is disposed of', () => {
    const context = currentContext();
    const { values } = cube.toCSRSync();
    const b = rightHandSide(cube);
    const before = context.stats.bytesInUse;
    for (const options of [{}, { coarsening: 'classical' }, { nearNullSpace: [b], blockSize: 2 }]) {
      using A = gallery.poisson([16, 16, 16]);
      using M = amg(A, options);
      using solver = createSolver(A, { preconditioner: M });
      solver.solveSync(b).dispose();
      A.setValues(values);
      solver.solveSync(b).dispose();
    }
    expect(context.stats.bytesInUse).toBeLessThanOrEqual(before);
  });
});

test('it prints its hierarchy', () => {
  const M = amg(cube);
  expect(M.levels[0]).toEqual({ rows: 4096, nnz: cube.nnz, visits: 1, dtype: 'float32', method: 'plain' });
  expect(inspect(M)).toMatch(
    /^AMG with a chebyshev smoother\n.*\n +0 +4096 +27136 +6\.6 +1 +float32 +plain\n[^]* direct\ngrid complexity 1\.\d\d/,
  );
});

describe('a network', () => {
  test('whose coarsest level is a star', () => {
    const size = 6001;
    const firsts = Array.from({ length: 2000 }, (_, chain) => 3 * chain + 1);
    const chains = firsts.flatMap((first) => [
      [first, first + 1],
      [first + 1, first + 2],
    ]);
    const spokes = firsts.map((first) => [0, first]);
    const A = laplacian(size, chains)
      .add(laplacian(size, spokes).mul(0.01))
      .add(laplacian(size, [[0, 1]]).mul(10))
      .add(SparseMatrix.fromCOO({ shape: [size, size], rows: [0], columns: [0], values: [1] }));
    expect(iterationsFor(A, 'amg')).toBeLessThanOrEqual(20);
  });

  test('whose smoothed levels would together fill in too much', () => {
    using A = network('float64', 500_000, 1, 8);
    using b = A.matvec(Vector.random(500_000, { seed: 1 }));
    using result = solveSync(A, b, { preconditioner: 'amg' });
    expect(result.iterations).toBeLessThanOrEqual(45);
  });
});

describe('refusals', () => {
  test('a hierarchy that would fill in, which the default avoids', () => {
    const size = 30_000;
    const hubs = scattered('float64', [size, size], () => 4, 1).entries.map(([i, j]) => [
      i,
      Math.floor(j ** 2 / size),
    ]);
    const A = laplacian(size, hubs, 0.1);
    expect(() => amg(A, { coarsening: 'classical' }).setUpSync()).toThrow(
      failure('UnsupportedError', /AMG does not suit this matrix: .* (terms|entries)/),
    );
    expect(iterationsFor(A, 'amg')).toBeLessThanOrEqual(25);
  });

  test('coarsening that stalls', () => {
    const A = gallery.poisson([2000]);
    const nearNullSpace = [1, 2, 3, 4, 5].map((seed) => Vector.random(2000, { seed }));
    expect(() => amg(A, { nearNullSpace }).setUpSync()).toThrow(failure('UnsupportedError', /stalls/));
  });

  test('a missing diagonal, and a dense matrix', () => {
    const A = SparseMatrix.fromCOO({ shape: [2, 2], rows: [0, 1], columns: [1, 0], values: [2, 3] });
    expect(() => amg(A).setUpSync()).toThrow(failure('SingularMatrixError', /row 0/));
    expect(() => amg(Matrix.identity(2)).setUpSync()).toThrow(failure('UnsupportedError', /SparseMatrix/));
  });

  test.each([
    [{ smother: 'jacobi' }, 'ArgumentError', /Unknown option/],
    [{ cycle: 'F' }, 'ArgumentError', /V, W/],
    [{ sweeps: 0 }, 'ArgumentError', /sweeps/],
    [{ coarseSize: 1e6 }, 'ArgumentError', /to 4096/],
    [{ threshold: NaN }, 'ArgumentError', /threshold/],
    [{ blockSize: 3 }, 'ShapeError', /does not divide/],
    [{ blockSize: 2, coarsening: 'classical' }, 'ArgumentError', /smoothed/],
    [{ nearNullSpace: [] }, 'ArgumentError', /list of 1 to/],
    [{ nearNullSpace: [[1, 2]] }, 'ShapeError', /length 4096/],
  ])('%j', (options, name, message) => {
    expect(() => amg(cube, options)).toThrow(failure(name, message));
  });
});
