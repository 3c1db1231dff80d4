import fc from 'fast-check';
import { deviceGroup, distribute, gallery, Matrix, SparseMatrix, Vector } from '../../src';
import * as host from '../support/numbers';
import { multiply, scattered, tridiagonal, uploadMatrix } from '../support/sparse';
import { groupOf } from './support';

test('blocks are balanced by entries, not by rows', () => {
  const entries = [0, 1, 2, 3, 4, 5, 6].flatMap((i) =>
    (i === 0 ? [0, 1, 2, 3, 4, 5] : [i]).map((j) => [i, j]),
  );
  const [rows, columns] = [0, 1].map((axis) => entries.map((entry) => entry[axis]));
  using A = SparseMatrix.fromCOO({ shape: [7, 7], rows, columns, values: entries.map(() => 1) });
  expect(distribute(A, groupOf(2)).rowStarts).toEqual([0, 1, 7]);
  expect(distribute(A, groupOf(4), { weights: [0, 3, 1, 0] }).rowStarts).toEqual([0, 0, 4, 7, 7]);
});

test.each(['float64', 'complex64'])('%s products agree with the host for any split', (dtype) => {
  const anyWeights = fc.array(fc.nat(3), { minLength: 1, maxLength: 4 }).filter((all) => all.some(Boolean));
  fc.assert(
    fc.property(fc.nat(30), anyWeights, fc.integer({ min: 1, max: 1e6 }), (n, weights, seed) => {
      const matrix = scattered(dtype, [n, n], (i) => Math.min(n, i % 5), seed);
      const x = host.randomValues(dtype, n, seed);
      using A = uploadMatrix(dtype, matrix).toFormat('csr');
      using dA = distribute(A, groupOf(weights.length), { weights });
      using y = dA.matvec(host.flat(dtype, x));
      const error = host
        .pairs(dtype, y.readSync())
        .map((value, i) => host.minus(value, multiply(matrix, x)[i]));
      expect(y.length).toBe(n);
      expect(host.norm(error)).toBeLessThanOrEqual(20 * n * host.epsilon(dtype));
    }),
    { numRuns: 12 },
  );
});

test('a read sees the vector as it was, and a product may overwrite its input', async () => {
  using dA = distribute(uploadMatrix('float64', tridiagonal(4)), groupOf(3));
  const x = dA.scatter(Vector.from([1, 2, 3, 5]));
  const before = x.read();
  dA.apply(x, x);
  const after = x.read();
  x.dispose();
  expect([...(await before)]).toEqual([1, 2, 3, 5]);
  expect([...(await after)]).toEqual([0, 0, -1, 7]);
  expect(() => x.readSync()).toThrow(host.failure('DisposedError'));
});

test('bad input is refused', () => {
  using A = gallery.poisson([6]);
  const group = groupOf(2);
  const dA = distribute(A, group);
  const other = distribute(A, group, { weights: [1, 0] }).scatter(Vector.ones(6));
  const wide = SparseMatrix.fromCOO({ shape: [1, 2], rows: [0], columns: [1], values: [1] });
  for (const [name, call] of [
    ['ArgumentError', () => deviceGroup([])],
    ['ArgumentError', () => deviceGroup([0.5])],
    ['ArgumentError', () => distribute(A, [0, 1])],
    ['ArgumentError', () => distribute(A, group, { weight: [1, 1] })],
    ...[[1], [0, 0], [1, -1], [1, NaN], [1, Infinity]].map((weights) => [
      'ArgumentError',
      () => distribute(A, group, { weights }),
    ]),
    ['UnsupportedError', () => distribute(wide, group)],
    ['UnsupportedError', () => distribute(Matrix.zeros(2, 2), group)],
    ['UnsupportedError', () => dA.apply(Vector.ones(6), Vector.ones(6))],
    ['ShapeError', () => dA.scatter([1, 2])],
    ['ShapeError', () => dA.matvec(other)],
    ['DTypeError', () => dA.scatter(Vector.ones(6, { dtype: 'float32' }))],
  ])
    expect(call).toThrow(host.failure(name));
  dA.dispose();
  expect(() => dA.matvec(other)).toThrow(host.failure('DisposedError'));
});
