// The work that `prater warm` runs by default. Which kernels a solve needs depends on the matrix's structure, on how many
// different values it has, and on its size, so this has a system for each common combination.
import { realOf, type FloatDType } from '../dtype';
import { inv } from '../matrix/dense/factor/lu';
import { convectionDiffusion, diffusion, elasticity, poisson } from '../matrix/gallery';
import { SparseMatrix } from '../matrix/sparse/sparse-matrix';
import { eigsh } from '../solvers/eigen/iterative/eigsh';
import type { SolveOptions } from '../solvers/options';
import { solve } from '../solvers/solver';
import { Vector } from '../vector/vector';

/** Work that is run only for the kernels that it compiles. */
export interface Rehearsal {
  readonly name: string;
  readonly run: () => Promise<void>;
}

/** One work-group handles the first, and the others need many. */
const SMALL = [16, 16, 16];
const CUBE = [44, 44, 44];
const SQUARE = [300, 300];
const SOLID = [18, 18, 18];

/** Enough for GMRES to restart. */
const ITERATIONS = 40;

/** A fixed number from 1 to 2 that follows no pattern. */
const scattered = (x: number, y = 0, z = 0): number =>
  1 + (Math.abs(Math.sin(x + 57 * y + 3571 * z) * 4e4) % 1);

const sizeOf = (A: SparseMatrix): number => A.shape[0];

/** The same system, numbered as a mesh might be: neighbours are near, but on no common diagonals. */
function unstructured(make: () => SparseMatrix, unknownsPerNode: number): SparseMatrix {
  using A = make();
  const place = (row: number): number => {
    const node = Math.floor(row / unknownsPerNode);
    return node + 500 * scattered(node);
  };
  const rows = Int32Array.from({ length: sizeOf(A) }, (_, row) => row);
  return A.permute(rows.sort((a, b) => place(a) - place(b)));
}

/** Takes the same amount off each diagonal entry, which gives the indefinite operator of a wave. */
function shifted(make: () => SparseMatrix): SparseMatrix {
  using A = make();
  using identity = SparseMatrix.identity(sizeOf(A), { dtype: A.dtype });
  using shift = identity.mul(0.1);
  return A.sub(shift);
}

