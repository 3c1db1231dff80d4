import { SparseMatrix, solveSync, Vector } from '../../../src';
import * as host from '../../support/numbers';
import { banded, expectProduct, fromRows, scattered, uploadMatrix } from '../../support/sparse';

describe.each(['csr', 'dcsr', 'coo', 'dia', 'ell', 'sell', 'hyb'])('in %s', (format) => {
  test('padding never meets an infinity in x', () => {
    const A = uploadMatrix(
      'float64',
      fromRows([
        [1, 0, 0],
        [0, 2, 0],
        [0, 1, 3],
      ]),
    ).toFormat(format);
    expect([...A.matvec([Infinity, 1, 1]).readSync()]).toEqual([Infinity, 2, 4]);
  });

  test('empty rows clear a dirty output', () => {
    const matrix = { shape: [4, 4], entries: [[1, 2, [3, 0]]] };
    const y = Vector.full(4, NaN);
    uploadMatrix('float64', matrix).toFormat(format).apply(Vector.ones(4), y);
    expect([...y.readSync()]).toEqual([0, 3, 0, 0]);
  });

  test.each([
    [0, 0],
    [0, 3],
    [3, 0],
    [3, 3],
  ])('an empty %i×%i matrix', (...shape) => {
    const matrix = { shape, entries: [] };
    expectProduct(uploadMatrix('float64', matrix).toFormat(format), matrix);
  });

  test.each([31, 32, 33, 127, 128, 129, 1025])('2·I at n = %i', (n) => {
    const A = uploadMatrix(
      'float64',
      banded([n, n], [0], () => [2, 0]),
    ).toFormat(format);
    expect([...A.matvec(Vector.ones(n)).readSync()]).toEqual(Array(n).fill(2));
  });
});

test.each(['coo', 'hyb'])('compressed values in %s', (format) => {
  const matrix = banded([4000, 4000], [-1, 0, 1, 3900], (i, j) => [((i + j) % 5) / 7, 0]);
  expectProduct(uploadMatrix('float64', matrix).toFormat(format), matrix);
});

test('32 diagonals fit their format, and 33 do not', () => {
  const matrix = (count) =>
    banded(
      [60, 60],
      Array.from({ length: count }, (_, d) => d - 16),
      (i, j) => [1 + ((i * j) % 5), 0],
    );
  expectProduct(uploadMatrix('float64', matrix(32)).toFormat('dia'), matrix(32));
  expect(() => uploadMatrix('float64', matrix(33)).toFormat('dia')).toThrow(host.failure('UnsupportedError'));
});

test('one full row is refused as ELLPACK, and solved in the other formats', () => {
  const n = 5000;
  const arrow = banded([n, n], [0], () => [2, 0]);
  for (let j = 1; j < n; j++) arrow.entries.push([0, j, [1 / n, 0]]);
  const A = uploadMatrix('float64', arrow);
  expect(() => A.toFormat('ell')).toThrow(
    host.failure('UnsupportedError', /25000000 slots for 9999 entries/),
  );
  const { x } = solveSync(A.toFormat('hyb'), A.matvec(Vector.ones(n)), {
    method: 'bicgstab',
    preconditioner: 'none',
  });
  expect(x.sub(1).norm(Infinity)).toBeLessThan(1e-6);
});

test('a matrix of mostly empty rows leaves them out, and keeps doing so with new values', () => {
  const A = SparseMatrix.fromCOO({
    shape: [100_000, 2],
    rows: [99_999, 31, 32],
    columns: [0, 1, 1],
    values: [1, 2, 3],
  });
  const y = A.setValues([4, 5, 6]).matvec([1, 10]);
  expect([A.format, y.sum(), ...[31, 32, 99_999].map((row) => y.getSync(row))]).toEqual([
    expect.stringMatching(/coo|dcsr/),
    114,
    50,
    60,
    4,
  ]);
});

test('very short rows of changing length, in the automatic format', () => {
  const matrix = scattered('float64', [5000, 5000], (_, next) => Math.floor(5 * next()), 1);
  const A = uploadMatrix('float64', matrix);
  expect(A.format).toBe(A.context.profile.style === 'cpu' ? 'ell' : 'sell');
  expectProduct(A, matrix);
});

test('operands may be strided, and may overlap', () => {
  const A = uploadMatrix(
    'float64',
    fromRows([
      [0, 1, 0],
      [0, 0, 2],
      [3, 0, 0],
    ]),
  );
  const x = Vector.from([1, 2, 3]);
  A.apply(x, x);
  expect([...x.readSync()]).toEqual([2, 6, 3]);
  const z = Vector.from([1, 0, 2, 0, 3, 0]);
  A.apply(z.slice(0, 6, 2), z.slice(5, 0, -2));
  expect([...z.readSync()]).toEqual([1, 3, 2, 6, 3, 2]);
});
