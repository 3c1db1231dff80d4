// Arnoldi's method with the Krylov-Schur restart (Stewart, SIAM J. Matrix Anal. Appl. 23, 2002), for the eigenvalues of
// greatest magnitude. It locks Schur vectors, which are real for a real operator, and finds eigenvectors only at the end.
import { partsOf, type Complex } from '../../../dtype';
import type { Task } from '../../../task';
import { flattened, modulus, scaledBy } from '../host/complex';
import { sortBlocks } from '../host/reorder';
import { binade, largestMagnitude } from '../host/rotations';
import { blockSize, reduce, triangularizing, valuesOf } from '../host/schur';
import { Similarity } from '../host/similarity';
import type { OrthonormalBasis } from './basis';
import type { Run } from './run';
import { Search, type Candidate, type Sizes, type Verdict } from './search';
import type { Transform } from './steps';

/** Any square operator. */
export interface GeneralProblem extends Transform {
  readonly isInverse: boolean;
  /** The residual that the Schur vector of an eigenvalue may have. */
  goal(value: Complex): number;
  /** Finds the eigenpairs of A itself in the span of the first columns, which it may improve first. */
  confirm(basis: OrthonormalBasis, count: number, norm: number): Task<Verdict<Complex>>;
}

/** A projected matrix is `scale` times Z·H·Zᴴ. */
interface SchurForm {
  readonly h: Similarity;
  readonly scale: number;
}

/** `count`, or one more if that would split a conjugate pair. */
const wholeBlocks = (h: Similarity, count: number): number =>
  count > 0 ? count - 1 + blockSize(h, count - 1) : 0;

export class Arnoldi extends Search<Candidate, Complex> {
  protected readonly suspicion = 'the operator is linear';
  /** The columns of the projected matrix, each down to its entry for the next column of the space. */
  #columns: Float64Array[] = [];
  #form: SchurForm;
  #couplings: Complex[] = [];

  constructor(
    run: Run,
    private readonly problem: GeneralProblem,
    { k, basisSize }: Sizes,
  ) {
    // A pair at the k-th place takes one more column.
    super(run, run.A.operator.shape[0], problem.isInverse, { k, basisSize: Math.max(basisSize, k + 3) });
    this.#form = { h: new Similarity(0, [], run.dtype), scale: 1 };
  }

  protected get norm(): number {
    return this.steps.norm;
  }

  protected start(): void {
    this.steps.start(this.locked.length);
    this.#columns = [];
  }

  protected *extend(): Task<Candidate[]> {
    const { steps, problem } = this;
    let beta = 0;
    for (const step of yield* steps.take(problem, this.stepsToLook()))
      this.#columns.push(Float64Array.of(...step.coefficients, (beta = step.beta)));
    const order = steps.used;
    const height = order * partsOf(this.run.dtype);
    const entries = new Float64Array(order * height);
    this.#columns.forEach((column, at) => entries.set(column.subarray(0, height), at * height));
    const { h } = (this.#form = yield* this.#sorting(order, entries, (this.k + order) >> 1));
    this.#couplings = this.#columns.map((_, at) =>
      scaledBy(steps.isExhausted ? 0 : beta, h.weightAt(order - 1, at)),
    );
    const candidates = this.#candidatesOf(this.#form, order).map((candidate, at) => {
      const block = this.#couplings.slice(at, wholeBlocks(h, at + 1));
      return { ...candidate, residual: Math.hypot(...block.map(modulus)) };
    });
    steps.norm = Math.max(steps.norm, candidates[0].merit);
    return candidates;
  }

  protected restart({ length }: readonly Candidate[], watched: number): void {
    if (length < this.steps.size) return;
    const { h, scale } = this.#form;
    const count = wholeBlocks(h, Math.min((watched + length) >> 1, length - 2));
    this.steps.restart(count, h.columnsOf('z', count));
    this.#columns = this.#couplings.slice(0, count).map((coupling, column) => {
      const entries = Array.from({ length: count }, (_, row) => scaledBy(scale, h.at(row, column)));
      return flattened([...entries, coupling], this.run.dtype);
    });
  }

  /** The Schur vectors of a later round depend on the earlier ones, so dropping one takes a new Schur form of all. */
  protected *lock(wanted: readonly Candidate[]): Task<void> {
    const { basis, k } = this;
    const added = wholeBlocks(this.#form.h, wanted.length);
    basis.mix(this.locked.length, added, this.#form.h.columnsOf('z', added));
    if (this.locked.length === 0) {
      this.locked = this.#candidatesOf(this.#form, added);
      return;
    }
    const all = this.locked.length + added;
    using projected = yield* basis.projecting(this.problem, all);
    using columns = projected.T;
    const form = yield* this.#sorting(all, Float64Array.from((yield* columns.reading()) as Float64Array), k);
    const count = wholeBlocks(form.h, Math.min(k, all));
    basis.mix(0, count, form.h.columnsOf('z', count));
    this.locked = this.#candidatesOf(form, count);
  }

  protected confirm(): Task<Verdict<Complex>> {
    return this.problem.confirm(this.basis, this.locked.length, this.norm);
  }

  protected sizeOf(value: Complex): number {
    return modulus(value);
  }

  /** An eigenvector has the errors of all Schur vectors before its own. */
  protected prepareRetry(): number {
    return 0;
  }

  /** The Schur form of a column-major matrix, whose first `count` values are the greatest, in order. */
  *#sorting(order: number, entries: Float64Array, count: number): Task<SchurForm> {
    const largest = largestMagnitude(entries);
    this.run.checkFinite([largest]);
    const scale = binade(largest);
    const h = new Similarity(
      order,
      entries.map((entry) => entry / scale),
      this.run.dtype,
    );
    reduce(h);
    yield* triangularizing(h);
    yield* sortBlocks(h, Math.min(order, Math.max(count, this.k)), modulus);
    return { h, scale };
  }

  #candidatesOf({ h, scale }: SchurForm, count: number): Candidate[] {
    return valuesOf(h, 0, count)
      .map((value) => scaledBy(scale, value))
      .map((value) => ({ merit: modulus(value), goal: this.problem.goal(value), residual: 0 }));
  }
}
