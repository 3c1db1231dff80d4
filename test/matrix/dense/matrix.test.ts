import { inspect } from 'node:util';
import fc from 'fast-check';
import ndarray from 'ndarray';
import { currentContext, expr, Matrix, Scalar, Vector } from '../../../src';
import { dtypeNames } from '../../../src/dtype';
import { mayOverlap } from '../../../src/vector/layout';
import * as host from '../../support/numbers';
import { expectClose, failure } from '../../support/numbers';
import { download, extents, matrixKinds, matrixOf, range } from './views';

const list = (x) => [...x.readSync()];
const counting = (m, n) => Matrix.from(range(m * n), { shape: [m, n] });

test.each(['float32', 'complex128'])('%s expressions take any views as operands and targets', (dtype) => {
  fc.assert(
    fc.property(extents, extents, matrixKinds, matrixKinds, fc.nat(), (m, n, first, second, seed) => {
      const [[A, a], [B, b]] = [matrixOf(first, m, n, dtype, seed), matrixOf(second, m, n, dtype, seed + 1)];
      A.assign(expr`${A} * ${B} + ${B}`);
      expectClose(
        download(A),
        a.map((old, k) => host.plus(host.times(old, b[k]), b[k])),
        8 * host.epsilon(dtype),
      );
    }),
    { numRuns: 15 },
  );
});

test.each(dtypeNames)('%s is transposed across tile edges', (dtype) => {
  for (const [m, n] of [
    [16, 16],
    [33, 71],
    [130, 64],
  ]) {
    const [A, a] = matrixOf('block', m, n, dtype, m);
    expectClose(
      download(A.H),
      range(m * n).map((k) => host.conj(a[(k % m) * n + Math.floor(k / m)])),
      0,
    );
  }
});

test('tall and wide matrices change their order, and long ones are swept by many groups', () => {
  for (const [m, n] of [
    [3, 9001],
    [9001, 3],
    [300, 301],
  ]) {
    const A = counting(m, n);
    expect(list(A.T)).toEqual(range(m * n).map((k) => (k % m) * n + Math.floor(k / m)));
    expect(A.slice([], [1]).sum()).toBe((m * n * (m * n - 1)) / 2 - (n * m * (m - 1)) / 2);
  }
});

const ranges = fc.tuple(
  fc.integer({ min: -7, max: 7 }),
  fc.constantFrom(undefined, -1, 0, 3, 9),
  fc.constantFrom(1, 2, -1, -3),
);
const views = fc.tuple(ranges, ranges, fc.boolean());
const viewOf = (A, [rows, columns, turns]) => (turns ? A.T : A).slice(rows, columns);

test('views that share an element are known to overlap, and others often known not to', () => {
  const A = counting(6, 7);
  fc.assert(
    fc.property(views, views, (first, second) => {
      const [a, b] = [viewOf(A, first), viewOf(A, second)];
      const elements = list(b);
      if (list(a).some((element) => elements.includes(element))) expect(mayOverlap(a, b)).toBe(true);
    }),
    { numRuns: 500 },
  );
  expect(mayOverlap(A.column(0), A.column(6))).toBe(false);
  expect(mayOverlap(A.slice([], [0, 3]), A.slice([1], [3]))).toBe(false);
});

test('a matrix can be assigned its own transpose, or a shifted part of itself', () => {
  const A = counting(40, 40);
  const expected = list(A.T);
  expect(list(A.assign(A.T))).toEqual(expected);
  const B = counting(3, 3);
  B.slice([1], [1]).assign(B.slice([0, 2], [0, 2]));
  expect(list(B)).toEqual([0, 1, 2, 3, 0, 1, 6, 3, 4]);
});

test('rows, columns, diagonals and elements are views', async () => {
  const A = counting(3, 4);
  expect(
    [A.row(-1), A.column(1), A.diagonal(), A.diagonal(2), A.diagonal(-2), A.diagonal(9)].map(list),
  ).toEqual([[8, 9, 10, 11], [1, 5, 9], [0, 5, 10], [2, 7], [8], []]);
  A.T.set(3, 0, -1).set(0, 2, Scalar.from(-2));
  const before = A.get(0, -1);
  A.diagonal(3).assign(5);
  expect([await before, A.getSync(0, 3), A.getSync(2, 0)]).toEqual([-1, 5, -2]);
});

test('A.H conjugates what is read and what is written', () => {
  const A = Matrix.from([
    [
      { re: 1, im: 2 },
      { re: 3, im: 4 },
    ],
    [5, 6],
  ]);
  expect(list(A.H)).toEqual([1, -2, 5, -0, 3, -4, 6, -0]);
  A.H.row(1).assign({ re: 7, im: 8 });
  expect(list(A.H.H)).toEqual([1, 2, 7, -8, 5, 0, 7, -8]);
  expect(A.H.getSync(1, 0)).toEqual({ re: 7, im: 8 });
  expect(list(A.H.imag())).toEqual([-2, -0, 8, 8]);
  expect(() => A.H.handle).toThrow(failure('UnsupportedError', /clone/));
});

