// The smallest singular triplets of a sparse matrix, by the factors of K = [δI A; Aᴴ −δI].
//
// K is regular whatever A's rank. The operator v ↦ K⁻¹·[0; v] has A's right singular vectors, with the values 1/√(σ² + δ²), and
// the upper part of the image lies along u.
import { Matrix } from '../../../matrix/dense/matrix';
import type { SparseData } from '../../../matrix/sparse/data';
import { positionsIn } from '../../../permutation';
import { SparseMatrix } from '../../../matrix/sparse/sparse-matrix';
import type { Task } from '../../../task';
import { scal } from '../../../vector/blas';
import { Vector } from '../../../vector/vector';
import { hold, prepare } from '../../operators';
import { selectColumns } from '../dense/graded';
import { normOf } from '../dense/working-copy';
import { isAccepted, type CheckedValue, type Transform } from '../driver/accuracy';
import { attempting, bestIndices, type Pairs } from '../driver/attempts';
import type { Run } from '../driver/run';
import { ShiftedSystems, unlessObstructed } from '../driver/shifted-systems';
import { ZERO } from '../host/complex';
import { Bidiagonalization, type Sides, type SingularProblem } from './bidiagonalization';
import { OrthonormalBasis } from '../subspace/orthonormal-basis';
import type { BasisSizes } from '../subspace/restarted-search';
import { appendOrDraw, appendRandom, checkTriplet, estimateSpectralNorm } from './triplets';

interface AugmentedSystem {
  readonly sides: Sides;
  /** K⁻¹. */
  readonly inverse: Transform;
  readonly delta: number;
  readonly norm: number;
}

/** After so many iterations a search goes on only if it has values above δ. Those far below lie too close together. */
const TRIAL = 100;

/** Each step of inverse iteration damps the left vector of a value σ by (δ/σ)². */
const NULL_STEPS = 4;

/**
 * The values of δ/‖A‖ to try. Values far below δ are hard to tell apart. But the null space of Aᴴ, which a tall matrix has,
 * magnifies rounding errors by 1/δ.
 */
export function regularizations({ epsilon }: Run, { forward: { shape } }: Sides): number[] {
  const [safe, ...tiny] = [4 * Math.sqrt(epsilon), epsilon ** 0.8, epsilon ** 2];
  return shape[0] > shape[1] ? [safe, ...tiny] : [...tiny, safe];
}

/** It fails if K is not worth factorizing. */
export function* findingSmallest(run: Run, sides: Sides, sizes: BasisSizes, part: number): Task<Pairs> {
  const norm = yield* estimateSpectralNorm(run, sides);
  const delta = part * (norm || 1);
  const inverse = yield* unlessObstructed(augmentedInverse(run, sides, delta));
  if (!inverse) return { values: [], vectors: [], failure: 'A could not be factorized.' };
  const search = (nested: Run): Task<Pairs> =>
    new InverseSearch(nested, { sides, inverse, delta, norm }).find(sizes);
  const trial = yield* attempting(run, { maxIterations: TRIAL }, search);
  const isResolved = trial.values.some(({ value }) => value.re > delta);
  return trial.isOutOfIterations && isResolved && !run.isOverBudget ? yield* search(run) : trial;
}

/** Bidiagonalizes the operator v ↦ K⁻¹·[0; v]. The run owns its memory. */
class InverseSearch {
  readonly #load: Vector;
  readonly #solution: Vector;
  readonly #upper: Vector;
  readonly #lower: Vector;

  constructor(
    private readonly run: Run,
    private readonly system: AugmentedSystem,
  ) {
    const [long, short] = system.sides.forward.shape;
    this.#load = run.own(Vector.allocate(long + short, run.dtype, run.context));
    this.#solution = run.own(this.#load.blank());
    this.#upper = run.own(this.#solution.slice(0, long));
    this.#lower = run.own(this.#solution.slice(long));
  }

