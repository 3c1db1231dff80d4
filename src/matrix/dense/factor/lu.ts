import { dtypes, realOf, type DType, type ValueOf } from '../../../dtype';
import { SingularMatrixError } from '../../../errors';
import {
  gatherRowsKernel,
  PANEL,
  panelStepKernel,
  STAGE_BYTES,
  swapRowsKernel,
  wholePanelKernel,
} from '../../../kernels/dense/lu';
import { Resources } from '../../../resources';
import { runSync, type Task } from '../../../task';
import type { DenseArray } from '../../../vector/array';
import { Formula } from '../../../vector/formula';
import { withLaunchTemplate } from '../../../vector/formula/template-cache';
import { Vector } from '../../../vector/vector';
import { identityOrder } from '../../../permutation';
import { adjoint, asColumns, block, checkSquare, splitPoint } from '../blocks';
import { subtractProduct } from '../gemm/multiply';
import type { Matrix } from '../matrix';
import { substitute } from '../substitution';
import { sumsAlong } from '../sums';
import { Determinant, type LogDeterminant } from './determinant';
import { Factorization } from './factorization';
import {
  classifyPivots,
  hasCorrectDigits,
  NO_CORRECT_DIGIT,
  notFinite,
  PivotReport,
  screenPivots,
  type BadPivot,
} from './singularity';
import { clearUpper, workspace } from './workspace';

/** The widths of the panels that one kernel factors, and of the bands after which the trailing matrix is updated. */
const WIDTHS = { cpu: { panel: 16, band: 256 }, gpu: { panel: PANEL, band: 512 } };
/** Up to this height, one work-group factors a panel on a GPU faster than a launch for each column does. */
const SHORT_PANEL = 512;

/** Overwrites a column-major matrix with its factors, and notes the row that each step swaps with. */
function eliminate(a: Matrix, pivots: Vector<'int32'>): void {
  const { context, dtype } = a;
  const [[size], [, pitch]] = [a.shape, a.strides];
  const { style } = context.profile;
  const { band } = WIDTHS[style];
  // In a small matrix, launches cost more than a wide panel's slower arithmetic.
  const panel = size <= 4 * PANEL ? PANEL : WIDTHS[style].panel;
  const canStage = style === 'gpu' && context.device.limits.localMemory >= 1.25 * STAGE_BYTES;

  const swapRows = (start: number, end: number, left: number, right: number, settled: number): void => {
    const count = right - left;
    const groups = style === 'cpu' ? Math.ceil(Math.min(count / 64, (count * (end - start)) / 8192)) : count;
    swapRowsKernel(context, dtype).launch(groups, { a, pivots, pitch, left, count, start, end, settled });
  };
  /** Factors a panel, and does its row swaps in all of its band. */
  const factorPanel = (start: number, end: number, left: number, right: number): void => {
    const height = size - start;
    const isWhole = style === 'cpu' || height <= SHORT_PANEL;
    if (isWhole) {
      const isStaged =
        canStage && height <= PANEL && height * (end - start) * dtypes[dtype].bytes <= STAGE_BYTES;
      wholePanelKernel(context, dtype, isStaged).launch(1, { a, pivots, pitch, rows: size, start, end });
    } else {
      const kernel = panelStepKernel(context, dtype);
      for (let step = start; step < end; step++)
        kernel.launch(step === start ? 1 : end - step, { a, pivots, pitch, rows: size, start, step });
    }
    if (!isWhole || end - start < right - left) swapRows(start, end, left, right, Number(isWhole));
  };
  /** Brings the columns from `middle` to `end` up to date with those from `start` to `middle`. */
  const update = (start: number, middle: number, end: number): void => {
    const upper = block(a, start, middle, middle, end);
    substitute(block(a, start, middle, start, middle), 'lower', upper, true);
    subtractProduct(block(a, middle, size, middle, end), block(a, middle, size, start, middle), upper);
  };

  for (let left = 0; left < size; left += band) {
    const right = Math.min(left + band, size);
    const factorColumns = (start: number, end: number): void => {
      if (end - start <= panel) return factorPanel(start, end, left, right);
      const middle = start + splitPoint(end - start, panel);
      factorColumns(start, middle);
      update(start, middle, end);
      factorColumns(middle, end);
    };
    factorColumns(left, right);
    if (size > band) swapRows(left, right, 0, size, 1);
    update(left, right, size);
  }
}

