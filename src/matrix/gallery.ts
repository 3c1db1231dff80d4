/**
 * Model problems.
 *
 * @module
 */
import { checkInteger, show } from '../arguments';
import type { FloatDType } from '../dtype';
import { ShapeError } from '../errors';
import type { FactoryOptions } from '../vector/array';
import { sizeOf } from '../vector/layout';
import { checkSparseSize } from './sparse/assemble';
import { SparseMatrix } from './sparse/sparse-matrix';

/**
 * The negative Laplacian by finite differences with unit spacing and Dirichlet boundaries: 3, 5 or 7 points for a grid
 * of 1, 2 or 3 dimensions. The first axis varies fastest.
 */
export function poisson<D extends FloatDType = 'float64'>(
  grid: readonly number[],
  options: FactoryOptions<D> = {},
): SparseMatrix<D> {
  const given: unknown = grid;
  if (!Array.isArray(given) || grid.length < 1 || grid.length > 3) {
    throw new ShapeError(`A grid is [nx], [nx, ny] or [nx, ny, nz]; got ${show(grid)}.`);
  }
  const [nx, ny = 1, nz = 1] = grid.map((extent) => checkInteger(extent, 'A side of a grid', 1));
  const size = sizeOf(grid);
  const nnz = grid.reduce((total, extent) => total + 2 * (size - size / extent), size);
  checkSparseSize(nnz, 'entries');

  const rowPointers = new Int32Array(size + 1);
  const columnIndices = new Int32Array(nnz);
  const values = new Float64Array(nnz).fill(-1);
  for (let z = 0, row = 0, k = 0; z < nz; z++) {
    for (let y = 0; y < ny; y++) {
      for (let x = 0; x < nx; x++, row++) {
        if (z > 0) columnIndices[k++] = row - nx * ny;
        if (y > 0) columnIndices[k++] = row - nx;
        if (x > 0) columnIndices[k++] = row - 1;
        values[k] = 2 * grid.length;
        columnIndices[k++] = row;
        if (x < nx - 1) columnIndices[k++] = row + 1;
        if (y < ny - 1) columnIndices[k++] = row + nx;
        if (z < nz - 1) columnIndices[k++] = row + nx * ny;
        rowPointers[row + 1] = k;
      }
    }
  }
  return SparseMatrix.fromCSR(
    { shape: [size, size], rowPointers, columnIndices, values, dtype: 'float64' as D },
    options,
  );
}
