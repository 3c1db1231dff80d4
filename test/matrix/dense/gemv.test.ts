import fc from 'fast-check';
import { blas, createContext, Matrix, releaseContext, Scalar, SparseMatrix, Vector } from '../../../src';
import { Formula } from '../../../src/vector/formula';
import * as host from '../../support/numbers';
import { expectClose, failure, plus, times } from '../../support/numbers';
import {
  download,
  extents,
  matrixKinds,
  matrixOf,
  range,
  total,
  value,
  vectorKinds,
  vectorOf,
} from './views';

const list = (x) => [...x.readSync()];
const product = (a, x, m) => range(m).map((i) => total(x.map((xj, j) => times(a[i * x.length + j], xj))));

// The long shapes are cut into slices, or into several panels.
const longShapes = [
  [3, 50_021],
  [50_021, 3],
  [9, 20_011],
  [2100, 70],
];
const shapes = fc.tuple(extents, extents);

describe.each([...host.floatDTypes, 'int32'])('%s', (dtype) => {
  const eps = dtype === 'int32' ? 0 : host.epsilon(dtype);
  const [alpha, beta] = host.isComplex(dtype)
    ? [
        [2, -1],
        [-3, 0.5],
      ]
    : [
        [2, 0],
        [-3, 0],
      ];

  function checkProduct([m, n], kind, xKind, yKind, seed) {
    const [A, a] = matrixOf(kind, m, n, dtype, seed);
    const [x, xs] = vectorOf(xKind, n, dtype, seed + 1);
    const [y, ys] = vectorOf(yKind, m, dtype, seed + 2);
    blas.gemv(value(dtype, alpha), A, x, value(dtype, beta), y);
    const expected = product(a, xs, m).map((row, i) => plus(times(alpha, row), times(beta, ys[i])));
    expectClose(download(y), expected, 16 * eps * (n + 2));
  }

  test('gemv agrees with the host on every kind of view', () => {
    fc.assert(fc.property(shapes, matrixKinds, vectorKinds, vectorKinds, fc.nat(), checkProduct));
  });

  test('gemv agrees with the host on tall and wide matrices', () => {
    for (const shape of longShapes)
      for (const kind of ['row', 'column']) checkProduct(shape, kind, 'packed', 'packed', 1);
  });
});

test.each(['float64', 'complex64'])('sums and norms of %s agree with the host', (dtype) => {
  fc.assert(
    fc.property(shapes, matrixKinds, fc.nat(), ([m, n], kind, seed) => {
      const [A, a] = matrixOf(kind, m, n, dtype, seed);
      const rows = range(m).map((i) => a.slice(i * n, i * n + n));
      const columns = range(n).map((j) => rows.map((row) => row[j]));
      const bound = 4 * host.epsilon(dtype) * (m + 1) * (n + 1);
      expectClose(download(A.sum({ axis: 1 })), rows.map(total), bound);
      expectClose(download(A.sum({ axis: 0 })), columns.map(total), bound);
      const greatest = (lines) =>
        Math.max(0, ...lines.map((line) => line.reduce((sum, z) => sum + host.abs(z), 0)));
      expectClose(
        [A.sum(), A.norm(), A.norm(1), A.norm(Infinity)].map(host.pair),
        [total(a), ...[host.norm(a), greatest(columns), greatest(rows)].map(host.pair)],
        bound,
      );
    }),
    { numRuns: 15 },
  );
});

const A = () =>
  Matrix.from([
    [1, 2],
    [3, 4],
  ]);
const doubling = { shape: [2, 2], dtype: 'float64', apply: (x, y) => blas.axpby(2, x, 0, y) };
const sparse = () => SparseMatrix.fromCOO({ shape: [2, 2], rows: [0, 1], columns: [0, 1], values: [2, 2] });

test('beta = 0 never reads the output, on the host or on the device', () => {
  for (const [operator, expected] of [
    [A(), [3, 7]],
    [doubling, [2, 2]],
    [sparse(), [2, 2]],
  ]) {
    for (const zero of [0, Scalar.from(0)]) {
      const y = Vector.full(2, NaN);
      blas.gemv(1, operator, Vector.ones(2), zero, y);
      expect(list(y)).toEqual(expected);
    }
  }
});

test('the output may be an input, or part of the matrix', () => {
  for (const [operator, expected] of [
    [A(), [11, 24]],
    [doubling, [5, 10]],
    [sparse(), [5, 10]],
  ]) {
    const x = Vector.from([1, 2]);
    blas.gemv(Scalar.from(2), operator, x, 1, x);
    expect(list(x)).toEqual(expected);
  }
  const B = A();
  blas.gemv(1, B, B.row(0), 0, B.column(1));
  expect(list(B)).toEqual([1, 5, 3, 11]);
});

test('a sparse product reads and writes conjugated views', () => {
  const i = { re: 0, im: 1 };
  const Z = Matrix.from([
    [i, i],
    [1, 1],
  ]).H;
  blas.gemv(i, sparse().astype('complex128'), Z.column(0), 1, Z.column(1));
  expect(list(Z.column(1))).toEqual([3, 0, 3, 0]);
});

test('an async operator makes gemv async', async () => {
  const slow = { ...doubling, apply: async (x, y) => y.write((await x.read()).reverse()) };
  const [x, y] = [Vector.from([1, 2]), Vector.ones(2)];
  const done = blas.gemv(10, slow, x, 1, y);
  x.dispose();
  await done;
  expect(list(y)).toEqual([21, 11]);
});

test('a matrix is an operator: in formulas, in recordings, and as its adjoint', () => {
  const [x, r] = [Vector.ones(2), Vector.zeros(2)];
  new Formula('r = A(x) \n r = x - r').run('float64', { r, x, A: A() });
  expect(list(r)).toEqual([-2, -6]);
  x.context.record(() => A().apply(x, x)).replay(2);
  expect(list(x)).toEqual([17, 37]);

  const y = Vector.zeros(1, { dtype: 'complex128' });
  Matrix.from([[{ re: 0, im: 1 }], [2]]).applyAdjoint(Vector.ones(2, { dtype: 'complex128' }), y);
  expect(y.getSync(0)).toEqual({ re: 2, im: -1 });
});

test.each([31, 32, 33, 127, 128, 129])('2·I doubles a vector of %i ones', (n) => {
  expect(list(Matrix.identity(n).mul(2).matvec(Array(n).fill(1)))).toEqual(Array(n).fill(2));
});

test('a product runs in the context of its operands', () => {
  const { id } = createContext();
  const B = Matrix.identity(2, { context: id });
  expect(B.matvec([1, 2]).context.id).toBe(id);
  expect(() => B.matvec(Vector.ones(2))).toThrow(failure('ContextMismatchError'));
  releaseContext(id);
});

test('bad operands are named', () => {
  const x = Vector.ones(2);
  expect(() => A().matvec([1, 2, 3])).toThrow(failure('ShapeError', /x has 3.*2/));
  expect(() => A().astype('float32').apply(x, x)).toThrow(failure('DTypeError', /astype/));
  expect(() => blas.gemv(1, [[1]], x, 0, x)).toThrow(failure('ArgumentError', /operator/));
  expect(() => blas.gemv('1', A(), x, 0, x)).toThrow(failure('ArgumentError'));
  expect(() => A().norm(2)).toThrow(failure('ArgumentError', /singular value/));
  expect(() => A().sum({ axis: 2 })).toThrow(failure('ArgumentError', /axis/));
});