  find(sizes: BasisSizes): Task<Pairs> {
    const { dtype } = this.run;
    const [whole, short] = [this.#load.length, this.#lower.length];
    const problem: SingularProblem = {
      forward: { shape: [whole, short], dtype, apply: (x, y) => this.#solve(whole - short, x, y) },
      backward: { shape: [short, whole], dtype, apply: (x, y) => this.#solveLower(x, y) },
      sign: 1,
      isInverse: true,
      extract: (right, count) => this.#extract(right, count),
    };
    return new Bidiagonalization(this.run, problem, sizes).find();
  }

  /** For a right-hand side that is zero but for `part`, from row `start` on. */
  *#solve(start: number, part: Vector, solution = this.#solution): Task<void> {
    using target = this.#load.assign(0).slice(start, start + part.length);
    target.copyFrom(part);
    yield* this.system.inverse.apply(this.#load, solution);
  }

  *#solveLower(x: Vector, y: Vector): Task<void> {
    yield* this.#solve(0, x);
    y.copyFrom(this.#lower);
  }

  *#extract(right: OrthonormalBasis, count: number): Task<Pairs> {
    const { run } = this;
    const { sides, delta, norm } = this.system;
    const long = this.#upper.length;
    using images = Matrix.allocate([long, count], run.dtype, run.context, 'column');
    const lengths: { upper: number; lower: number }[] = [];
    // A further step damps the errors that A would magnify. It leaves them along the earlier vectors, which remove them.
    for (let index = 0; index < count; index++) {
      yield* this.#solve(long, right.column(index));
      scal(delta, this.#solution);
      using image = images.column(index);
      image.copyFrom(this.#upper);
      lengths.push({ upper: yield* normOf(this.#upper), lower: yield* normOf(this.#lower) });
      yield* this.#solveLower(this.#solution, right.w);
      right.append(index);
    }

    // The errors of a short image lie along the longer ones.
    const order = bestIndices(lengths, count, ({ upper }) => upper);
    const left = new OrthonormalBasis(run, long, count);
    const values: CheckedValue[] = [];
    for (const [at, index] of order.entries()) {
      using image = images.column(index);
      const triplet = { u: left.column(at), v: right.column(index) };
      left.w.copyFrom(image);
      yield* appendOrDraw(run, left, at);
      values[index] = yield* checkTriplet(run, sides, triplet, norm);
      if (isAccepted(values[index]) || lengths[index].upper > lengths[index].lower) continue;
      yield* this.#appendNullVector(left, at);
      values[index] = yield* checkTriplet(run, sides, triplet, norm);
    }
    using U = left.columns(0, count);
    const inOrder = selectColumns(U, positionsIn(Int32Array.from(order)));
    return { values, vectors: [run.own(inOrder), run.own(right.columns(0, count))] };
  }

  /** For σ = 0 the image is only noise. Inverse iteration finds a left vector in the null space of Aᴴ. */
  *#appendNullVector(left: OrthonormalBasis, at: number): Task<void> {
    appendRandom(this.run, left, at);
    for (let step = 0; step < NULL_STEPS; step++) {
      yield* this.#solve(0, left.column(at));
      left.w.copyFrom(this.#upper);
      left.append(at);
    }
  }
}

/** K⁻¹, which the run owns, unless its factors would cost too much. */
function* augmentedInverse(run: Run, sides: Sides, delta: number): Task<Transform | undefined> {
  const { dtype, context } = run;
  const [A, adjoint] = [sides.forward, sides.backward].map((side) =>
    run.own(SparseMatrix.of((side as SparseData).share())),
  );
  const [above, below] = [delta, -delta].map((entry, side) => {
    using identity = SparseMatrix.identity(A.shape[side], { dtype, context: context.id });
    return run.own(identity.mul(entry));
  });
  using K = SparseMatrix.block([
    [above, A],
    [adjoint, below],
  ]);
  const augmented = run.own(run.nested({ A: hold(K, context, run) }));
  yield* prepare(augmented.A, 'A');
  const systems = run.own(new ShiftedSystems(augmented, true));
  return (yield* systems.isFactorized(ZERO)) ? yield* systems.inverse(augmented, ZERO) : undefined;
}
