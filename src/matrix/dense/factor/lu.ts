import { groupsFor } from '../../../context/profile';
import { dtypes, type DType, type ValueOf } from '../../../dtype';
import { SingularMatrixError } from '../../../errors';
import {
  gatherRowsKernel,
  PANEL,
  panelStepKernel,
  STAGE_BYTES,
  swapRowsKernel,
  wholePanelKernel,
} from '../../../kernels/dense/lu';
import { runSync, type Task } from '../../../task';
import { withShortcut } from '../../../vector/shortcut';
import { Vector } from '../../../vector/vector';
import { adjoint, asColumns, block, checkSquare, splitPoint } from '../blocks';
import { subtractProduct } from '../gemm/multiply';
import type { Matrix } from '../matrix';
import { substitute } from '../substitution';
import { Determinant, type LogDeterminant } from './determinant';
import { Factorization } from './factorization';
import {
  clearUpper,
  firstFlaw,
  judgePivots,
  kept,
  notFiniteMessage,
  workspace,
  type Flaw,
} from './workspace';

/** The widths of the panels that one kernel factors, and of the bands whose updates the rest of the matrix waits for. */
const WIDTHS = { cpu: { panel: 16, band: 256 }, gpu: { panel: PANEL, band: 512 } };
/** Up to this height, a GPU's one group is quicker than a launch for each column. */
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

/** Leaves the verdicts on the pivots in the first half of `notes`, and their rows in the second. */
const factor = withShortcut((a: Matrix, notes: Vector<'int32'>) => {
  using pivots = notes.slice(a.shape[0]);
  eliminate(a, pivots);
  judgePivots(a, 'lu', notes);
});

/** The permutation that some row swaps amount to, and then its inverse. */
function ordersOf(pivots: Int32Array): Int32Array {
  const { length } = pivots;
  const orders = new Int32Array(2 * length).map((_, row) => row);
  pivots.forEach((other, row) => ([orders[row], orders[other]] = [orders[other], orders[row]]));
  for (let row = 0; row < length; row++) orders[length + orders[row]] = row;
  return orders;
}

/** x ← A⁻¹b, or A⁻ᴴb, which overwrites `b`. `x` is packed. */
const solveWith = withShortcut(
  (a: Matrix, orders: Vector<'int32'>, b: Vector | Matrix, x: Vector | Matrix, isAdjoint: boolean) => {
    const { context, dtype } = a;
    const [source, target] = [asColumns(b), asColumns(x)];
    const factors = isAdjoint ? adjoint(a) : a;
    const [size, width] = target.shape;
    const permute = (): void =>
      gatherRowsKernel(context, dtype).launch(groupsFor(context.profile, size * width), {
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
    const own = kept(factors);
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

  /** A determinant does without them. */
  get #uploadedOrders(): Vector<'int32'> {
    if (!this.#isUploaded)
      this.context.runtime.dispatcher.unrecorded(() => this.#orders.write(ordersOf(this.#pivots)));
    this.#isUploaded = true;
    return this.#orders;
  }
}

function singularity(flaw: Flaw): SingularMatrixError {
  return new SingularMatrixError(
    flaw.isFinite
      ? `The matrix is singular: pivot ${flaw.index} is zero or lost in rounding, so column ${flaw.index} depends on those before it. Remove the dependence, or use the singular value decomposition.`
      : notFiniteMessage(flaw),
  );
}

/** `lu` as a task, which copies A before its first wait. Only a determinant can do with a singular matrix. */
export function* factoringLU<D extends DType>(A: Matrix<D>, mayBeSingular = false): Task<LU<D>> {
  const size = checkSquare(A, 'LU');
  using factors = workspace(A.shape, A.dtype, A.context);
  // One vector, so that one wait brings both the verdicts and the pivots.
  using notes = Vector.allocate(2 * size, 'int32', A.context);
  factor(factors.copyFrom(A), notes);
  const read = yield* notes.reading();
  const flaw = mayBeSingular ? undefined : firstFlaw(read.subarray(0, size));
  if (flaw) throw singularity(flaw);
  return new LU(factors, read.subarray(size));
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
