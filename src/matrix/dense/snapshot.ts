import type { Shape } from '../../arguments';
import type { Context } from '../../context/context';
import { ReadLease } from '../../context/memory/lease';
import { checkFloatDType, dtypes, partsOf, realOf, type FloatDType } from '../../dtype';
import { Resources } from '../../resources';
import type { Task } from '../../task';
import { Formula } from '../../vector/formula';
import type { RowStatistics, StoredMatrix } from '../../vector/operator/stored';
import { Vector } from '../../vector/vector';
import type { Matrix } from './matrix';
import { sumsAlong } from './sums';

const keepSums = new Formula(`
  kept = sums
  rowNorms = real(sums) == 0 ? Infinity : real(sums)
`);
const asymmetry = new Formula('result = sum(peak(A - H) > rounding * minimum(down, across) ? 1 : 0)');

/** Each matrix's latest snapshot, for as long as somebody holds it. */
const latest = new WeakMap<Matrix, DenseSnapshot>();

/** A private copy of a dense matrix, for a solver or a preconditioner to hold. */
export class DenseSnapshot extends Resources implements StoredMatrix {
  readonly shape: Shape;
  readonly dtype: FloatDType;
  readonly context: Context;
  readonly recordable = true;

  /** A lease of no bytes, which moves off the original's storage when that is written. */
  #watch: ReadLease | undefined;
  #watched: unknown;
  #statistics: RowStatistics | undefined;
  #adjoint: DenseSnapshot | undefined;
  readonly #symmetries: { H?: boolean; T?: boolean } = {};

  /** The same snapshot serves until the matrix is written. A raw handle could write to it unseen. */
  static of(A: Matrix): DenseSnapshot {
    const known = A.storage.block.isExposed ? undefined : latest.get(A);
    if (known && !known.outdatedBy) return known.share();
    checkFloatDType(A.dtype, 'A solver');
    const snapshot = new DenseSnapshot(A.context.runtime.dispatcher.unrecorded(() => A.clone()));
    snapshot.#watch = snapshot.own(new ReadLease(A.storage, 0, 0));
    snapshot.#watched = A.storage;
    latest.set(A, snapshot);
    snapshot.own({ [Symbol.dispose]: () => latest.get(A) === snapshot && latest.delete(A) });
    return snapshot;
  }

  /** Nobody writes to `copy`. */
  private constructor(readonly copy: Matrix) {
    super(copy);
    this.shape = copy.shape;
    this.dtype = copy.dtype as FloatDType;
    this.context = copy.context;
  }

  get outdatedBy(): string | undefined {
    return this.#watch?.storage === this.#watched ? undefined : 'a write to a dense matrix';
  }

  apply(x: Vector, y: Vector): void {
    this.copy.apply(x, y);
  }

  applyAdjoint(x: Vector, y: Vector): void {
    this.copy.applyAdjoint(x, y);
  }

  *adjoint(): Task<DenseSnapshot> {
    return (this.#adjoint ??= this.own(new DenseSnapshot(this.copy.H)));
  }

  astype(dtype: FloatDType): DenseSnapshot {
    return new DenseSnapshot(this.copy.astype(dtype));
  }

  *prepare(): Task<void> {
    // A dense product needs nothing worked out beforehand.
  }

  *rowStatistics(): Task<RowStatistics> {
    if (this.#statistics) return this.#statistics;
    const { shape, dtype, context } = this;
    using view = this.copy.diagonal();
    using sums = sumsAlong(this.copy, 1, 'magnitude');
    // The diagonal and the sums lie in one vector, so that one read fetches both.
    using both = Vector.allocate(view.length + shape[0], dtype, context);
    using kept = both.slice(view.length);
    const diagonal = this.own(both.slice(0, view.length)).copyFrom(view);
    const rowNorms = this.own(Vector.allocate(shape[0], realOf(dtype), context));
    keepSums.run(dtype, { kept, rowNorms, sums });

    const [numbers, parts] = [(yield* both.reading()) as Float64Array, partsOf(dtype)];
    const firstRow = (rows: number, test: (at: number) => boolean): number | undefined => {
      for (let row = 0; row < rows; row++) if (test(row * parts)) return row;
      return undefined;
    };
    return (this.#statistics ??= {
      diagonal,
      rowNorms,
      firstNotFinite: firstRow(shape[0], (at) => !Number.isFinite(numbers[view.length * parts + at])),
      firstZeroDiagonal: firstRow(view.length, (at) => numbers[at] === 0 && numbers[at + parts - 1] === 0),
      hasPositiveDiagonal: firstRow(view.length, (at) => !(numbers[at] > 0)) === undefined,
      hasNegativeDiagonal: firstRow(view.length, (at) => !(numbers[at] < 0)) === undefined,
    });
  }

  isHermitian(): Task<boolean> {
    return this.#equals('H');
  }

  isSymmetric(): Task<boolean> {
    return this.#equals('T');
  }

  /** Entries count as equal within a few units of the smaller row's norm. */
  *#equals(transpose: 'H' | 'T'): Task<boolean> {
    const { shape, dtype } = this;
    if (shape[0] !== shape[1]) return false;
    const known = this.#symmetries[transpose];
    if (known !== undefined) return known;
    const { rowNorms } = yield* this.rowStatistics();
    using H = this.copy[transpose];
    using down = rowNorms.cells(0, shape, [1, 0]);
    using across = rowNorms.cells(0, shape, [0, 1]);
    const operands = { A: this.copy, H, down, across, rounding: 4 * dtypes[dtype].epsilon };
    const differences = yield* this.copy.reducing(asymmetry, operands, realOf(dtype));
    return (this.#symmetries[transpose] = differences === 0);
  }
}
