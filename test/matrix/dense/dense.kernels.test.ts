import { blas, evaluate, expr, Matrix, Vector } from '../../../src';
import { deviceDTypes, real } from '../../support/device';
import * as host from '../../support/numbers';
import { conj, expectClose, plus, times } from '../../support/numbers';
import { download, matrixOf, range, total, vectorOf } from './views';

const complex = deviceDTypes.at(-1);

// The last two shapes are cut into slices.
test.each([
  ['block', 37, 45],
  ['column', 37, 45],
  ['row', 1, 33_001],
  ['column', 2, 17_001],
])('a %s matrix of %i×%i times a vector', (kind, m, n) => {
  const [[A, a], [x, xs]] = [matrixOf(kind, m, n, real, 1), vectorOf('packed', n, real, 2)];
  const expected = range(m).map((i) => total(xs.map((xj, j) => times(a[i * n + j], xj))));
  expectClose(download(A.matvec(x)), expected, 4 * n * host.epsilon(real));
});

test.each([real, complex])('a %s matrix is transposed', (dtype) => {
  const [m, n] = [67, 35];
  const [A, a] = matrixOf('row', m, n, dtype, 1);
  expectClose(
    download(A.H),
    range(m * n).map((k) => conj(a[(k % m) * n + Math.floor(k / m)])),
    0,
  );
});

test('whole and partial tiles of views are visited once', () => {
  const [m, n] = [35, 261];
  const [[A, a], [B, b]] = ['block', 'column'].map((kind, seed) => matrixOf(kind, m, n, real, seed));
  blas.axpy(1, B, A);
  blas.ger(1, B.column(0).clone(), B.row(0).clone(), A);
  const expected = a.map((old, k) => plus(plus(old, b[k]), times(b[k - (k % n)], b[k % n])));
  expectClose(download(A), expected, 8 * host.epsilon(real));
  expect(Matrix.ones(m, n, { dtype: real }).slice([], [1]).sum()).toBe(m * (n - 1));
});

test('iamax and scans span several groups', () => {
  const x = Vector.ones(20_001, { dtype: real });
  blas.inclusiveScan(x);
  expect([...x.readSync()]).toEqual(range(x.length).map((i) => i + 1));
  expect(blas.iamax(x.set(17_000, -30_000).set(19_000, 30_000))).toBe(17_000);
});

test('complex functions undo each other', () => {
  const [z, zs] = vectorOf('packed', 9, complex, 1);
  const sum = evaluate(expr`exp(log(${z})) + sin(asin(${z})) + tanh(atanh(${z})) + sqrt(${z}) ** 2`);
  expectClose(
    download(sum),
    zs.map((value) => times([4, 0], value)),
    256 * host.epsilon(complex),
  );
});
