import fc from 'fast-check';
import {
  createSolver,
  currentContext,
  deviceGroup,
  distribute,
  gallery,
  Matrix,
  qr,
  solve,
  solveSync,
  SparseMatrix,
  Vector,
} from '../../../src';
import { fuzzing } from '../../robustness/fuzzing';
import { anySeed } from '../../support/matrices';
import { failure, flat, isComplex, isSingle, randomSource } from '../../support/numbers';
import { shortestFit } from './oracle';
import { forms, kinds, makeProblem, realRows } from './problems';

const list = (array) => Array.from(array.readSync());
const close = (values, digits = 7) => values.map((value) => expect.closeTo(value, digits));
const relativeError = (x, exact) =>
  Math.hypot(...exact.map((value, j) => value - x[j])) / Math.hypot(...exact);

describe.each([
  ['sparse', 'float64', 'auto'],
  ['sparse', 'float64', 'direct'],
  ['dense', 'float64', 'auto'],
  ['dense', 'float32', 'auto'],
  ['matrix-free', 'complex128', 'auto'],
])('%s %s by %s', (form, dtype, method) => {
  test.each(Object.keys(kinds))('a damped %s problem is solved as well as by QR', (kind) => {
    const exponents = isSingle(dtype) ? { min: -8, max: 12 } : { min: -20, max: 30 };
    const property = fc.property(anySeed, fc.boolean(), fc.integer(exponents), (seed, isWide, exponent) => {
      const { rows, b } = makeProblem(kind, dtype, seed, isWide && !isComplex(dtype));
      const damp = 2 ** exponent;
      const stacked = [...rows, ...rows[0].map((_, i) => rows[0].map((_, j) => [i === j ? damp : 0, 0]))];
      const side = flat(dtype, [...b, ...rows[0].map(() => [0, 0])]);
      const exact = shortestFit(realRows(dtype, stacked), side).x;
      using A = forms[form](dtype, rows);
      using result = solveSync(A, flat(dtype, b), { method, damp });
      using factored = qr(forms.dense(dtype, stacked));
      const errorOfQR = factored.deficiency ? 1 : relativeError(list(factored.solve(side)), exact);
      expect(relativeError(list(result.x), exact)).toBeLessThan(
        (isSingle(dtype) ? 3e-3 : 3e-6) + 100 * errorOfQR,
      );
    });
    fc.assert(property, { ...fuzzing(3), endOnFailure: true });
  });
});

/** diag(2, 1, 0), whose damped fit to ones is s / (s² + damp²). */
const singular = () => SparseMatrix.fromDiagonals([[2, 1, 0]]);

test.each([
  {},
  { method: 'lsqr' },
  { method: 'direct' },
  { preconditioner: 'jacobi' },
  { x0: [5, 5, 5] },
  { mixedPrecision: true },
])('a singular square matrix is damped with %j, and the residual leaves the penalty out', (options) => {
  const { x, residual } = solveSync(singular(), [1, 1, 1], { damp: 1, ...options });
  expect([...list(x), residual]).toEqual(close([0.4, 0.5, 0, Math.hypot(0.2, 0.5, 1) / Math.sqrt(3)]));
});

test('an operator may be Hermitian and async, and b may have several columns', async () => {
  const A = singular();
  const apply = async (x, y) => {
    await new Promise(setImmediate);
    A.apply(x, y);
  };
  const B = [
    [1, 0],
    [1, 0],
    [1, 0],
  ];
  const { x, columns } = await solve({ shape: A.shape, dtype: A.dtype, hermitian: true, apply }, B, {
    damp: 2,
  });
  expect(list(x)).toEqual(close([0.25, 0, 0.2, 0, 0, 0]));
  expect(columns.map(({ residual }) => residual)).toEqual(close([Math.hypot(0.5, 0.8, 1) / Math.sqrt(3), 0]));
});

test.each([
  [700, 600],
  [330, 600],
  [1, 200],
])('the QR of a damped %d×%d matrix, which skips the zeros of the penalty, needs no help', (m, n) => {
  const [A, b] = [Matrix.random(m, n, { seed: 1 }).sub(0.5), Vector.random(m, { seed: 2 })];
  const exact = solveSync(A.T.matmul(A).add(Matrix.identity(n).mul(4)), A.T.matvec(b)).x;
  const { x, attempts } = solveSync(A, b, { damp: 2 });
  expect(attempts).toMatchObject([{ method: 'direct', preconditioner: 'qr', iterations: 1 }]);
  expect(x.sub(exact).norm() / exact.norm()).toBeLessThan(1e-12);
});

