// Dense matrices on the host, as an oracle for products and factorizations, and their views on the device.
import fc from 'fast-check';
import { Matrix } from '../../src';
import { abs, conj, epsilon, expectClose, flat, pairs, randomValues } from './numbers';

/** A host matrix holds pairs [re, im], row by row. */
export const tabulate = (rows, columns, entry) => ({
  rows,
  columns,
  values: Array.from({ length: rows * columns }, (_, k) => entry(Math.floor(k / columns), k % columns)),
});

export const at = (A, i, j) => A.values[i * A.columns + j];
export const mapEntries = (A, map) => tabulate(A.rows, A.columns, (i, j) => map(at(A, i, j), i, j));
export const transposeOf = (A) => tabulate(A.columns, A.rows, (i, j) => at(A, j, i));
export const adjointOf = (A) => mapEntries(transposeOf(A), conj);
export const magnitudes = (A) => mapEntries(A, (value) => [abs(value), 0]);
export const identityOf = (size) => tabulate(size, size, (i, j) => [Number(i === j), 0]);
export const inTriangle = (triangle, i, j) =>
  triangle === 'lower' ? j <= i : triangle !== 'upper' || j >= i;

export const randomMatrix = (dtype, rows, columns, seed) => ({
  rows,
  columns,
  values: randomValues(dtype, rows * columns, seed),
});

export function productOf(A, B) {
  const [left, right, depth] = [A.values, B.values, A.columns];
  return tabulate(A.rows, B.columns, (i, j) => {
    let re = 0;
    let im = 0;
    for (let p = 0; p < depth; p++) {
      const a = left[i * depth + p];
      const b = right[p * B.columns + j];
      re += a[0] * b[0] - a[1] * b[1];
      im += a[0] * b[1] + a[1] * b[0];
    }
    return [re, im];
  });
}

const views = {
  row: (m, n, dtype) => Matrix.zeros(m, n, { dtype }),
  column: (m, n, dtype) => Matrix.zeros(m, n, { dtype, order: 'column' }),
  adjoint: (m, n, dtype) => Matrix.zeros(n, m, { dtype }).H,
  inner: (m, n, dtype) => Matrix.full(m + 3, n + 2, NaN, { dtype }).slice([1, m + 1], [1, n + 1]),
  scattered: (m, n, dtype) =>
    Matrix.full(2 * m, 3 * n, NaN, { dtype }).slice([1, undefined, 2], [-1, undefined, -3]),
};

export const anyLayout = fc.constantFrom(...Object.keys(views));
export const anySeed = fc.integer({ min: 1, max: 1e6 });

/** A view with the elements of a host matrix. Any gaps in it hold NaN. */
export const onDevice = (dtype, A, layout = 'row') =>
  views[layout](A.rows, A.columns, dtype).write(flat(dtype, A.values));

/** A vector comes as one column. */
export const onHost = (array) => ({
  rows: array.shape[0],
  columns: array.shape[1] ?? 1,
  values: pairs(array.dtype, array.readSync()),
});

/** Checks that A·B = C, to within the rounding of sums as long as A's rows. */
export function expectProduct(dtype, A, B, C) {
  const sizes = productOf(magnitudes(A), magnitudes(B)).values;
  expect([A.rows, A.columns, B.columns]).toEqual([C.rows, B.rows, C.columns]);
  expectClose(productOf(A, B).values, C.values, (_, k) => 4 * (A.columns + 2) * epsilon(dtype) * sizes[k][0]);
}

/** Like `expectProduct`, for algorithms whose error is bounded only in norm. */
export function expectProductInNorm(dtype, A, B, C) {
  const largest = productOf(magnitudes(A), magnitudes(B)).values.reduce(
    (most, [size]) => Math.max(most, size),
    0,
  );
  expect([A.rows, A.columns, B.columns]).toEqual([C.rows, B.rows, C.columns]);
  expectClose(productOf(A, B).values, C.values, 4 * (A.rows + A.columns + 2) * epsilon(dtype) * largest);
}
