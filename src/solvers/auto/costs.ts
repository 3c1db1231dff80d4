// Rough times in seconds, to weigh methods against each other. They come from sizes and never from a clock, so that the
// same system on the same device always gets the same method.
import { slowdownOf } from '../../context/profile';
import { dtypes, type FloatDType } from '../../dtype';
import { SparseData } from '../../matrix/sparse/data';
import type { Forecast } from '../direct/direct-solver';
import type { System } from '../driver/system';
import { methods, type MethodName } from '../methods';
import type { PreconditionerKind } from '../preconditioners/preconditioner';

interface Machine {
  /** Whose figures to take from a preconditioner's `cost`. */
  readonly style: 'gpu' | 'cpu';
  /** Of one iteration on a tiny matrix: `node bench/sparse.js --tasks cg --problems constant:16`. */
  readonly latency: number;
  /** In bytes a second: `node bench/dense.js --tasks axpy`. */
  readonly bandwidth: number;
  /** An iteration whose data stays in a cache runs faster: `node bench/sparse.js --tasks cg` on growing grids. */
  readonly cache: { readonly bytes: number; readonly speedup: number };
  /** AMG's set-up and solve take a fixed time, and as long again as so many iterations of CG stream: `node bench/solve.js`. */
  readonly multigrid: { readonly latency: number; readonly iterations: number };
  /** A sparse factorization with little fill, analysis included: `node bench/direct.js`. */
  readonly factorization: {
    readonly latency: number;
    readonly perRow: number;
    readonly perEntry: number;
    readonly copiesMatrix?: boolean;
  };
}

const cache = { bytes: 64e6, speedup: 2 };

const machines = {
  gpu: (units: number): Machine => ({
    style: 'gpu',
    latency: 20e-6,
    bandwidth: Math.min(units * 20e9, 4e12),
    cache,
    multigrid: { latency: 20e-3, iterations: 100 },
    factorization: { latency: 15e-3, perRow: 0.5e-6, perEntry: 0.045e-6 },
  }),
  cpu: (units: number): Machine => ({
    style: 'cpu',
    latency: 25e-6,
    bandwidth: Math.min(units * 12e9, 1e11),
    cache: { bytes: 32e6, speedup: 3 },
    multigrid: { latency: 20e-3, iterations: 100 },
    factorization: { latency: 10e-3, perRow: 0.6e-6, perEntry: 0.04e-6 },
  }),
  // Ranks must decide alike, so none may go by its own device. `node bench/scaling.js` measures these.
  ranks: (): Machine => ({
    style: 'cpu',
    latency: 100e-6,
    bandwidth: 1e11,
    cache,
    multigrid: { latency: 0, iterations: 100 },
    factorization: { latency: 0.1, perRow: 0, perEntry: 1.5e-6, copiesMatrix: true },
  }),
};

/** An iteration makes few operations for each byte, so the wait for memory hides arithmetic up to this much slower. */
const HIDDEN_SLOWDOWN = 32;

/** Below both, multigrid's many small kernels cost more than they save: `node bench/solve.js` on small grids. */
const LEAST_FOR_MULTIGRID = { rows: 50_000, entries: 1e6 };

/** Of a factorization's time that does not depend on its fill, what is left after the analysis: `node bench/direct.js`. */
const SHARE_AFTER_ANALYSIS = 0.4;

/** The unit of time for last resorts. It is no measurement, but what a user may be expected to wait for a matrix's size. */
const PATIENCE = { latency: 8e-3, perEntry: 1.5e-6 };

/** Up to these, a dense copy and its SVD take a few seconds at most: `node bench/spectral.js`. */
const DENSE_COPY = { entries: 2 ** 24, operations: 2 ** 33 };

export const isDenseCopyCheap = (rows: number, columns: number): boolean =>
  rows * columns <= DENSE_COPY.entries && rows * columns * Math.min(rows, columns) <= DENSE_COPY.operations;

interface MatrixSize {
  readonly rows: number;
  readonly columns?: number;
  readonly entries: number;
  /** By default, those of compressed rows. */
  readonly productBytes?: number;
}

