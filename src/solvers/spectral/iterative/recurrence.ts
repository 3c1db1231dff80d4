// The Lanczos recurrence with full reorthogonalization, and the thick restart of Wu and Simon (2000).
import { partsOf, realOf } from '../../../dtype';
import { Matrix } from '../../../matrix/dense/matrix';
import { breathe, type Task } from '../../../task';
import { Vector } from '../../../vector/vector';
import { hostEighTask } from '../host/eigh';
import type { OrthonormalBasis } from './basis';
import type { Run } from './run';

/** A Hermitian operator, as the recurrence sees it. */
export interface Transform {
  /** An inverse is dear and inexact, and its greatest eigenvalues may dwarf the others. */
  readonly isInverse: boolean;
  apply(x: Vector, y: Vector): Task<void>;
}

export interface RitzPair {
  readonly value: number;
  /** The vector, as a combination of the recurrence's columns. */
  readonly weights: readonly number[];
  /** The residual is this multiple of the next column. */
  readonly coupling: number;
}

/** Builds a Krylov space in a basis, beside its first `offset` columns. The projected matrix is real for any dtype. */
export class Recurrence {
  /** Whether the space is invariant, as far as rounding errors let one tell. */
  isExhausted = false;
  /** A lower bound on the operator's norm. */
  norm = 0;
  #offset = 0;
  /** After a restart the projected matrix starts as an arrowhead, and from there on it is tridiagonal. */
  #kept: readonly RitzPair[] = [];
  #alphas: number[] = [];
  #betas: number[] = [];
  /** How many steps are queued before the host looks. It shrinks where spaces run out early. */
  #stride = Infinity;
  /** For each step, a row with what the first pass took away and one for the second. */
  readonly #parts: Matrix;
  readonly #lengths: Vector;

  constructor(
    private readonly run: Run,
    private readonly basis: OrthonormalBasis,
    private readonly transform: Transform,
    private readonly size: number,
  ) {
    const { dtype, context } = run;
    this.#parts = run.own(Matrix.allocate([2 * size, basis.capacity], dtype, context)).assign(0);
    this.#lengths = run.own(Vector.allocate(size, realOf(dtype), context)).assign(0);
  }

  get #used(): number {
    return this.#kept.length + this.#alphas.length;
  }

  /** Starts anew from the basis's `w`. */
  start(offset: number): void {
    this.#offset = offset;
    this.basis.append(offset);
    this.#reset([]);
    if (this.transform.isInverse) this.norm = 0;
  }

  /** Shrinks the space to some of its Ritz vectors. */
  restart(kept: readonly RitzPair[]): void {
    const { basis } = this;
    basis.combine(
      this.#offset,
      kept.map(({ weights }) => weights),
    );
    basis.column(this.#offset + kept.length).copyFrom(basis.column(this.#offset + this.#used));
    this.#reset(kept);
  }

  /** Grows the space to its full size, and gives its Ritz pairs. */
  *extend(): Task<RitzPair[]> {
    while (this.#used < this.size && !this.isExhausted) {
      const room = this.basis.dimension - this.#offset;
      const end = Math.min(this.size, room, this.#used + this.#stride);
      for (let step = this.#used; step < end; step++) yield* this.#step(step);
      yield* this.#collect(end);
      this.isExhausted ||= this.#used === room;
      this.#stride = this.isExhausted ? this.#used : 2 * this.#stride;
    }
    return yield* this.#ritzPairs();
  }

  #reset(kept: readonly RitzPair[]): void {
    [this.#kept, this.#alphas, this.#betas] = [kept, [], []];
    this.isExhausted = false;
  }

  /** One product, and two reads of the basis. */
  *#step(step: number): Task<void> {
    const { basis, transform } = this;
    const at = this.#offset + step;
    yield* breathe();
    yield* transform.apply(basis.column(at), basis.w);
    using first = this.#parts.row(2 * step);
    using second = this.#parts.row(2 * step + 1);
    using length = this.#lengths.cells(step, [], []);
    const isThreeTerm = step > this.#kept.length && !transform.isInverse;
    basis.project(isThreeTerm ? at - 1 : 0, at + 1, first);
    basis.project(0, at + 1, second);
    basis.store(at + 1, length);
  }

  /** Reads the coefficients of the queued steps, and drops those that came after the space ran out. */
  *#collect(end: number): Task<void> {
    const parts = (yield* this.#parts.reading()) as Float64Array;
    const lengths = (yield* this.#lengths.reading()) as Float64Array;
    const width = partsOf(this.run.dtype);
    const pitch = width * this.basis.capacity;
    for (let step = this.#used; step < end && !this.isExhausted; step++) {
      const at = width * (this.#offset + step);
      const second = parts.subarray((2 * step + 1) * pitch).subarray(0, at + width);
      const [alpha, beta] = [parts[2 * step * pitch + at] + second[at], lengths[step]];
      this.run.checkFinite([alpha, beta]);
      this.#alphas.push(alpha);
      this.#betas.push(beta);
      this.norm = Math.max(this.norm, Math.abs(alpha), beta);
      // A remainder that is less than what the second pass took away is noise, and need not be orthogonal.
      this.isExhausted = beta <= Math.max(this.run.epsilon * this.norm, Math.hypot(...second));
    }
  }

  *#ritzPairs(): Task<RitzPair[]> {
    const [order, corner] = [this.#used, this.#kept.length];
    const projected = new Float64Array(order * order);
    const put = (row: number, column: number, entry: number): void => {
      projected[row * order + column] = projected[column * order + row] = entry;
    };
    this.#kept.forEach(({ value, coupling }, index) => {
      put(index, index, value);
      put(index, corner, coupling);
    });
    this.#alphas.forEach((alpha, step) => {
      put(corner + step, corner + step, alpha);
      if (step > 0) put(corner + step, corner + step - 1, this.#betas[step - 1]);
    });
    const { values, vectors } = yield* hostEighTask(projected, order);
    const beta = this.isExhausted ? 0 : this.#betas[this.#betas.length - 1];
    this.norm = Math.max(this.norm, -values[0], values[order - 1]);
    return Array.from(values, (value, index) => {
      const weights = Array.from(vectors.subarray(index * order, (index + 1) * order));
      return { value, weights, coupling: beta * weights[order - 1] };
    });
  }
}