const factor = withLaunchTemplate(
  (a: Matrix, errors: Matrix, statuses: Vector<'int32'>, swaps: Vector<'int32'>, isScreened: boolean) => {
    eliminate(a, swaps);
    classifyPivots(a, 'lu', errors, statuses);
    if (isScreened) screenPivots(a, errors);
  },
);

/** The permutation that some row swaps amount to, and then its inverse. */
function ordersOf(pivots: Int32Array): Int32Array {
  const { length } = pivots;
  const orders = identityOrder(2 * length);
  for (let row = 0; row < length; row++) {
    const displaced = orders[row];
    orders[row] = orders[pivots[row]];
    orders[pivots[row]] = displaced;
  }
  for (let row = 0; row < length; row++) orders[length + orders[row]] = row;
  return orders;
}

/** x ← A⁻¹b, or A⁻ᴴb, which overwrites `b`. `x` is packed. */
const solveWith = withLaunchTemplate(
  (a: Matrix, orders: Vector<'int32'>, b: Vector | Matrix, x: Vector | Matrix, isAdjoint: boolean) => {
    const { context, dtype } = a;
    const [source, target] = [asColumns(b), asColumns(x)];
    const factors = isAdjoint ? adjoint(a) : a;
    const [size, width] = target.shape;
    const permute = (): void =>
      gatherRowsKernel(context, dtype).launchOver(size * width, {
        x: source,
        x_row: source.strides[0],
        x_column: source.strides[1],
        order: { storage: orders.storage, offset: orders.offset + (isAdjoint ? size : 0) },
        y: target,
        width,
        count: size * width,
      });
    if (!isAdjoint) permute();
    substitute(factors, 'lower', isAdjoint ? source : target, !isAdjoint);
    substitute(factors, 'upper', isAdjoint ? source : target, isAdjoint);
    if (isAdjoint) permute();
  },
);

/** P·A = L·U, with partial pivoting. */
export class LU<D extends DType = DType> extends Factorization<D> {
  readonly #factors: Matrix<D>;
  readonly #pivots: Int32Array;
  readonly #orders: Vector<'int32'>;
  #isUploaded = false;

  /** @internal */
  constructor(factors: Matrix<D>, pivots: Int32Array) {
    const orders = Vector.allocate(2 * pivots.length, 'int32', factors.context);
    const own = factors.share();
    super(factors.shape, [own, orders]);
    this.#factors = own;
    this.#pivots = pivots;
    this.#orders = orders;
  }