test.each([
  ['float64', 1e-6],
  ['complex128', 3],
])('a very wide %s matrix is factored in its row space, with damp %d', (dtype, damp) => {
  const [m, n] = [7, 20_000];
  const next = randomSource(1);
  const scales = Vector.from(Array.from({ length: n }, () => 10 ** (4 * next()))).astype(dtype);
  const [A, b] = [Matrix.random(m, n, { dtype, seed: 1 }).mul(scales), Vector.random(m, { dtype, seed: 2 })];
  const gram = A.matmul(A.H).add(Matrix.identity(m, { dtype }).mul(damp ** 2));
  const exact = A.H.matvec(qr(gram).solve(b));
  const { x, attempts } = solveSync(A, b, { damp });
  expect(attempts).toMatchObject([{ method: 'direct', preconditioner: 'qr' }]);
  expect(x.sub(exact).norm() / exact.norm()).toBeLessThan(1e-6);
});

test.each([1e-7, 1e-9, 1e-13, 1e-16])(
  'damp %d leaves no rounding errors in the null space, or the solve says so',
  (damp) => {
    const D = SparseMatrix.fromDiagonals([-1, 1], { offsets: [0, 1], shape: [7, 8] });
    const gradient = SparseMatrix.block([
      [D.kron(SparseMatrix.identity(8))],
      [SparseMatrix.identity(8).kron(D)],
    ]);
    for (const A of [gradient, gradient.T, gradient.T.toDense()]) {
      const b = Vector.random(A.shape[0], { seed: 1 });
      const shortest = solveSync(A, b).x;
      const { x, converged, attempts } = solveSync(A, b, { damp, onFailure: 'return' });
      if (converged) expect(x.sub(shortest).norm() / shortest.norm()).toBeLessThan(2e-4);
      else expect(attempts.at(-1).cause).toMatch(/damp may be too small/);
    }
  },
);

test.each([0, 3, 300])('with no rows, damp alone makes all %d unknowns zero', (columns) => {
  const dense = Matrix.zeros(0, columns);
  for (const A of [dense, SparseMatrix.fromDense(dense)])
    expect(list(solveSync(A, [], { damp: 1, x0: Vector.ones(columns) }).x)).toEqual(Array(columns).fill(0));
});

test('a solver follows new values, and gives its memory back', () => {
  const [b, out] = [Vector.ones(3), Vector.zeros(3)];
  const { bytesInUse } = currentContext().stats;
  const A = singular();
  const solver = createSolver(A, { damp: 1 });
  solver.apply(b, out);
  A.setValues([1, 3, 1]);
  solver.apply(b, out);
  solver.dispose();
  A.dispose();
  expect(list(out)).toEqual(close([0.5, 0.3, 0.5]));
  expect(currentContext().stats.bytesInUse).toBeLessThanOrEqual(bytesInUse);
});

test('what does not go with damp is named', () => {
  const attempt =
    (options, A = singular(), b = [1, 1, 1]) =>
    () =>
      solveSync(A, b, { damp: 1, ...options });
  for (const damp of [-1, NaN, Infinity, '1'])
    expect(attempt({ damp })).toThrow(failure('ArgumentError', /damp must/));
  expect(attempt({ method: 'cg' })).toThrow(failure('ArgumentError', /least squares/));
  expect(attempt({ nullSpace: 'constant' })).toThrow(failure('ArgumentError', /nullSpace/));
  expect(attempt({}, singular(), [1, 1])).toThrow(failure('ShapeError', /3×3/));
  expect(attempt({}, { shape: [3, 3], dtype: 'float64', apply: (x, y) => y.assign(x) })).toThrow(
    failure('ArgumentError', /applyAdjoint/),
  );
  expect(attempt({}, distribute(gallery.poisson([3]), deviceGroup([0])))).toThrow(
    failure('UnsupportedError', /damp/),
  );
});
