// A batch of dense systems.
import { checkInteger } from '../../arguments';
import { realOf, type FloatDType } from '../../dtype';
import { ShapeError } from '../../errors';
import { denseSlots } from '../../kernels/batch/matrices';
import type { Factorization } from '../../matrix/dense/factor/factorization';
import { factoringLU } from '../../matrix/dense/factor/lu';
import { factoringQR } from '../../matrix/dense/factor/qr';
import { update } from '../../matrix/dense/gemm/update';
import { Matrix } from '../../matrix/dense/matrix';
import { sumsAlong } from '../../matrix/dense/sums';
import type { Resources } from '../../resources';
import type { Task } from '../../task';
import { Formula } from '../../vector/formula';
import type { Vector } from '../../vector/vector';
import type { Batch, BatchLayout } from './batch';
import { backwardTolerance, runKernel } from './launch';
import { HeldMatrix, inRows } from './operands';
import { solveSeparately } from './separately';

/** Beyond this, a blocked factorization on the whole device is quicker. */
export const MAX_DENSE_ORDER = 256;

function orderOfFlat({ length }: Vector, count: number | undefined): number {
  if (count === undefined)
    throw new ShapeError('Flat data does not tell how many matrices A holds. Pass { count }.');
  const order = length && Math.sqrt(length / count);
  if (Number.isInteger(order)) return order;
  throw new ShapeError(`A's ${length} elements are not ${count} square matrices. Check the count.`);
}

/** Checks the shapes, and gives the operands to `owner`. */
export function denseLayout(
  A: Matrix | Vector,
  B: Matrix | Vector,
  givenCount: number | undefined,
  owner: Resources,
): BatchLayout {
  if (givenCount !== undefined) checkInteger(givenCount, 'count');
  const order = A instanceof Matrix ? A.shape[1] : orderOfFlat(A, givenCount);
  using a = inRows(A, order, 'A', 'which is the order');
  using b = B instanceof Matrix ? B.share() : inRows(B, 1, 'B', 'for one right-hand side');
  const count = givenCount ?? (order && Math.max(a.shape[0], b.shape[0]) / order);
  if (!Number.isInteger(count) || (givenCount === undefined && order > 0 && a.shape[0] % order !== 0)) {
    throw new ShapeError(
      `A is ${a.shape.join('×')} and B has ${b.shape[0]} rows. Give square matrices one below another, and ${order} rows of B for each.`,
    );
  }
  const hold = (name: string, matrix: Matrix): [HeldMatrix, number] => {
    const [rows] = matrix.shape;
    if (rows !== count * order && rows !== order) {
      throw new ShapeError(
        `${name} has ${rows} rows. Give it ${count * order} for ${count} systems of order ${order}, or ${order} if they share it.`,
      );
    }
    const held = owner.own(new HeldMatrix(matrix));
    return [held, rows === order ? 0 : order * held.layout.strides[0]];
  };
  const [[heldA, aStep], [heldB, bStep]] = [hold('A', a), hold('B', b)];
  return {
    count,
    order,
    sides: b.shape[1],
    a: heldA,
    aStep,
    b: heldB,
    bStep,
    bStrides: heldB.layout.strides,
  };
}

const addCorrection = new Formula('x += correction');
const scaleByRows = new Formula(`
  error = abs(error) / rowSums
  bound = (bound + abs(b)) / rowSums
`);
const countExcesses = new Formula('result = sum(real(errors) <= tolerance * real(bounds) ? 0 : 1)');

/** Whether each column of `x` has a small backward error, in the norm of the system with its rows scaled. */
function* passes(A: Matrix, b: Matrix, x: Matrix, tolerance: number): Task<boolean> {
  const { dtype } = A;
  using error = b.clone();
  update(-1, A, x, 1, error);
  using sizesOfA = A.abs();
  using sizesOfX = x.abs();
  using bound = sizesOfA.matmul(sizesOfX);
  using sums = sumsAlong(sizesOfA, 1, 'element');
  using rowSums = sums.cells(0, b.shape, [1, 0]);
  scaleByRows.run(dtype, { error, bound, b, rowSums });
  using errors = sumsAlong(error, 0, 'element');
  using bounds = sumsAlong(bound, 0, 'element');
  return (yield* errors.reducing(countExcesses, { errors, bounds, tolerance }, realOf(dtype))) === 0;
}

const refining = (A: Matrix, factorize: (A: Matrix) => Task<Factorization>, tolerance: number) =>
  function* (b: Matrix, x: Matrix): Task<boolean> {
    using factors = yield* factorize(A);
    factors.solveInto(b, x, false);
    using residual = b.clone();
    update(-1, A, x, 1, residual);
    using correction = factors.solve(residual);
    addCorrection.run(A.dtype, { x, correction });
    return yield* passes(A, b, x, tolerance);
  };

export function* solveDense(batch: Batch): Task<void> {
  const { order, a, aStep } = batch.layout;
  if (order <= MAX_DENSE_ORDER) {
    yield* runKernel(batch, {
      method: 'denseLU',
      entries: denseSlots(order),
      slots: denseSlots(order),
      longestRow: order,
      work: { prepare: order ** 3 / 3 + 8 * (order + 2) ** 2, solve: 4 * (order + 2) ** 2 },
      args: () => ({ a_row: a.layout.strides[0], a_column: a.layout.strides[1] }),
    });
  }
  yield* solveSeparately(batch, (system, owner) => {
    const A = owner.own(a.part(system * aStep, [order, order], a.layout.strides)) as Matrix<FloatDType>;
    // Partial pivoting can let the factors of a regular matrix grow exponentially, and QR cannot.
    const attempts = [factoringLU, factoringQR].map((factorize) =>
      refining(A, factorize, backwardTolerance(batch, order)),
    );
    return { entries: A, attempts };
  });
}
