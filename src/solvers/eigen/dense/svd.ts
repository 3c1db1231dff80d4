import { checkFlag, checkOptions, type Shape } from '../../../arguments';
import { realOf, type DType, type RealOf } from '../../../dtype';
import { block, checkMatrix } from '../../../matrix/dense/blocks';
import { Reflectors } from '../../../matrix/dense/factor/householder';
import { clearUpper, setIdentity } from '../../../matrix/dense/factor/workspace';
import { Matrix } from '../../../matrix/dense/matrix';
import { positionsIn } from '../../../permutation';
import { Resources } from '../../../resources';
import { runSync, type Task } from '../../../task';
import type { Vector } from '../../../vector/vector';
import { entriesOf, modulus } from '../host/complex';
import { ascendingOrder } from '../host/rotations';
import { arrangeVectors, decomposingBidiagonal } from './divide-and-conquer';
import {
  byDescendingMagnitude,
  decomposingGraded,
  isGraded,
  lineSums,
  permuteRows,
  resolvedPart,
  selectColumns,
  type Decomposition,
} from './graded';
import { FEW_VALUES, multisecting } from './multisection';
import { bidiagonalizing, backTransform, type Condensed } from './reduction';
import { largestEntry, sharedResult, normalizing, rescaled, workingCopy } from './working-copy';

/** The options of `svd`. */
export interface SvdOptions<Vectors extends boolean = boolean> {
  /** With false, only the singular values are computed, which takes less time. The default is true. */
  vectors?: Vectors;
  /** With true, `u` and `vt` are square. By default they have one column and one row for each singular value. */
  fullMatrices?: boolean;
}

/** A = u · diag(s) · vt. Disposing of it disposes of all three. */
export interface SvdResult<D extends DType = DType, Vectors extends boolean = true> extends Disposable {
  /** The left singular vectors, as orthonormal columns. */
  readonly u: Vectors extends true ? Matrix<D> : undefined;
  /** The singular values, in descending order. */
  readonly s: Vector<RealOf<D>>;
  /** The adjoints of the right singular vectors, as orthonormal rows. */
  readonly vt: Vectors extends true ? Matrix<D> : undefined;
  /** Gives the memory of its arrays back. */
  dispose(): void;
}

/** From this ratio of rows to columns, it pays to start with a QR factorization, which runs at the speed of gemm. */
const TALL = 2;

/**
 * The least `count` singular values of a bidiagonal matrix, ascending. The tridiagonal matrix with a zero diagonal and the
 * off-diagonal d₀, e₀, d₁, … has the eigenvalues ±s (Golub and Kahan).
 */
function* singularValuesOf(
  { d, e }: Pick<Condensed, 'd' | 'e'>,
  { dtype, context }: Matrix,
  { count = d.length, graded = false } = {},
): Task<Float64Array> {
  const beside = new Float64Array(d.length + e.length).map((_, at) => (at % 2 ? e : d)[at >> 1]);
  const zeros = new Float64Array(d.length && beside.length + 1);
  const first = zeros.length - d.length;
  const values = yield* multisecting(zeros, beside, [first, first + count], realOf(dtype), context, graded);
  return values.map((value) => Math.max(0, value));
}

/** If a matrix is bidiagonal, its singular values, descending. The entries determine each to full relative accuracy. */
function* valuesIfBidiagonal(a: Matrix): Task<Float64Array | undefined> {
  for (const offset of [1, -1]) {
    using rest = a.clone();
    const bands: Float64Array[] = [];
    for (const k of [0, offset]) {
      using band = rest.diagonal(k);
      bands.push(Float64Array.from(entriesOf(yield* band.reading(), a.dtype), modulus));
      band.assign(0);
    }
    if ((yield* largestEntry(rest)) === 0)
      return (yield* singularValuesOf({ d: bands[0], e: bands[1] }, a, { graded: true })).reverse();
  }
  return undefined;
}

/** The triplets of a normalized workspace that is not wide. `left` gets this shape, and is the identity beyond them. */
function* tripletsOf(a: Matrix, owner: Resources, leftShape = a.shape): Task<Decomposition> {
  const { dtype, context } = a;
  const [rows, size] = a.shape;
  using resources = new Resources();
  const condensed = yield* bidiagonalizing(a, resources);
  const { values, ...vectors } = yield* decomposingBidiagonal(condensed, resources);
  const order = ascendingOrder(values).reverse();
  const left = owner.own(Matrix.allocate(leftShape, dtype, context, 'column'));
  arrangeVectors(vectors.left, order, condensed.left, left);
  backTransform(condensed.left, rows < leftShape[0] ? block(left, 0, size, 0, size) : left);
  const right = owner.own(Matrix.allocate([size, size], dtype, context, 'column'));
  arrangeVectors(vectors.right, order, condensed.right, right);
  backTransform(condensed.right, right);
  // Divide and conquer leaves errors of ε·‖A‖, while bisection finds a small value as well as the bidiagonal entries allow.
  const descending = values.toSorted().reverse();
  const small = size - descending.findLastIndex((value) => value >= resolvedPart(dtype) * descending[0]) - 1;
  if (small > 0 && small <= FEW_VALUES / 2) {
    descending.set((yield* singularValuesOf(condensed, a, { count: small })).reverse(), size - small);
    descending.sort().reverse();
  }
  return { values: descending, left, right };
}

