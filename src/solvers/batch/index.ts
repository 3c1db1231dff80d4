// Many small systems at once.
import { checkChoice, checkOptions, checkSignal } from '../../arguments';
import type { Context } from '../../context/context';
import { currentContext } from '../../context/registry';
import { checkFloatDType, type DType, type FloatDType } from '../../dtype';
import { ArgumentError, ConvergenceError } from '../../errors';
import { batchStatus } from '../../kernels/batch/solve';
import { dtypeOfMatrixData, type MatrixData } from '../../matrix/dense/host';
import { Matrix } from '../../matrix/dense/matrix';
import type { RightHandSide, SolutionFor } from '../../matrix/dense/sides';
import { SparseMatrix } from '../../matrix/sparse/sparse-matrix';
import { Resources } from '../../resources';
import { abortable, type Task } from '../../task';
import { DenseArray } from '../../vector/array';
import { isHostData } from '../../vector/host';
import { isNdarray } from '../../vector/ndarray';
import type { Vector } from '../../vector/vector';
import { checkSquareOperator, contextOf } from '../operators';
import { withDisposal } from '../result';
import { Batch } from './batch';
import { denseLayout, solveDense } from './dense';
import { onDevice, type BatchData } from './operands';
import { solveSparse, sparseBatchLayout } from './sparse';

export type { BatchData };

/** How to solve a batch. Dense systems take `count`, and sparse ones `values`. */
export interface BatchOptions {
  /** How many dense systems there are. By default, as many as A or B holds. */
  count?: number;
  /** The values of each sparse system in a row of their own, in the order that `setValues` takes. */
  values?: BatchData;
  /** Whether a system that fails makes the call throw `ConvergenceError`, as by default, or is only listed. */
  onFailure?: 'throw' | 'return';
  signal?: AbortSignal;
}

/** The solutions of a batch. Disposing of it disposes of `x`. */
export interface BatchResult<X = Matrix> extends Disposable {
  /** Laid out as B is. The solution of a system that failed is NaN. */
  readonly x: X;
  /** The indices of the systems that are singular to working precision, are not finite, or did not converge. */
  readonly failed: readonly number[];
  /** Frees `x`. */
  dispose(): void;
}

const causes = {
  [batchStatus.singular]: 'singular to working precision',
  [batchStatus.notFinite]: 'with a NaN or an infinity',
  [batchStatus.unsolved]: 'whose solution overflows or did not converge',
};
const NAMED_SYSTEMS = 5;

function explainFailures(statuses: Uint8Array, failed: readonly number[]): string {
  const groups = Object.entries(causes).flatMap(([status, cause]) => {
    const systems = failed.filter((system) => statuses[system] === Number(status));
    const named = systems.slice(0, NAMED_SYSTEMS).join(', ') + (systems.length > NAMED_SYSTEMS ? ', …' : '');
    return systems.length > 0 ? [`${systems.length} ${cause} (at ${named})`] : [];
  });
  return (
    `${failed.length} of ${statuses.length} systems failed: ${groups.join(', and ')}. ` +
    "Correct them, or pass { onFailure: 'return' } to get the other solutions and the list `failed`."
  );
}

function dtypeOf(A: BatchData, B: BatchData): FloatDType {
  const lead = [A, B].find((operand) => operand instanceof DenseArray) ?? A;
  if (lead instanceof DenseArray) return checkFloatDType(lead.dtype, 'solveBatch');
  const isComplexHere = (data: unknown): boolean =>
    Array.isArray(data) && dtypeOfMatrixData(data as MatrixData) === 'complex128';
  if (isComplexHere(B)) return 'complex128';
  return isHostData(lead) || isNdarray(lead)
    ? checkFloatDType(dtypeOfMatrixData(lead), 'solveBatch')
    : 'float64';
}

type Solved = [batch: Batch, x: Matrix | Vector];

