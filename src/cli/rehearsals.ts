// The work that `prater warm` runs by default. Which kernels a solve needs depends on the matrix's structure, on how many
// different values it has, and on its size, so this has a system for each common combination.
import { currentContext } from '../context/registry';
import type { FloatDType } from '../dtype';
import { inv } from '../matrix/dense/factor/lu';
import { convectionDiffusion, diffusion, elasticity, poisson } from '../matrix/gallery';
import { SparseMatrix } from '../matrix/sparse/sparse-matrix';
import { eigsh } from '../solvers/eigen/iterative/eigsh';
import type { SolveOptions } from '../solvers/options';
import { solve } from '../solvers/solver';
import { Vector } from '../vector/vector';
import {
  band,
  bricks,
  flow,
  network,
  scattered,
  shifted,
  sizeOf,
  unstructured,
  varied,
} from './rehearsal-matrices';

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
  const round = (x: number, y = 0, z = 0): number => Math.round(1024 * scattered(x, y, z)) / 1024;
  const convection =
    (grid: number[], speed = scattered) =>
    () =>
      convectionDiffusion(grid, { dtype, velocity: grid.map(() => speed) });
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
    'a plane solid': [mesh(() => varied(() => elasticity([200, 200], { dtype })), 2), definite],
    'a plate': [mesh(() => varied(() => elasticity([20, 120, 4], { dtype })), 3), definite],
    convection: [convection(CUBE), unsymmetric],
    'convection in round numbers': [convection(CUBE, round), unsymmetric],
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
    // A GPU has kernels of its own for millions of entries.
    'a stiff network': [
      () => network(dtype, currentContext().profile.style === 'gpu' ? 500_000 : 70_000, 1, 8),
      definite,
    ],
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
      // A random b can be out of reach, and the last resorts of `'auto'` would then take most of the time.
      using x = Vector.random(sizeOf(A), { dtype, seed: 1 });
      using b = A.matvec(x);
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
