import { partsOf, realOf } from '../../../dtype';
import { gemm } from '../../../matrix/dense/gemm';
import { gemv } from '../../../matrix/dense/gemv';
import { Matrix } from '../../../matrix/dense/matrix';
import type { Task } from '../../../task';
import type { DenseArray } from '../../../vector/array';
import { Formula } from '../../../vector/formula';
import { Scalar } from '../../../vector/scalar';
import { Vector } from '../../../vector/vector';
import type { Run } from './run';

const centre = new Formula('centred = uniform - 0.5');

const normalize = new Formula(`
  length = norm(w)
  v = length == 0 ? 0 : w / length
`);

/** Orthonormal columns on the device, and the vector `w` that is on its way to become one. Its memory is the run's. */
export class OrthonormalBasis {
  readonly w: Vector;
  readonly #columns: Matrix;
  readonly #views: Vector[] = [];

  constructor(
    private readonly run: Run,
    readonly dimension: number,
    readonly capacity: number,
  ) {
    const { dtype, context } = run;
    this.#columns = run.own(Matrix.allocate([dimension, capacity], dtype, context, 'column'));
    this.w = run.own(Vector.allocate(dimension, dtype, context));
  }

  column(index: number): Vector {
    return (this.#views[index] ??= this.run.own(this.#columns.column(index)));
  }

  /** A view, for the caller to dispose of. */
  columns(start: number, end: number): Matrix {
    return this.#columns.slice([], [start, end]);
  }

  randomize(seed: number): void {
    const { dtype, context } = this.run;
    using uniform = Vector.random(this.dimension, { seed, dtype, context: context.id });
    centre.run(dtype, { centred: this.w, uniform });
  }

  /** Takes from `w` its parts along some columns, and leaves their sizes at the same places in `parts`. */
  project(start: number, end: number, parts: Vector): void {
    if (start === end) return;
    using V = this.columns(start, end);
    using adjoint = V.H;
    using h = parts.slice(start, end);
    gemv(1, adjoint, this.w, 0, h);
    gemv(-1, V, h, 1, this.w);
  }

  /** Stores `w` as a column of unit length, or of zeros if it is zero. */
  store(index: number, length: DenseArray): void {
    normalize.run(this.run.dtype, { w: this.w, v: this.column(index), length });
  }

  /** Stores what is left of `w` beside the columns before `index`. Two passes make that orthogonal to rounding level. */
  append(index: number): void {
    const { dtype, context } = this.run;
    using parts = Vector.allocate(this.capacity, dtype, context);
    using length = Scalar.allocate(realOf(dtype), context);
    for (let pass = 0; pass < 2; pass++) this.project(0, index, parts);
    this.store(index, length);
  }

  /** Like `append`, and tells whether anything was left: what a further pass halves was only rounding errors. */
  *tryAppend(index: number): Task<boolean> {
    const { dtype, context } = this.run;
    using parts = Vector.allocate(this.capacity, dtype, context);
    using length = Scalar.allocate(realOf(dtype), context);
    this.append(index);
    this.w.copyFrom(this.column(index));
    this.project(0, index, parts);
    this.store(index, length);
    const [left] = yield* length.reading();
    this.run.checkFinite([left]);
    return left > 0.5;
  }

  /** Makes the first columns orthonormal again, after many combinations. */
  polish(count: number): this {
    for (let index = 0; index < count; index++) {
      this.w.copyFrom(this.column(index));
      this.append(index);
    }
    return this;
  }

  /** Like `mix`, with real weights whatever the dtype. */
  combine(start: number, weights: readonly (readonly number[])[]): void {
    const widen = (weight: number): number[] => (partsOf(this.run.dtype) === 2 ? [weight, 0] : [weight]);
    this.mix(
      start,
      weights.map((list) => list.flatMap(widen)),
    );
  }

  /** Replaces the columns from `start` on by combinations of them, each given by its weights. */
  mix(start: number, weights: readonly Iterable<number>[]): void {
    const { dtype, context } = this.run;
    const flat = weights.flatMap((list) => [...list]);
    const shape = [flat.length / weights.length / partsOf(dtype), weights.length] as const;
    using mixture = Matrix.from(flat, { shape, order: 'column', dtype, context: context.id });
    using sources = this.columns(start, start + shape[0]);
    using targets = this.columns(start, start + shape[1]);
    using combined = Matrix.allocate(targets.shape, dtype, context, 'column');
    gemm(1, sources, mixture, 0, combined);
    targets.copyFrom(combined);
  }
}
