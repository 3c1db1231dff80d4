// The operators of one solve: held as they were at the call, and then readied for use.
import type { Context } from '../../context/context';
import type { FloatDType } from '../../dtype';
import { ArgumentError } from '../../errors';
import { Resources } from '../../resources';
import type { Task } from '../../task';
import type { LinearOperator } from '../../vector/operator';
import type { Damping } from '../least-squares/damping';
import { leastSquaresOperands, type LeastSquaresOperands } from '../least-squares/scales';
import { methods } from '../methods';
import { checkContext, hold, prepare, type HeldOperator } from '../operators';
import type { SolveOptions } from '../options';
import { amgKind } from '../preconditioners/amg';
import type { HeldHints } from '../preconditioners/amg/hints';
import { HeldPreconditioner, PreconditionerOperator } from '../preconditioners/operator';
import type { PreconditionerKind } from '../preconditioners/preconditioner';
import type { NullSpace } from './deflation';
import { distributionOf, type Distribution } from './distribution';

/** What is common to all the right-hand sides of a call. */
export interface System {
  readonly context: Context;
  readonly dtype: FloatDType;
  readonly A: HeldOperator;
  /** The preconditioner, if it was given as an operator. Only one of Prater's own has a `kind`. */
  readonly M: (HeldOperator & { readonly kind?: PreconditionerKind }) | undefined;
  /** Only for least squares. */
  readonly leastSquares: LeastSquaresOperands | undefined;
  /** Only where A is known to be singular. */
  readonly nullSpace?: NullSpace;
  readonly options: SolveOptions;
  /** Multigrid with the user's hints about the mesh, if there are any. */
  readonly hintedAMG?: PreconditionerKind;
  /** Only for one rank's rows of a distributed matrix. */
  readonly distribution: Distribution | undefined;
}

/** A matrix-free operator is taken on trust. */
function* checkSymmetric({ stored }: HeldOperator, method: string): Task<void> {
  if (!stored || (yield* stored.isSymmetric())) return;
  const advice = (yield* stored.isHermitian())
    ? "It is Hermitian: use 'cg', 'minres'"
    : "Use 'bicgstab', 'gmres'";
  throw new ArgumentError(
    `${method} needs a (complex) symmetric matrix, with both triangles stored, but A is not symmetric. ${advice} or 'auto'.`,
  );
}

/** A and the preconditioner, which the user's later changes do not reach. */
export class HeldSystem extends Resources {
  readonly A: HeldOperator;
  /** The user's operator. It is A, unless that is stacked for `damp`. */
  readonly data: HeldOperator;
  readonly #M: HeldOperator | HeldPreconditioner | undefined;
  #leastSquares: LeastSquaresOperands | undefined;

  constructor(
    A: LinearOperator,
    private readonly options: SolveOptions,
    readonly context: Context,
    private readonly hints: HeldHints = {},
    damping?: Damping,
  ) {
    super();
    using memory = new Resources();
    const { preconditioner } = options;
    this.data = hold(A, context, memory);
    this.A = damping ? damping.stack(this.data, memory) : this.data;
    if (preconditioner instanceof PreconditionerOperator)
      this.#M = memory.own(checkContext(preconditioner, context).hold());
    else if (typeof preconditioner === 'object')
      this.#M = hold(preconditioner, context, memory, 'approximate');
    this.own(memory.share());
  }

  /** Checks the entries, and builds a preconditioner that was given as an operator. */
  *prepare(options: SolveOptions): Task<System> {
    const { A, context, hints } = this;
    const { shape, dtype } = A.operator;
    const { method = 'auto', damp = 0 } = options;
    const isLeastSquares =
      damp > 0 ||
      shape[0] !== shape[1] ||
      (method !== 'auto' && methods[method].preconditioner === 'adjoint');
    yield* prepare(A, 'A');
    if (hints.points) yield* hints.points.read();
    if (method !== 'auto' && methods[method].matrix === 'symmetric') yield* checkSymmetric(A, method);
    return {
      context,
      dtype: dtype as FloatDType,
      A,
      M: yield* this.#preparePreconditioner(),
      leastSquares: isLeastSquares
        ? (this.#leastSquares ??= yield* leastSquaresOperands(A, context, this))
        : undefined,
      options,
      hintedAMG: hints.blockSize === undefined ? undefined : amgKind({}, hints),
      distribution: distributionOf(A.operator),
    };
  }

  *#preparePreconditioner(): Task<System['M']> {
    const M = this.#M;
    if (M instanceof HeldPreconditioner)
      return { operator: yield* M.build(this.options.reusePreconditioner), kind: M.cache.kind };
    if (M) yield* prepare(M, 'The preconditioner');
    return M;
  }
}
