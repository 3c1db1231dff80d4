// Closed forms and host checks for the iterative spectral methods.
import { SparseMatrix } from '../../src';
import { flat, pairs } from './numbers';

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
