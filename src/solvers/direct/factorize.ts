import { checkChoice, checkFunction, checkOptions, checkSignal, show, type Shape } from '../../arguments';
import type { Context } from '../../context/context';
import type { Dependency } from '../../context/submit/dispatcher';
import type { FloatDType, ValueOf } from '../../dtype';
import { ArgumentError, DisposedError, SingularMatrixError } from '../../errors';
import type { LogDeterminant } from '../../matrix/dense/factor/determinant';
import type { Matrix } from '../../matrix/dense/matrix';
import { solveFor, type RightHandSide, type SolutionFor } from '../../matrix/dense/sides';
import { checkPermutation, type Permutation } from '../../matrix/sparse/algebra/permute';
import type { SparseData } from '../../matrix/sparse/data';
import { identityOrder } from '../../permutation';
import { SparseMatrix } from '../../matrix/sparse/sparse-matrix';
import { abortable, runSync, type Task } from '../../task';
import { isPacked, mayOverlap } from '../../vector/layout';
import type { LinearOperator } from '../../vector/operator';
import { checkOperand } from '../../vector/operator/checks';
import { Vector } from '../../vector/vector';
import { checkFinite, checkSquareOperator } from '../operators';
import { OverBudgetError } from './direct-solver';
import { SparseFactorizer, type Request } from './sparse';
import type { FactorizationKind, SparseInverse } from './sparse-inverse';

/** How far a factorization has come. If its pivots prove unstable, it starts again from 0 with a sturdier choice. */
export interface FactorizeProgress {
  stage: 'analysis' | 'factorization';
  /** The share of that stage that is done, from 0 to 1. */
  fraction: number;
}

/** How to watch and stop a factorization. */
export interface RefactorizeOptions {
  /** Ends it with the signal's reason. */
  signal?: AbortSignal;
  /** Is called at the start and end of each stage, and several times a second while the device works. */
  onProgress?: (progress: FactorizeProgress) => void;
}

/** How to factorize a sparse matrix. */
export interface FactorizeOptions extends RefactorizeOptions {
  /** By default the cheapest that suits the matrix. */
  kind?: FactorizationKind | 'auto';
  /** How to limit the fill: by default from the predicted work. A list gives the rows in their order of elimination. */
  ordering?: 'auto' | 'minimum-degree' | 'nested-dissection' | 'natural' | Permutation;
}

/** How many eigenvalues of a Hermitian matrix have each sign. */
export interface Inertia {
  positive: number;
  negative: number;
  zero: number;
}

type Choices = Pick<Request, 'kind' | 'ordering'>;

/** The factors for one set of values, and what has been derived from them. Recordings that use them depend on it. */
interface Version extends Dependency {
  outdatedBy: string | undefined;
  readonly inverse: SparseInverse;
  readonly isHermitian: boolean;
  inertia?: Inertia;
  logDeterminant?: LogDeterminant;
}

/** A factored sparse matrix. As an operator it is the matrix's inverse, so it serves as a preconditioner. */
export class SparseFactorization<D extends FloatDType = FloatDType> implements LinearOperator<D>, Disposable {
  readonly shape: Shape;
  readonly dtype: D;
  /** The context of its matrix. */
  readonly context: Context;
  readonly recordable = true;
  readonly #source: SparseMatrix<D>;
  readonly #choices: Choices;
  #version: Version | undefined;
  /** The calls of `refactorize` that have begun, and the latest of them that has ended. */
  #begun = 0;
  #ended = 0;

  /** @internal */
  constructor(source: SparseMatrix<D>, choices: Choices, version: Version) {
    this.shape = source.shape;
    this.dtype = source.dtype;
    this.context = source.context;
    this.#source = source;
    this.#choices = choices;
    this.#version = version;
  }

  /** What was chosen. A symmetric matrix gets `lu` only if no symmetric choice of pivots was stable. */
  get kind(): FactorizationKind {
    const { kind } = this.#live.inverse;
    return kind === 'cholesky' && this.#choices.kind === 'ldl' ? 'ldl' : kind;
  }

  /** The entries stored in the triangular factors. A symmetric matrix has one factor. */
  get nnz(): number {
    return this.#live.inverse.factors.entries;
  }

  /** Whether the inverse that it applies is Hermitian. */
  get hermitian(): boolean {
    return this.#live.isHermitian;
  }