function* gradedTripletsOf(a: Matrix, owner: Resources, leftShape: Shape): Task<Decomposition> {
  const [rows, size] = a.shape;
  using resources = new Resources();
  // Householder's QR keeps the light rows only if the heavy rows and columns come first.
  const [rowOrder, columnOrder] = (yield* lineSums(a)).map(byDescendingMagnitude);
  using sorted = workingCopy(permuteRows(resources.own(selectColumns(a, columnOrder)), rowOrder), 'svd');
  using q = rows > size ? Reflectors.triangulate(sorted) : undefined;
  const found = yield* decomposingGraded(resources.own(coreOf(sorted, q)), tripletsOf, resources);
  const order = byDescendingMagnitude(found.values);
  const left = setIdentity(owner.own(Matrix.allocate(leftShape, a.dtype, a.context, 'column')));
  using corner = left.slice([0, size], [0, size]);
  corner.copyFrom(resources.own(selectColumns(found.left, order)));
  q?.apply(left, false);
  const right = permuteRows(owner.own(selectColumns(found.right, order)), positionsIn(columnOrder));
  const values = (yield* valuesIfBidiagonal(a)) ?? found.values.toSorted().reverse();
  return { values, left: permuteRows(left, positionsIn(rowOrder)), right };
}

/** The R of a workspace that `q` has triangulated, or else all of it. */
function coreOf(a: Matrix, q: Reflectors | undefined): Matrix {
  using core = a.slice([0, a.shape[q ? 1 : 0]]);
  using mirrored = core.T;
  if (q) clearUpper(mirrored);
  return core.share();
}

/** A = U·diag(s)·Vᴴ for a working copy that is not wide. U gets `width` columns; without a width, there are no vectors. */
function* decomposingUpright(
  a: Matrix,
  width: number | undefined,
  resources: Resources,
): Task<{ s: Vector; u?: Matrix; v?: Matrix }> {
  const { dtype, context } = a;
  const [rows, size] = a.shape;
  const graded = yield* isGraded(a);
  const scale = yield* normalizing(a, graded);
  const unscaled = (values: Float64Array): Vector =>
    resources.own(rescaled(values, scale, realOf(dtype), context));
  using q = !graded && rows >= TALL * size ? Reflectors.triangulate(a) : undefined;
  using core = coreOf(a, q);
  if (width === undefined && !graded) {
    const values = yield* singularValuesOf(yield* bidiagonalizing(core, resources), a);
    return { s: unscaled(values.reverse()) };
  }
  const { values, left, right } = yield* (graded ? gradedTripletsOf : tripletsOf)(core, resources, [
    rows,
    width ?? size,
  ]);
  q?.apply(left, false);
  return width === undefined ? { s: unscaled(values) } : { s: unscaled(values), u: left, v: right };
}

export function* svdTask<D extends DType, Vectors extends boolean>(
  A: Matrix<D>,
  options: SvdOptions<Vectors>,
): Task<SvdResult<D, Vectors>> {
  const { vectors = true, fullMatrices = false } = checkOptions(options, ['vectors', 'fullMatrices']);
  const isWide = A.shape[0] < A.shape[1];
  using upright = isWide ? A.H : A.share();
  const width = upright.shape[checkFlag(fullMatrices, 'fullMatrices') ? 0 : 1];
  using resources = new Resources();
  using a = workingCopy(upright, 'svd');
  const { s, u, v } = yield* decomposingUpright(
    a,
    checkFlag(vectors, 'vectors') ? width : undefined,
    resources,
  );
  using adjoint = (isWide ? u : v)?.H;
  using vt = adjoint?.clone();
  return (yield* sharedResult({ u: isWide ? v : u, s, vt })) as SvdResult<D, Vectors>;
}

/** The singular value decomposition of a dense matrix of any shape. */
export async function svd<D extends DType, Vectors extends boolean = true>(
  A: Matrix<D>,
  options: SvdOptions<Vectors> = {},
): Promise<SvdResult<D, Vectors>> {
  return checkMatrix(A).context.runAsync(svdTask(A, options));
}

/** Like `svd`, but blocks. */
export function svdSync<D extends DType, Vectors extends boolean = true>(
  A: Matrix<D>,
  options: SvdOptions<Vectors> = {},
): SvdResult<D, Vectors> {
  return runSync(svdTask(checkMatrix(A), options));
}
