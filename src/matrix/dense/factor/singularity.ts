// Tells whether a factored matrix is singular to working precision. A cheap screen clears most matrices within the one
// wait that a factorization has anyway, and only the rest get a condition estimate.
import type { Context } from '../../../context/context';
import { dtypes, partsOf, type DType } from '../../../dtype';
import { SingularMatrixError } from '../../../errors';
import { classifyPivotsKernel, pivotStatus } from '../../../kernels/dense/factors';
import { Resources } from '../../../resources';
import type { Task } from '../../../task';
import { Formula } from '../../../vector/formula';
import type { Strided } from '../../../vector/layout';
import { Scalar } from '../../../vector/scalar';
import { Vector } from '../../../vector/vector';
import { Matrix } from '../matrix';
import { substitute } from '../substitution';
import { sumsAlong } from '../sums';
import type { Factorization } from './factorization';

export interface BadPivot {
  readonly index: number;
  readonly isFinite: boolean;
}

export interface PivotSummary {
  readonly firstBad: BadPivot | undefined;
  /** Whether the pivots' rounding errors grow so much in substitution that the matrix may be singular. */
  readonly isSuspect: boolean;
  readonly asymmetries: number;
  /** The row that each step of LU swapped with. */
  readonly swaps: Int32Array;
}

/** What a factorization's kernels report of each pivot. It lies in one buffer, so that one read fetches it all. */
export class PivotReport extends Resources {
  /** A column with the rounding error of each pivot. */
  readonly errors: Matrix;
  /** How many elements keep the matrix from being Hermitian, if Cholesky's method has counted them. */
  readonly asymmetries: Scalar;
  readonly statuses: Vector<'int32'>;
  readonly swaps: Vector<'int32'>;
  readonly #words: Vector<'int32'>;

  constructor(size: number, dtype: DType, context: Context) {
    super();
    const numbers = ((size + 1) * dtypes[dtype].bytes) / 4;
    const words = (this.#words = this.own(Vector.allocate(numbers + 2 * size, 'int32', context)));
    this.errors = this.own(new Matrix({ ...words.viewing(0, [size, 1], [1, size]), dtype }));
    this.asymmetries = this.own(new Scalar({ ...words.viewing(size, [], []), dtype }));
    this.statuses = this.own(words.slice(numbers, numbers + size));
    this.swaps = this.own(words.slice(numbers + size));
  }

  *reading(): Task<PivotSummary> {
    const words = yield* this.#words.reading();
    const { dtype } = this.errors;
    const { epsilon, array } = dtypes[dtype];
    const size = this.statuses.length;
    const count = size * partsOf(dtype);
    const numbers = new array(words.buffer as ArrayBuffer, 0, count + 1) as Float64Array;
    const statuses = words.subarray(words.length - 2 * size, words.length - size);
    const index = statuses.findIndex((status) => status !== pivotStatus.sound);
    const tolerable = Math.sqrt(epsilon);
    return {
      firstBad: index < 0 ? undefined : { index, isFinite: statuses[index] !== pivotStatus.notFinite },
      isSuspect: !numbers.subarray(0, count).every((error) => Math.abs(error) < tolerable),
      asymmetries: numbers[count],
      swaps: words.subarray(words.length - size),
    };
  }
}

/** Queues the classification of each pivot of LU or Cholesky factors, into the arrays of a `PivotReport`. */
export function classifyPivots(
  a: Matrix,
  kind: 'lu' | 'cholesky',
  errors: Matrix,
  statuses: Vector<'int32'>,
): void {
  const { context, dtype, strides } = a;
  const kernel = context.withoutBuildOptions(() => classifyPivotsKernel(context, dtype, kind === 'cholesky'));
  const size = statuses.length;
  kernel.launch(Math.max(1, Math.ceil(size / 32)), { errors, statuses, a, pitch: strides[1], size });
}

/** Queues the screen of LU or QR: it turns the pivots' rounding errors into the relative errors that they cause in a solution. */
export const screenPivots = (upper: Strided, errors: Matrix): void => substitute(upper, 'upper', errors);

export const notFinite = ({ index }: BadPivot): SingularMatrixError =>
  new SingularMatrixError(
    `Pivot ${index} is not finite. Check the matrix for NaN and infinity, and scale it if its entries are huge.`,
  );

const equilibrate = new Formula('error = (error - 0.5) / abs(columnSums)');
const correct = new Formula('error -= recovered');

/** With this many random vectors, it is unlikely that all of their errors shrink by chance. */
const TRIAL_VECTORS = 8;
/** Poor pivots can spoil the first steps on a matrix that is merely badly scaled. */
const MAX_STEPS = 8;
/** A solve that leaves more of an error than this has no correct digit. */
const GREATEST_CONTRACTION = 0.25;

/**
 * Whether solves with the factors of A, which is not wide, have a correct digit. This is the power method on I − F·A,
 * for the computed inverse F. Its spectral radius is about ε times the condition number of A at its best scaling, and 1 if A is
 * singular.
 */
export function* hasCorrectDigits(A: Matrix, inverse: Factorization): Task<boolean> {
  const { dtype, context } = A;
  using error = Matrix.random(A.shape[1], TRIAL_VECTORS, { seed: 1, dtype, context: context.id });
  using sums = sumsAlong(A, 0, 'magnitude');
  using columnSums = sums.cells(0, error.shape, [1, 0]);
  equilibrate.run(dtype, { error, columnSums });

  let before: number[] | undefined;
  for (let step = 0; step < MAX_STEPS; step++) {
    using image = A.matmul(error);
    using recovered = inverse.solve(image);
    correct.run(dtype, { error, recovered });
    const after = columnPeaks((yield* error.reading()) as Float64Array, partsOf(dtype));
    if (before?.every((peak, column) => after[column] <= GREATEST_CONTRACTION * peak)) return true;
    before = after;
  }
  return false;
}

function columnPeaks(values: Float64Array, parts: number): number[] {
  const peaks = Array<number>(TRIAL_VECTORS).fill(0);
  values.forEach((value, k) => {
    const column = Math.floor(k / parts) % TRIAL_VECTORS;
    peaks[column] = Math.max(peaks[column], Math.abs(value));
  });
  return peaks.map((peak) => (Number.isFinite(peak) ? peak : NaN));
}

export const NO_CORRECT_DIGIT =
  'to working precision: even with its rows and columns scaled, a solution would have no correct digit';