  /** The signs of the eigenvalues, or undefined if the matrix is not Hermitian. For kind `lu` it factorizes anew. */
  get inertia(): Inertia | undefined {
    const version = this.#live;
    if (!version.isHermitian) return undefined;
    return { ...(version.inertia ??= this.#blocking(inertiaOf(version.inverse, this.#choices))) };
  }

  /** The determinant of A by its sign and logarithm. It waits for the device. */
  logDeterminant(): LogDeterminant<D> {
    const version = this.#live;
    const { sign, log } = (version.logDeterminant ??= this.#blocking(
      determinantOf(version.inverse, this.#choices),
    ));
    return { sign: (typeof sign === 'object' ? { ...sign } : sign) as ValueOf<D>, log };
  }

  /** The solution of A·x = b, for a vector or for each column of a matrix. It does not wait for the device. */
  solve<B extends RightHandSide>(b: B): SolutionFor<B, D> {
    const { inverse } = this.#inUse;
    const values = inverse.matrix.values as Vector<D>;
    return solveFor(values, this.shape, b, (sides, x) => solveInto(inverse, sides, x, false));
  }

  /** y ← A⁻¹x. The two may overlap. */
  apply(x: Vector<D>, y: Vector<D>): void {
    solveInto(this.#inUse.inverse, checkOperand(this, x, 'columns'), checkOperand(this, y, 'rows'), false);
  }

  /** y ← A⁻ᴴx. The two may overlap. */
  applyAdjoint(x: Vector<D>, y: Vector<D>): void {
    const { inverse, isHermitian } = this.#inUse;
    solveInto(inverse, checkOperand(this, x, 'rows'), checkOperand(this, y, 'columns'), !isHermitian);
  }

  /** Factorizes the matrix's present values, with the same analysis if it still serves. On failure the old factors stay. */
  async refactorize(options: RefactorizeOptions = {}): Promise<this> {
    return this.context.runAsync(this.#refactorizing(options));
  }

  /** Like `refactorize`, but blocks. */
  refactorizeSync(options: RefactorizeOptions = {}): this {
    return this.context.runSync(this.#refactorizing(options));
  }

  /** Gives its memory back, once no solve needs it. */
  dispose(): void {
    this.#version?.inverse[Symbol.dispose]();
    this.#version = undefined;
  }

  /** Calls `dispose`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal The present factors as an operator, which lasts until it is disposed of itself. */
  shareOperator(): LinearOperator & Disposable {
    const version = this.#live;
    return new SparseFactorization(this.#source, this.#choices, {
      ...version,
      inverse: version.inverse.share(),
    });
  }

  get #live(): Version {
    if (!this.#version) throw new DisposedError('factorization');
    return this.#version;
  }

  get #inUse(): Version {
    this.context.runtime.dispatcher.dependOn(this.#live);
    return this.#live;
  }

  #blocking<T>(task: Task<T>): T {
    return this.context.runtime.dispatcher.unrecorded(() => runSync(task));
  }

  *#refactorizing(options: RefactorizeOptions): Task<this> {
    checkOptions(options, ['signal', 'onProgress']);
    using earlier = this.#live.inverse.share();
    using matrix = this.#source.snapshot();
    const turn = ++this.#begun;
    const version = yield* factorizing(matrix, this.#choices, options, earlier);
    // The factorization may have been disposed of meanwhile, or a later call may have overtaken this one.
    const isWanted = this.#version !== undefined && turn > this.#ended;
    const dropped = isWanted ? this.#live : version;
    if (isWanted) [this.#version, this.#ended] = [version, turn];
    dropped.outdatedBy = "a factorization's refactorize";
    dropped.inverse[Symbol.dispose]();
    return this;
  }
}

function solveInto(inverse: SparseInverse, b: Vector | Matrix, x: Vector | Matrix, isAdjoint: boolean): void {
  const [rows, count = 1] = b.shape;
  using given = isPacked(b) && !mayOverlap(b, x) ? undefined : b.clone();
  using found = isPacked(x) ? undefined : x.blank();
  using flatB = new Vector((given ?? b).viewing(0, [rows * count], [1]));
  using flatX = new Vector((found ?? x).viewing(0, [rows * count], [1]));
  inverse.solve(flatB, flatX, count, isAdjoint);
  if (found) x.copyFrom(found);
}

/** Perturbed pivots cannot change the signs, or refinement would not have converged. */
function* inertiaOf(inverse: SparseInverse, { ordering }: Choices): Task<Inertia> {
  const { matrix, hermitian } = inverse;
  using symmetric = hermitian
    ? inverse.share()
    : yield* new SparseFactorizer(matrix, { kind: 'ldl', ordering }).factorize();
  if (!symmetric.hermitian) {
    throw new SingularMatrixError(
      'The inertia cannot be told: no symmetric choice of pivots was stable for this nearly singular matrix. Shift it a little.',
    );
  }
  const { negative } = symmetric.factors.pivots;
  return { positive: matrix.shape[0] - negative, negative, zero: 0 };
}

/** Refinement mends a solution but not a determinant, so inexact factors are replaced. Nearly exact ones are not worth a long wait. */
function* determinantOf(inverse: SparseInverse, { ordering }: Choices): Task<LogDeterminant> {
  if (inverse.isExact) return inverse.factors.logDeterminant();
  try {
    using exact = yield* new SparseFactorizer(inverse.matrix, {
      kind: 'lu',
      ordering,
      mustBeExact: true,
      mustBeQuick: inverse.factors.pivots.perturbed === 0 && inverse.refinementSteps === 1,
    }).factorize();
    return exact.factors.logDeterminant();
  } catch (error) {
    if (!(error instanceof OverBudgetError)) throw error;
    return inverse.factors.logDeterminant();
  }
}

function factorizing(
  matrix: SparseData,
  choices: Choices,
  { signal, onProgress = () => undefined }: RefactorizeOptions,
  earlier?: SparseInverse,
): Task<Version> {
  checkFunction(onProgress, 'onProgress');
  const tell = (stage: FactorizeProgress['stage'], fraction: number): void => {
    onProgress({ stage, fraction });
    signal?.throwIfAborted();
  };
  function* run(): Task<Version> {
    yield* checkFinite(matrix, 'A');
    const isHermitian = yield* matrix.isHermitian();
    const factorizer = new SparseFactorizer(matrix, {
      ...choices,
      report: (share) => tell('factorization', share),
    });
    if (!earlier) {
      tell('analysis', 0);
      yield* factorizer.analyze();
      tell('analysis', 1);
    }
    tell('factorization', 0);
    using inverse = yield* factorizer.factorize(earlier);
    tell('factorization', 1);
    return { inverse: inverse.share(), isHermitian, outdatedBy: undefined };
  }
  return abortable(run(), checkSignal(signal));
}

function checkOrdering(
  ordering: NonNullable<FactorizeOptions['ordering']>,
  size: number,
): Choices['ordering'] {
  if (typeof ordering !== 'string') return checkPermutation(ordering, size).slice();
  const method = checkChoice(
    ordering,
    ['auto', 'minimum-degree', 'nested-dissection', 'natural'] as const,
    'ordering',
  );
  return method === 'natural' ? identityOrder(size) : method;
}

function* factorizationOf<D extends FloatDType>(
  A: SparseMatrix<D>,
  options: FactorizeOptions,
): Task<SparseFactorization<D>> {
  const { kind = 'auto', ordering = 'auto' } = checkOptions(options, [
    'kind',
    'ordering',
    'signal',
    'onProgress',
  ]);
  const choices = {
    kind: checkChoice(kind, ['auto', 'cholesky', 'ldl', 'lu'] as const, 'kind'),
    ordering: checkOrdering(ordering, checkSquareOperator(A, 'A').shape[0]),
  };
  using matrix = A.snapshot();
  return new SparseFactorization(A, choices, yield* factorizing(matrix, choices, options));
}

function checkSparse<M extends SparseMatrix>(A: M): M {
  if (A instanceof SparseMatrix) return A;
  throw new ArgumentError(
    `factorize takes a SparseMatrix; got ${show(A)}. For a dense Matrix, use lu or cholesky.`,
  );
}

/** Factorizes a square sparse matrix on its device. It throws `SingularMatrixError` for a singular one. */
export async function factorize<D extends FloatDType>(
  A: SparseMatrix<D>,
  options: FactorizeOptions = {},
): Promise<SparseFactorization<D>> {
  return checkSparse(A).context.runAsync(factorizationOf(A, options));
}

/** Like `factorize`, but blocks. */
export function factorizeSync<D extends FloatDType>(
  A: SparseMatrix<D>,
  options: FactorizeOptions = {},
): SparseFactorization<D> {
  return checkSparse(A).context.runSync(factorizationOf(A, options));
}
