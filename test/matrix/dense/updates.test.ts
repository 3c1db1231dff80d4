import fc from 'fast-check';
import { blas, Matrix, Vector } from '../../../src';
import * as host from '../../support/numbers';
import { conj, expectClose, failure, plus, times } from '../../support/numbers';
import { download, extents, matrixKinds, matrixOf, value, vectorKinds, vectorOf } from './views';

const terms = {
  ger: (alpha, x, y, i, j) => times(alpha, times(x[i], conj(y[j]))),
  geru: (alpha, x, y, i, j) => times(alpha, times(x[i], y[j])),
  her2: (alpha, x, y, i, j) => plus(terms.ger(alpha, x, y, i, j), terms.ger(conj(alpha), y, x, i, j)),
  syr2: (alpha, x, y, i, j) => plus(terms.geru(alpha, x, y, i, j), terms.geru(alpha, y, x, i, j)),
};

test.each([
  ['ger', 'float32'],
  ['syr2', 'float64'],
  ...Object.keys(terms).map((name) => [name, 'complex128']),
])('%s in %s agrees with the host', (name, dtype) => {
  const alpha = [0.5, host.isComplex(dtype) ? -2 : 0];
  fc.assert(
    fc.property(extents, extents, matrixKinds, vectorKinds, fc.nat(), (m, columns, kind, xKind, seed) => {
      const n = name.endsWith('2') ? m : columns;
      const [A, a] = matrixOf(kind, m, n, dtype, seed);
      const [x, xs] = vectorOf(xKind, m, dtype, seed + 1);
      const [y, ys] = vectorOf('packed', n, dtype, seed + 2);
      blas[name](value(dtype, alpha), x, y, A);
      const expected = a.map((old, k) => plus(old, terms[name](alpha, xs, ys, Math.floor(k / n), k % n)));
      expectClose(download(A), expected, 32 * host.epsilon(dtype));
    }),
    { numRuns: 6 },
  );
});

test('the vectors may be parts of the matrix', () => {
  const A = Matrix.from([
    [1, 2],
    [3, 4],
  ]);
  blas.ger(-1, A.column(0), A.row(0), A);
  expect([...A.readSync()]).toEqual([0, 0, 0, -2]);
});

test('a rank-2 update needs a square matrix', () => {
  expect(() => blas.syr2(1, Vector.ones(2), Vector.ones(3), Matrix.zeros(2, 3))).toThrow(
    failure('ShapeError'),
  );
});