  /** Copies of the factors. Row i of L·U is row `permutation[i]` of A. */
  factors(): { l: Matrix<D>; u: Matrix<D>; permutation: Vector<'int32'> } {
    const [l, u] = [this.#factors.clone(), this.#factors.clone()];
    using diagonal = l.diagonal();
    using mirror = u.T;
    using order = this.#uploadedOrders.slice(0, this.shape[0]);
    [l, mirror].forEach(clearUpper);
    diagonal.assign(1);
    return { l, u, permutation: order.clone() };
  }

  /** The determinant of A. It waits for the device. */
  determinant(): ValueOf<D> {
    return new Determinant(this.#factors, this.#sign, 1).value;
  }

  /** The determinant of A by its sign and logarithm. It waits for the device. */
  logDeterminant(): LogDeterminant<D> {
    return new Determinant(this.#factors, this.#sign, 1).logarithm;
  }

  /** @internal */
  solveInto(b: Vector | Matrix, x: Vector | Matrix, isAdjoint: boolean): void {
    using copy = isAdjoint || b.conjugated ? b.clone() : undefined;
    solveWith(this.#factors, this.#uploadedOrders, copy ?? b, x, isAdjoint);
  }

  get #sign(): number {
    return this.#pivots.reduce((sign, other, row) => (other === row ? sign : -sign), 1);
  }

  /** The row orders are uploaded at the first solve, since a determinant does not need them. */
  get #uploadedOrders(): Vector<'int32'> {
    if (!this.#isUploaded)
      this.context.runtime.dispatcher.unrecorded(() => this.#orders.write(ordersOf(this.#pivots)));
    this.#isUploaded = true;
    return this.#orders;
  }
}

function singularity(pivot: BadPivot | undefined): SingularMatrixError {
  if (pivot?.isFinite === false) return notFinite(pivot);
  const cause = pivot
    ? `: pivot ${pivot.index} is zero or lost in rounding, so column ${pivot.index} depends on those before it`
    : ` ${NO_CORRECT_DIGIT}`;
  return new SingularMatrixError(
    `The matrix is singular${cause}. Remove the dependence, or use the singular value decomposition.`,
  );
}

/** Overwrites `factors` with those of A. Gives the row swaps and, if it is checked and they are of no use, the cause. */
function* factoringInto(
  factors: Matrix,
  A: Matrix,
  isChecked: boolean,
): Task<{ swaps: Int32Array; error?: SingularMatrixError }> {
  using report = new PivotReport(A.shape[0], A.dtype, A.context);
  factor(factors.copyFrom(A), report.errors, report.statuses, report.swaps, isChecked);
  const { firstBad, isSuspect, swaps } = yield* report.reading();
  if (!isChecked || (!firstBad && !isSuspect)) return { swaps };
  using trial = new LU(factors, swaps);
  return firstBad || !(yield* hasCorrectDigits(A, trial))
    ? { swaps, error: singularity(firstBad) }
    : { swaps };
}

const divideRows = new Formula('scaled = A / down');
// From P·D⁻¹·A = L·U follows P·A = (E·L·E⁻¹)·(E·U), where E is D with its rows permuted.
const restoreRows = new Formula('factors = row > column ? factors * down / across : factors * down');

/** Like `factoringInto`, but picks pivots as if all rows had one size. Otherwise heavy rows can swamp the light ones. */
function* factoringEquilibrated(factors: Matrix, A: Matrix): Task<Int32Array | undefined> {
  const { dtype, context, shape } = A;
  using sums = sumsAlong(A, 1, 'magnitude');
  using norms = sums.real();
  const sizes = Array.from(
    (yield* norms.reading()) as Float64Array,
    (norm) => 2 ** Math.floor(Math.log2(norm)),
  );
  if (!sizes.every((size) => size > 0 && size < Infinity)) return undefined;
  using memory = new Resources();
  const spread = (values: number[]): DenseArray[] => {
    const vector = memory.own(Vector.upload(values, realOf(dtype), context));
    return [memory.own(vector.cells(0, shape, [1, 0])), memory.own(vector.cells(0, shape, [0, 1]))];
  };

  using scaled = A.blank();
  divideRows.run(dtype, { scaled, A, down: spread(sizes)[0] });
  const { swaps, error } = yield* factoringInto(factors, scaled, true);
  if (error) return undefined;
  const order = ordersOf(swaps);
  const [down, across] = spread(sizes.map((_, row) => sizes[order[row]]));
  const [row, column] = spread(sizes.map((_, index) => index));
  restoreRows.run(dtype, { factors, down, across, row, column });
  return swaps;
}

/** `lu` as a task, for an A that stays as it is meanwhile. Only a determinant can do with a singular matrix. */
export function* factoringLU<D extends DType>(A: Matrix<D>, mayBeSingular = false): Task<LU<D>> {
  checkSquare(A, 'LU');
  using factors = workspace(A.shape, A.dtype, A.context);
  const { swaps, error } = yield* factoringInto(factors, A, !mayBeSingular);
  if (!error) return new LU(factors, swaps);
  const better = yield* factoringEquilibrated(factors, A);
  if (!better) throw error;
  return new LU(factors, better);
}

/** Factors a square matrix, and waits to see that it is not singular. */
export function lu<D extends DType>(A: Matrix<D>): LU<D> {
  return runSync(factoringLU(A));
}

/** The inverse of a square matrix. To solve a system, `lu(A).solve(b)` is faster and more accurate. */
export function inv<D extends DType>(A: Matrix<D>): Matrix<D> {
  using factored = lu(A);
  return factored.inverse();
}

/** The determinant of a square matrix, which may be singular. It waits for the device. */
export function det<D extends DType>(A: Matrix<D>): ValueOf<D> {
  using factored = runSync(factoringLU(A, true));
  return factored.determinant();
}

/** Like `det`, by the sign and the logarithm of the magnitude. */
export function slogdet<D extends DType>(A: Matrix<D>): LogDeterminant<D> {
  using factored = runSync(factoringLU(A, true));
  return factored.logDeterminant();
}