function* solvingDense(
  A: BatchData,
  B: BatchData,
  options: BatchOptions,
  context: Context,
  owner: Resources,
): Task<Solved> {
  const place = { dtype: dtypeOf(A, B), context };
  const [a, b] = [owner.own(onDevice(A, 'A', place)), owner.own(onDevice(B, 'B', place))];
  const batch = owner.own(new Batch(denseLayout(a, b, options.count, owner), options.signal));
  if (!batch.isSettled) yield* solveDense(batch);
  return [batch, b instanceof Matrix ? batch.x.share() : batch.x.column(0)];
}

function* solvingSparse(
  S: SparseMatrix,
  B: BatchData,
  { values, signal }: BatchOptions,
  owner: Resources,
): Task<Solved> {
  const [order] = checkSquareOperator(S, 'S').shape;
  if (values === undefined) {
    throw new ArgumentError(
      'A sparse batch needs { values }, with a row for each system. For one matrix with many right-hand sides, use solve.',
    );
  }
  const { entryOrder } = S;
  const shared = {
    pattern: owner.own(S.data.pattern.share()),
    entryOrder: entryOrder && owner.own(entryOrder.share()),
  };
  const [a, b] = [owner.own(onDevice(values, 'values', S)), owner.own(onDevice(B, 'B', S))];
  const batch = owner.own(new Batch(sparseBatchLayout(shared, a, b, owner), signal));
  if (!batch.isSettled) yield* solveSparse(batch, shared);
  return [batch, new Matrix(batch.x.viewing(0, [batch.layout.count, order], [order, 1]))];
}

function* solving(
  A: BatchData | SparseMatrix,
  B: BatchData,
  options: BatchOptions,
): Task<BatchResult<Matrix | Vector>> {
  const isSparse = A instanceof SparseMatrix;
  const { onFailure = 'throw', signal } = checkOptions(options, [
    isSparse ? 'values' : 'count',
    'onFailure',
    'signal',
  ]);
  checkChoice(onFailure, ['throw', 'return'], 'onFailure');
  using memory = new Resources();
  const [batch, x] = yield* abortable(
    isSparse ? solvingSparse(A, B, options, memory) : solvingDense(A, B, options, contextFor(A, B), memory),
    checkSignal(signal),
  );
  const failed = Array.from(batch.failed);
  const result = withDisposal({ x, failed }, x);
  if (failed.length === 0 || onFailure === 'return') return result;
  throw new ConvergenceError(explainFailures(batch.statuses, failed), result);
}

const contextFor = (A: unknown, B: unknown): Context => contextOf(A) ?? contextOf(B) ?? currentContext();

/** Solves sparse systems that have the pattern of S. `values` has a row for each, and so have B and `x`. */
export function solveBatch<D extends FloatDType>(
  S: SparseMatrix<D>,
  B: BatchData,
  options: BatchOptions & { values: BatchData },
): Promise<BatchResult<Matrix<D>>>;
/** Solves dense systems, whose matrices lie one below another in A, and whose right-hand sides lie so in B. */
export function solveBatch<B extends RightHandSide, D extends DType = FloatDType>(
  A: Matrix<D> | Vector<D> | MatrixData,
  B: B,
  options?: BatchOptions,
): Promise<BatchResult<SolutionFor<B, D>>>;
export async function solveBatch(
  A: BatchData | SparseMatrix,
  B: BatchData,
  options: BatchOptions = {},
): Promise<unknown> {
  return contextFor(A, B).runAsync(solving(A, B, options));
}

/** Like `solveBatch` for sparse systems, but blocks. */
export function solveBatchSync<D extends FloatDType>(
  S: SparseMatrix<D>,
  B: BatchData,
  options: BatchOptions & { values: BatchData },
): BatchResult<Matrix<D>>;
/** Like `solveBatch` for dense systems, but blocks. */
export function solveBatchSync<B extends RightHandSide, D extends DType = FloatDType>(
  A: Matrix<D> | Vector<D> | MatrixData,
  B: B,
  options?: BatchOptions,
): BatchResult<SolutionFor<B, D>>;
export function solveBatchSync(
  A: BatchData | SparseMatrix,
  B: BatchData,
  options: BatchOptions = {},
): unknown {
  return contextFor(A, B).runSync(solving(A, B, options));
}
