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

/** The entries of a matrix on the device, which must be in the canonical order. */
export function downloadMatrix(A) {
  const { shape, dtype, rowPointers, columnIndices, values } = A.toCSRSync();
  const numbers = host.pairs(dtype, values);
  const entries = [];
  for (let i = 0; i < shape[0]; i++) {
    for (let k = rowPointers[i]; k < rowPointers[i + 1]; k++) entries.push([i, columnIndices[k], numbers[k]]);
  }
  return { shape, entries };
}

/** Sorts the entries and sums repeated ones. */
export function canonical({ shape, entries }) {
  const merged = [];
  for (const [i, j, value] of entries.toSorted((a, b) => a[0] - b[0] || a[1] - b[1])) {
    const last = merged.at(-1);
    if (last?.[0] === i && last[1] === j) last[2] = host.plus(last[2], value);
    else merged.push([i, j, value]);
  }
  return { shape, entries: merged };
}

export const transposed = ({ shape, entries }, change = (value) => value) => ({
  shape: shape.toReversed(),
  entries: entries.map(([i, j, value]) => [j, i, change(value)]),
});

export function productOf(left, right) {
  const rows = Array.from({ length: right.shape[0] }, () => []);
  for (const [k, j, value] of right.entries) rows[k].push([j, value]);
  const entries = left.entries.flatMap(([i, k, a]) => rows[k].map(([j, b]) => [i, j, host.times(a, b)]));
  return { shape: [left.shape[0], right.shape[1]], entries };
}

/** Checks the shape, the pattern and, to within rounding, the values. */
export function expectMatrix(A, matrix) {
  const [actual, expected] = [downloadMatrix(A), canonical(matrix)];
  const sizes = canonical({
    ...matrix,
    entries: matrix.entries.map(([i, j, v]) => [i, j, [host.abs(v), 0]]),
  });
  const places = ({ entries }) => entries.map(([i, j]) => `${i},${j}`).join(' ');
  const values = ({ entries }) => entries.map((entry) => entry[2]);
  expect([actual.shape, places(actual)]).toEqual([expected.shape, places(expected)]);
  host.expectClose(
    values(actual),
    values(expected),
    (_, k) => 32 * host.epsilon(A.dtype) * sizes.entries[k][2][0],
  );
}
