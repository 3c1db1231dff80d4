// Closed forms and host checks for the iterative spectral methods.
import { SparseMatrix } from '../../src';
import { productOf } from './matrices';
import { epsilon, expectClose, flat, isComplex, pairs } from './numbers';

/** The eigenvalues of `gallery.poisson(grid)`, ascending. */
export const poissonSpectrum = (grid) =>
  grid
    .map((n) => Array.from({ length: n }, (_, j) => 2 - 2 * Math.cos(((j + 1) * Math.PI) / (n + 1))))
    .reduce((sums, axis) => sums.flatMap((sum) => axis.map((value) => sum + value)))
    .sort((a, b) => a - b);

/** From `[row, column, re, im]`. A real dtype drops `im`. */
export const sparseOf = (shape, entries, dtype = 'float64') =>
  SparseMatrix.fromCOO(
    {
      shape,
      rows: entries.map(([row]) => row),
      columns: entries.map(([, column]) => column),
      values: flat(
        dtype,
        entries.map(([, , re, im = 0]) => [re, im]),
      ),
    },
    { dtype },
  );

export const diagonalOf = (values, shape = [values.length, values.length]) =>
  sparseOf(
    shape,
    values.map((value, i) => [i, i, value]),
  );

/** A `Matrix` on the host, as `productOf` takes it. */
export const onHost = (A) => ({
  rows: A.shape[0],
  columns: A.shape[1],
  values: pairs(A.dtype, A.readSync()),
});

export const near = (values, bound) => values.map((value) => expect.closeTo(value, -Math.log10(2 * bound)));

export const matrixFree = (A) => ({
  shape: A.shape,
  dtype: A.dtype,
  apply: async (x, y) => A.apply(x, await y),
  applyAdjoint: async (x, y) => A.applyAdjoint(x, await y),
});

export function expectPairs(A, { values, vectors }, expected, bound) {
  const [found, X, k] = [[...values.readSync()], onHost(vectors), expected.length];
  expect(found).toEqual(near(expected, bound));
  const scaled = X.values.map((x, at) => x.map((part) => part * found[at % k]));
  expectClose(productOf(onHost(A.toDense?.() ?? A), X).values, scaled, bound);
  const identity = Array.from({ length: k * k }, (_, at) => [Number(at % (k + 1) === 0), 0]);
  expectClose(productOf(onHost(vectors.H), X).values, identity, 20 * epsilon(A.dtype));
}

/** The Laplacian of a ring, and its five lowest eigenvalues. */
export function ringOf(dtype) {
  // Phases that add up to whole turns leave the spectrum as it is.
  const n = 60;
  const angle = isComplex(dtype) ? (2 * Math.PI * 7) / n : 0;
  const [re, im] = [-Math.cos(angle), Math.sin(angle)];
  const entries = Array.from({ length: n }, (_, i) => [
    [i, i, 2],
    [i, (i + 1) % n, re, im],
    [(i + 1) % n, i, re, -im],
  ]);
  const A = sparseOf([n, n], entries.flat(), dtype);
  const expected = [0, 1, 1, 2, 2].map((j) => 2 - 2 * Math.cos((2 * Math.PI * j) / n));
  return { A, expected };
}