/** Scales each unknown by nearly 1, so that the values all differ, as they do on a real mesh. */
function varied(make: () => SparseMatrix): SparseMatrix {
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
function bricks(dtype: FloatDType, side: number): SparseMatrix {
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
const band = (dtype: FloatDType, size: number): SparseMatrix =>
  assembled(size, dtype, (entry) => {
    for (let node = 0; node < size; node++) {
      entry(node, node, 1e-6);
      for (let step = 1; step <= 10 && node + step < size; step++)
        link(entry, node, node + step, scattered(node, step), 0.5);
    }
  });

/** A network with a few very long rows, as a circuit has. */
const network = (dtype: FloatDType, size: number, asymmetry: number): SparseMatrix =>
  assembled(size, dtype, (entry) => {
    for (let node = 0; node < size; node++) {
      entry(node, node, 1e-4);
      for (let edge = 1; edge <= 4; edge++) {
        const other = Math.floor(size * (scattered(node, edge) - 1) ** 3);
        link(entry, node, other, 10 ** (4 * scattered(node, edge, 1) - 6), asymmetry);
      }
    }
  });

/** Stokes flow in a periodic square or cube, on a staggered grid: velocities and a pressure, with zeros on its diagonal. */
function flow(dtype: FloatDType, side: number, dimensions = 2): SparseMatrix {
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

const auto: SolveOptions = {};
const multigrid: SolveOptions = { preconditioner: 'amg', maxIterations: ITERATIONS };
const direct: SolveOptions = { method: 'direct' };
const withJacobi = (method: SolveOptions['method']): SolveOptions => ({
  method,
  preconditioner: 'jacobi',
  maxIterations: ITERATIONS,
});
const definite = [auto, multigrid, withJacobi('cg')];
const indefinite: SolveOptions[] = [auto, { method: 'minres', maxIterations: ITERATIONS }];
const unsymmetric = [auto, multigrid, withJacobi('bicgstab'), withJacobi('gmres')];

/** By name: how to make a matrix, and the solves that `'auto'` might choose for it on some device or at some size. */
function systems(dtype: FloatDType): Record<string, [() => SparseMatrix, SolveOptions[]]> {
  const uniform = (grid: number[]) => () => poisson(grid, { dtype });
  const varying = (grid: number[]) => () => diffusion(grid, { dtype, coefficient: scattered });
  const layered = () => diffusion(CUBE, { dtype, coefficient: (x, y) => ((x ^ y) & 8 ? 1e4 : 1) });
  const convection = (grid: number[]) => () =>
    convectionDiffusion(grid, { dtype, velocity: grid.map(() => scattered) });
  const solid = () => elasticity(SOLID, { dtype });
  const mesh =
    (make: () => SparseMatrix, unknownsPerNode = 1) =>
    () =>
      unstructured(make, unknownsPerNode);
  return {
    'a small grid': [uniform(SMALL), [...definite, direct]],
    'a small mesh': [mesh(varying(SMALL)), [...definite, direct]],
    'a uniform cube': [uniform(CUBE), definite],
    'a uniform square': [uniform(SQUARE), [...definite, direct]],
    'a varying cube': [varying(CUBE), definite],
    'a varying square': [varying(SQUARE), definite],
    'a layered cube': [layered, definite],
    'a mesh': [mesh(varying(CUBE)), definite],
    'a plane mesh': [mesh(varying(SQUARE)), [...definite, direct]],
    'a uniform mesh': [mesh(uniform(SQUARE)), definite],
    'an anisotropic mesh': [
      mesh(() => diffusion(SQUARE, { dtype, coefficient: scattered, anisotropy: [1, 1e-3] })),
      definite,
    ],
    bricks: [() => bricks(dtype, 30), definite],
    'meshed bricks': [mesh(() => bricks(dtype, 38)), definite],
    'a solid': [solid, definite],
    'a meshed solid': [mesh(() => varied(solid), 3), [...definite, direct]],
    'a plate': [mesh(() => varied(() => elasticity([20, 120, 4], { dtype })), 3), definite],
    convection: [convection(CUBE), unsymmetric],
    'convection with round numbers': [
      () =>
        convectionDiffusion(CUBE, {
          dtype,
          velocity: CUBE.map(
            () =>
              (x: number, y = 0, z = 0) =>
                (x + 44 * y + z) / 1024,
          ),
        }),
      unsymmetric,
    ],
    'a band': [() => band(dtype, 20_000), [...unsymmetric, direct]],
    'convection on a small mesh': [mesh(convection(SMALL)), [...unsymmetric, direct]],
    'convection on a mesh': [mesh(convection(SQUARE)), [...unsymmetric, direct]],
    'a wave': [() => shifted(uniform(SQUARE)), [...indefinite, direct]],
    'a wave on a mesh': [() => shifted(mesh(varying(SQUARE))), indefinite],
    'a small flow': [() => flow(dtype, 40), [...indefinite, direct]],
    'a flow': [() => flow(dtype, 200), [...indefinite, direct]],
    'a flow on a mesh': [mesh(() => flow(dtype, 24, 3)), indefinite],
    'a flow with many values': [mesh(() => varied(() => flow(dtype, 160))), [...indefinite, direct]],
    'a network': [() => network(dtype, 70_000, 1), definite],
    'a directed network': [() => network(dtype, 4000, 0.5), [...unsymmetric, direct]],
  };
}

export function commonWork(dtype: FloatDType): Rehearsal[] {
  const solving = Object.entries(systems(dtype)).map(([name, [make, choices]]) => ({
    name,
    async run() {
      using made = make();
      // A user's matrix arrives as arrays, which are checked by kernels of their own.
      using A = SparseMatrix.fromCSR(await made.toCSR(), { dtype });
      using b = Vector.random(sizeOf(A), { dtype, seed: 1 });
      for (const options of choices) {
        using result = await solve(A, b, { ...options, onFailure: 'return' });
        await result.x.read();
      }
      // Time stepping starts from a guess.
      (await solve(A, b, { x0: b, maxIterations: 1, onFailure: 'return' })).dispose();
    },
  }));
  const eigenvalues = async (): Promise<void> => {
    using A = poisson(SMALL, { dtype });
    (await eigsh(A, { k: 6 })).dispose();
  };
  const dense = async (): Promise<void> => {
    using sparse = convectionDiffusion([16, 16], { dtype });
    using A = sparse.toDense();
    using b = Vector.ones(sizeOf(sparse), { dtype });
    (await solve(A, b)).dispose();
    // Multigrid inverts its coarsest level, with products whose kernels depend on its order.
    for (const order of [20, 34, 66, 200]) {
      using corner = A.slice([0, order], [0, order]);
      inv(corner).dispose();
    }
  };
  return [...solving, { name: 'a dense matrix', run: dense }, { name: 'eigenvalues', run: eigenvalues }];
}