/** Times are those of one right-hand side, with its share of a set-up that serves several. */
export class CostModel {
  readonly rows: number;
  /** Of a factorization with little fill. */
  readonly factorization: number;
  /** Whether a factorization first copies all of A to every rank, which makes even a poor iteration worth a try. */
  readonly factorizesCopies: boolean;
  /** Of setting multigrid up and solving with it, where it works well. It is infinite for a matrix that is too small. */
  readonly multigrid: number;
  readonly patience: number;
  /** The longest numeric factorization that is worth trying before any long iteration. */
  readonly cheapSeconds: number;
  /** Whether a dense copy of A can be had and decomposed. */
  readonly areCopiesCheap: boolean;
  readonly #iteration: number;

  /** A Krylov iteration is mostly its product, so unlike a step of an eigensolver it gains from a compact format. */
  static forSolve(system: System, sides: number): CostModel {
    const { stored } = system.A;
    return CostModel.of(system, sides, stored instanceof SparseData ? stored.fusion.bytes : undefined);
  }

  /** One set-up will serve so many right-hand `sides`. */
  static of(
    { A, context, dtype, distribution }: Pick<System, 'A' | 'context' | 'dtype' | 'distribution'>,
    sides = 1,
    productBytes?: number,
  ): CostModel {
    if (distribution) return new CostModel(machines.ranks(), distribution.size, dtype, sides);
    const [rows, columns] = A.operator.shape;
    const entries = A.stored instanceof SparseData ? A.stored.pattern.nnz : rows * columns;
    const machine = machines[context.profile.style](context.device.computeUnits);
    const bandwidth = machine.bandwidth / Math.max(1, slowdownOf(context.profile, dtype) / HIDDEN_SLOWDOWN);
    return new CostModel({ ...machine, bandwidth }, { rows, columns, entries, productBytes }, dtype, sides);
  }

  private constructor(
    private readonly machine: Machine,
    { rows, columns = rows, entries, productBytes }: MatrixSize,
    private readonly dtype: FloatDType,
    private readonly sides: number,
  ) {
    const { latency, bandwidth, cache, multigrid, factorization } = machine;
    const { bytes } = dtypes[dtype];
    const [rowBytes, vectorBytes] = [entries * (bytes + 4), 10 * rows * bytes];
    const traffic = (productBytes ?? rowBytes) + vectorBytes;
    const streaming = (rowBytes + vectorBytes) / bandwidth;
    const isSmall = rows < LEAST_FOR_MULTIGRID.rows && entries < LEAST_FOR_MULTIGRID.entries;
    this.rows = rows;
    this.#iteration = latency + traffic / bandwidth / (traffic <= cache.bytes ? cache.speedup : 1);
    this.factorization =
      (factorization.latency + rows * factorization.perRow + entries * factorization.perEntry) / sides;
    this.factorizesCopies = factorization.copiesMatrix ?? false;
    // About half of multigrid's time is set-up.
    this.multigrid = isSmall
      ? Infinity
      : ((multigrid.latency + multigrid.iterations * streaming) * (1 + 1 / sides)) / 2;
    this.patience = PATIENCE.latency + entries * PATIENCE.perEntry;
    this.cheapSeconds = Math.max(2, 5 * this.patience) * sides;
    this.areCopiesCheap = isDenseCopyCheap(rows, columns);
  }

  iterationsIn(seconds: number, method: MethodName, preconditioner?: PreconditionerKind): number {
    return (
      seconds / this.#iteration / methods[method].cost / (preconditioner?.cost?.[this.machine.style] ?? 1)
    );
  }

  /** Of an answer from a factorization that has yet to be analysed. */
  withAnalysis(forecast: Forecast): number {
    return (1 - SHARE_AFTER_ANALYSIS) * this.factorization + this.afterAnalysis(forecast);
  }

  /** Of an answer from a factorization that has been analysed. */
  afterAnalysis(forecast: Forecast): number {
    return (
      SHARE_AFTER_ANALYSIS * this.factorization +
      (forecast.seconds ?? 0) / this.sides +
      this.solving(forecast)
    );
  }

  /** A solve reads the factors twice, at about half the bandwidth. */
  solving({ entries }: Forecast): number {
    return (4 * entries * dtypes[this.dtype].bytes) / this.machine.bandwidth;
  }
}
