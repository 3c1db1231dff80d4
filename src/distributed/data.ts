import type { Shape } from '../arguments';
import type { Context } from '../context/context';
import type { FloatDType } from '../dtype';
import type { CSRData } from '../matrix/sparse/build';
import type { SparseData } from '../matrix/sparse/data';
import { SparseMatrix } from '../matrix/sparse/sparse-matrix';
import { Resources } from '../resources';
import { moderatingFactor } from '../solvers/moderation';
import { runSync, wait, type Task } from '../task';
import { Formula } from '../vector/formula';
import type { RowSurvey, StoredMatrix } from '../vector/stored';
import { Vector } from '../vector/vector';
import { BlockVector, pairsOf, unsupported } from './blocks';
import type { DeviceGroup } from './group';
import { Halo } from './halo';
import { Partition } from './partition';
import { rowsOf } from './rows';

const addCoupling = new Formula('y += coupling(ghosts)');

/** Queues one part's work. */
export type Runner = (context: Context, work: () => unknown) => unknown;

export const plainly: Runner = (_, work) => work();

const known = <T>(value: T): Task<T> => wait({ sync: () => value, async: () => Promise.resolve(value) });

/** A square matrix in blocks of rows, whose values never change. */
export class DistributedData extends Resources implements StoredMatrix {
  readonly shape: Shape;
  readonly dtype: FloatDType;
  /** The first part's. */
  readonly context: Context;
  readonly outdatedBy = undefined;
  readonly partition: Partition;
  /** Each part's entries in its own columns. */
  readonly diagonalBlocks: readonly SparseData[];
  /** As `moderatingFactor` gives it for the whole matrix. */
  readonly moderation: number;
  /** Each part's other entries, if it has any. */
  readonly #couplings: readonly (SparseData | undefined)[];
  readonly #halo: Halo;
  readonly #survey: RowSurvey;
  readonly #isHermitian: boolean;

  constructor(whole: SparseMatrix, group: DeviceGroup, weights: readonly number[]) {
    super();
    using source = whole.snapshot();
    const { shape, dtype } = whole;
    const host = whole.toCSRSync();
    const partition = Partition.balanced(group, host.rowPointers, weights);
    const { parts } = partition;
    [this.shape, this.dtype, this.partition, this.context] = [shape, dtype, partition, parts[0].context];

    using kept = new Resources();
    const upload = (block: CSRData, index: number): SparseData => {
      using matrix = SparseMatrix.fromCSR(block, { dtype, context: parts[index].context.id });
      return kept.own(matrix.snapshot());
    };
    const rows = parts.map((part) => rowsOf(host, part));
    this.diagonalBlocks = rows.map(({ diagonal }, index) => upload(diagonal, index));
    this.#couplings = rows.map(({ coupling, ghosts }, index) =>
      ghosts.length > 0 ? upload(coupling, index) : undefined,
    );
    this.#halo = new Halo(
      partition,
      dtype,
      rows.map(({ ghosts }) => ghosts),
      kept,
    );

    const scatter = (vector: Vector): Vector =>
      kept.own(BlockVector.scatter(partition, vector.readSync(), vector.dtype));
    const survey = runSync(source.surveyRows());
    this.#survey = { ...survey, diagonal: scatter(survey.diagonal), rowNorms: scatter(survey.rowNorms) };
    this.#isHermitian = runSync(source.isHermitian());
    this.moderation = runSync(moderatingFactor(source));
    this.own(kept.retain());
  }

  /** Sets each part's `y` to its rows of the product. The diagonal blocks are at work while the halo is delivered. */
  *multiply(vectors: readonly { x: Vector; y: Vector }[], run = plainly): Task<void> {
    const { dtype } = this;
    const outgoing = yield* this.#halo.collect(vectors.map(({ x }) => x));
    vectors.forEach(({ x, y }, index) => run(y.context, () => this.diagonalBlocks[index].apply(x, y)));
    this.partition.flush();
    const received = yield* this.#halo.deliver(outgoing);
    vectors.forEach(({ y }, index) => {
      const coupling = this.#couplings[index];
      if (!coupling) return;
      using ghosts = Vector.upload(received[index], dtype, y.context);
      run(y.context, () => addCoupling.run(dtype, { y, coupling, ghosts }));
    });
  }

  apply(x: Vector, y: Vector): void {
    runSync(this.multiply(pairsOf(x, y)));
  }

  *prepare(): Task<void> {
    for (const block of [...this.diagonalBlocks, ...this.#couplings]) if (block) yield* block.prepare();
  }

  surveyRows(): Task<RowSurvey> {
    return known(this.#survey);
  }

  isHermitian(): Task<boolean> {
    return known(this.#isHermitian);
  }

  adjoint(): never {
    throw unsupported('The adjoint', 'Distribute A.H instead.');
  }

  astype(): never {
    throw unsupported('Changing the dtype', 'Convert the matrix before distributing it.');
  }
}
