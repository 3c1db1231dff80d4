// Sparse matrices on the host, as { shape, entries: [row, column, [re, im]][] }, and plain operations on them.
import { SparseMatrix, Vector } from '../../src';
import * as host from './numbers';

export const upload = (dtype, values) => Vector.from(host.flat(dtype, values), { dtype });
export const download = (x) => host.pairs(x.dtype, x.readSync());

export function uploadMatrix(dtype, { shape, entries }) {
  const [rows, columns, values] = [0, 1, 2].map((part) => entries.map((entry) => entry[part]));
  return SparseMatrix.fromCOO({ shape, rows, columns, values: host.flat(dtype, values) }, { dtype });
}

/** A real matrix from its rows, without its zeros. */
export function fromRows(rows) {
  const entries = rows.flatMap((row, i) =>
    row.flatMap((value, j) => (value === 0 ? [] : [[i, j, [value, 0]]])),
  );
  return { shape: [rows.length, rows[0].length], entries };
}

/** `valueAt(row, column)` gives a pair, or nothing for a gap. */
export function banded(shape, offsets, valueAt) {
  const entries = [];
  for (let i = 0; i < shape[0]; i++) {
    for (const j of offsets.map((offset) => i + offset)) {
      const value = j >= 0 && j < shape[1] && valueAt(i, j);
      if (value) entries.push([i, j, value]);
    }
  }
  return { shape, entries };
}

export const tridiagonal = (n) => banded([n, n], [-1, 0, 1], (i, j) => [i === j ? 2 : -1, 0]);

/** Rows of the lengths that `lengthOf` gives, with columns anywhere. */
export function scattered(dtype, shape, lengthOf, seed) {
  const next = host.randomSource(seed);
  const places = Array.from({ length: shape[0] }, (_, i) =>
    Array.from({ length: lengthOf(i, next) }, () => [i, Math.floor(next() * shape[1])]),
  ).flat();
  const values = host.randomValues(dtype, places.length, seed);
  return { shape, entries: places.map((place, k) => [...place, values[k]]) };
}

export function multiply({ shape, entries }, x) {
  const y = Array.from({ length: shape[0] }, () => [0, 0]);
  for (const [i, j, value] of entries) y[i] = host.plus(y[i], host.times(value, x[j]));
  return y;
}

export function relativeResidual(matrix, x, b) {
  return host.norm(multiply(matrix, x).map((value, i) => host.minus(b[i], value))) / host.norm(b);
}

/** Checks a product into a dirty output against the host's. */
export function expectProduct(A, matrix) {
  const x = host.randomValues(A.dtype, matrix.shape[1], 5);
  const y = Vector.full(matrix.shape[0], NaN, { dtype: A.dtype });
  A.apply(upload(A.dtype, x), y);
  const scales = Array(matrix.shape[0]).fill(0);
  for (const [i, , value] of matrix.entries) scales[i] += host.abs(value);
  host.expectClose(download(y), multiply(matrix, x), (_, i) => 16 * host.epsilon(A.dtype) * scales[i]);
}
