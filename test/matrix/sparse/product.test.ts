import { Vector } from '../../../src';
import * as host from '../../support/numbers';
import { banded, expectProduct, fromRows, uploadMatrix } from '../../support/sparse';

describe.each(['csr', 'sell', 'dia'])('in %s', (format) => {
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
