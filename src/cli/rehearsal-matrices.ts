// Matrices with the structures of real problems, which the gallery's regular grids lack.
import { realOf, type FloatDType } from '../dtype';
import { SparseMatrix } from '../matrix/sparse/sparse-matrix';
import { identityOrder } from '../permutation';
import { Vector } from '../vector/vector';

/** A fixed number from 1 to 2 that follows no pattern. */
export const scattered = (x: number, y = 0, z = 0): number =>
  1 + (Math.abs(Math.sin(x + 57 * y + 3571 * z) * 4e4) % 1);

export const sizeOf = (A: SparseMatrix): number => A.shape[0];

/** The same system, numbered as a mesh might be: neighbours are near, but on no common diagonals. */
export function unstructured(make: () => SparseMatrix, unknownsPerNode: number): SparseMatrix {
  using A = make();
  const place = (row: number): number => {
    const node = Math.floor(row / unknownsPerNode);
    return node + 500 * scattered(node);
  };
  return A.permute(identityOrder(sizeOf(A)).sort((a, b) => place(a) - place(b)));
}

/** Takes the same amount off each diagonal entry, which gives the indefinite operator of a wave. */
export function shifted(make: () => SparseMatrix): SparseMatrix {
  using A = make();
  using identity = SparseMatrix.identity(sizeOf(A), { dtype: A.dtype });
  using shift = identity.mul(0.1);
  return A.sub(shift);
}

/** Scales each unknown by nearly 1, so that the values all differ, as they do on a real mesh. */
export function varied(make: () => SparseMatrix): SparseMatrix {
  using A = make();
  const numbers = Array.from({ length: sizeOf(A) }, (_, row) => 1 + 1e-6 * scattered(row));
  using real = Vector.from(numbers, { dtype: realOf(A.dtype) });
  using factors = real.astype(A.dtype);
  using half = A.scaleRows(factors);
  return half.scaleColumns(factors);
}

type Entry = (row: number, column: number, value: number) => void;

/** Adds a conductance between two nodes, which is `asymmetry` times as large on the way back. */
function link(entry: Entry, from: number, to: number, weight: number, asymmetry = 1): void {
  entry(from, from, weight);
  entry(from, to, -weight);
  entry(to, to, asymmetry * weight);
  entry(to, from, -asymmetry * weight);
}

function assembled(size: number, dtype: FloatDType, list: (entry: Entry) => void): SparseMatrix {
  const [rows, columns, values]: number[][] = [[], [], []];
  list((row, column, value) => {
    rows.push(row);
    columns.push(column);
    values.push(value);
  });
  // A plain list would be read as pairs for a complex dtype.
  using real = SparseMatrix.fromCOO({ shape: [size, size], rows, columns, values }, { dtype: realOf(dtype) });
  return real.astype(dtype);
}

/** Finite elements on a box, in which a node meets its 26 neighbours. Some of those couplings are positive. */
export function bricks(dtype: FloatDType, side: number): SparseMatrix {
  const size = side ** 3;
  const steps = [1, side, side * side].reduce(
    (sums, step) => sums.flatMap((sum) => [sum - step, sum, sum + step]),
    [0],
  );
  return assembled(size, dtype, (entry) => {
    for (let node = 0; node < size; node++) {
      entry(node, node, 1e-3);
      for (const step of steps.filter((step) => step > 0 && node + step < size))
        link(entry, node, node + step, (step === side ? -0.2 : 1) * scattered(node, step));
    }
  });
}

/** An unsymmetric band of more diagonals than the common stencils have, as several unknowns at each node of a grid give. */
export const band = (dtype: FloatDType, size: number): SparseMatrix =>
  assembled(size, dtype, (entry) => {
    for (let node = 0; node < size; node++) {
      entry(node, node, 1e-6);
      for (let step = 1; step <= 10 && node + step < size; step++)
        link(entry, node, node + step, scattered(node, step), 0.5);
    }
  });

/** A network with a few very long rows, as a circuit has. Its weights span so many `decades`. */
export const network = (dtype: FloatDType, size: number, asymmetry: number, decades = 4): SparseMatrix =>
  assembled(size, dtype, (entry) => {
    for (let node = 0; node < size; node++) {
      entry(node, node, 1e-4);
      for (let edge = 1; edge <= 4; edge++) {
        const other = Math.floor(size * (scattered(node, edge) - 1) ** 3);
        link(entry, node, other, 10 ** (decades * (scattered(node, edge, 1) - 1) - 2), asymmetry);
      }
    }
  });

/** Stokes flow in a periodic square or cube, on a staggered grid: velocities and a pressure, with zeros on its diagonal. */
export function flow(dtype: FloatDType, side: number, dimensions = 2): SparseMatrix {
  const steps = Array.from({ length: dimensions }, (_, axis) => side ** axis);
  const cells = side ** dimensions;
  const [firstPressure, size] = [dimensions * cells, (dimensions + 1) * cells - 1];
  return assembled(size, dtype, (entry) => {
    const both = (first: number, second: number, value: number): void => {
      // The last pressure is fixed.
      if (second === size) return;
      entry(first, second, value);
      entry(second, first, value);
    };
    for (let cell = 0; cell < cells; cell++) {
      const next = steps.map((step) => (cell + step) % cells);
      next.forEach((ahead, axis) => {
        const velocity = axis * cells + cell;
        entry(velocity, velocity, 2 * dimensions + 0.001);
        for (const neighbor of next) both(velocity, axis * cells + neighbor, -1);
        both(velocity, firstPressure + cell, 1);
        both(velocity, firstPressure + ahead, -1);
      });
    }
  });
}