test('a row-major and a column-major matrix add up', () => {
  const [byRow, byColumn] = [
    Matrix.from([
      [1, 2],
      [3, 4],
    ]),
    Matrix.from([1, 3, 2, 4], { shape: [2, 2], order: 'column' }),
  ];
  expect([byRow.add(byColumn), byColumn.add(byRow), byColumn.add([1, 2, 3, 4])].map(list)).toEqual(
    Array(3).fill([2, 4, 6, 8]),
  );
});

test('factories', () => {
  expect(list(Matrix.identity(2, { dtype: 'int8', order: 'column' }))).toEqual([1, 0, 0, 1]);
  expect(list(Matrix.random(3, 5, { seed: 7, order: 'column' }))).toEqual(
    list(Vector.random(15, { seed: 7 })),
  );
  expect(Matrix.from([Float32Array.of(1, 2), Float32Array.of(3, 4)]).dtype).toBe('float32');
  expect(list(Matrix.from([[1, 2]], { dtype: 'complex64' }))).toEqual([1, 0, 2, 0]);
  expect([Matrix.from([]).shape, Matrix.from([[], []]).shape]).toEqual([
    [0, 0],
    [2, 0],
  ]);
});

test('a wrapped buffer is shared, in either order', () => {
  const x = Vector.from(range(6));
  const A = Matrix.wrap(x.handle, { shape: [2, 3], order: 'column' });
  expect(list(A)).toEqual([0, 2, 4, 1, 3, 5]);
  A.row(0).assign(9);
  expect(list(x)).toEqual([9, 1, 9, 3, 9, 5]);
});

test('ndarray views of any strides go in, and come out', async () => {
  for (const data of [Float32Array.from(range(60)), range(60), BigInt64Array.from(range(60), BigInt)]) {
    const cube = ndarray(data, [3, 4, 5]);
    for (const view of [
      cube.pick(1),
      cube.pick(null, 2).transpose(1, 0),
      cube.pick(null, null, 4).lo(1, 0).step(-1, 2),
      cube.pick(0).hi(0, 2),
    ]) {
      const [m, n] = view.shape;
      const back = await Matrix.from(view).toNdarray();
      expect(back.shape).toEqual([m, n]);
      expect([...back.data]).toEqual(range(m * n).map((k) => view.get(Math.floor(k / n), k % n)));
    }
  }
  const Z = Matrix.random(2, 3, { dtype: 'complex64' });
  expect(list(Matrix.from(Z.toNdarraySync().transpose(1, 0, 2), { dtype: 'complex64' }))).toEqual(list(Z.T));
});

test('console.log shows the elements, or the corners', () => {
  expect(
    inspect(
      Matrix.from([
        [1, -20],
        [1 / 3, 4],
      ]),
    ),
  ).toBe('Matrix(2×2) float64 [\n  [          1, -20 ],\n  [ 0.33333333,   4 ]\n]');
  expect(inspect(counting(100, 100)).split('\n').slice(3, 6)).toEqual([
    '  [  200,  201,  202, …,  297,  298,  299 ],',
    '  [    …,    …,    …, …,    …,    …,    … ],',
    '  [ 9700, 9701, 9702, …, 9797, 9798, 9799 ],',
  ]);
  expect(inspect(Vector.from(range(50)))).toBe('Vector(50) float64 [ 0, 1, 2, …, 47, 48, 49 ]');
  const z = Scalar.from({ re: 0.1, im: -2 }, { dtype: 'complex64' });
  expect(inspect(z)).toBe('Scalar complex64 0.1-2i');
  z.dispose();
  expect(inspect(z)).toBe('Scalar complex64 <disposed>');
});

test('bad input is named, and leaves no memory in use', () => {
  const A = counting(2, 3);
  const before = currentContext().stats.bytesInUse;
  expect(() => Matrix.from([[1, 2], [3]])).toThrow(failure('ShapeError', /Row 1/));
  expect(() => Matrix.from([1, 2, 3])).toThrow(failure('ShapeError', /shape/));
  expect(() => Matrix.from([1, 2, 3], { shape: [2, 2] })).toThrow(failure('ShapeError', /4.*3/));
  expect(() => Matrix.zeros(2, 2, { order: 'F' })).toThrow(failure('ArgumentError', /row, column/));
  expect(() => Matrix.zeros(2, 1.5)).toThrow(failure('ShapeError'));
  expect(() => A.row(2)).toThrow(failure('ShapeError', /row 2/));
  expect(() => A.getSync(0, 3)).toThrow(failure('ShapeError', /column 3/));
  expect(() => A.slice(0, 1)).toThrow(failure('ArgumentError', /ranges/));
  expect(() => A.add(A.T)).toThrow(failure('ShapeError'));
  expect(currentContext().stats.bytesInUse).toBeLessThanOrEqual(before);
});
