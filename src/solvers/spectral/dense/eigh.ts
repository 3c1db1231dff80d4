import { checkOptions } from '../../../arguments';
import type { DType, RealOf } from '../../../dtype';
import { ArgumentError, ShapeError } from '../../../errors';
import { checkMatrix } from '../../../matrix/dense/blocks';
import { Matrix } from '../../../matrix/dense/matrix';
import { Resources } from '../../../resources';
import { runSync, type Task } from '../../../task';
import { Formula } from '../../../vector/formula';
import type { Vector } from '../../../vector/vector';
import { ascendingOrder } from '../host/rotations';
import { diagonalizingTridiagonal } from '../host/tridiagonal';
import { reflectBack, tridiagonalizing } from './reduction';
import { RotatedIdentity } from './rotated';
import { checkFlag, delivering, normalizing, rescaled, workingCopy } from './working-copy';

/** The options of `eigh`. */
export interface EighOptions<Vectors extends boolean = boolean> {
  /** With false, only the values are computed, which takes less time. The default is true. */
  vectors?: Vectors;
}

/** A = vectors · diag(values) · vectorsᴴ. Disposing of it disposes of both. */
export interface EighResult<D extends DType = DType, Vectors extends boolean = true> extends Disposable {
  /** In ascending order. */
  readonly values: Vector<RealOf<D>>;
  /** Orthonormal columns, one for each value. */
  readonly vectors: Vectors extends true ? Matrix<D> : undefined;
  /** Gives the memory of its arrays back. */
  dispose(): void;
}

const averaging = new Formula('a = (a + adjoint) / 2');

/** Removes the asymmetry that rounding explains, and refuses any other. */
function* symmetrizing(a: Matrix): Task<void> {
  if (a.shape[0] === 0) return;
  using snapshot = a.snapshot();
  if (!(yield* snapshot.isHermitian())) {
    throw new ArgumentError(
      'eigh needs a symmetric or Hermitian matrix, with both triangles filled. For the Hermitian part of this one, pass A.add(A.H).mul(0.5).',
    );
  }
  using adjoint = snapshot.copy.H;
  averaging.run(a.dtype, { a, adjoint });
}

function* decomposing<D extends DType, Vectors extends boolean>(
  A: Matrix<D>,
  options: EighOptions<Vectors>,
): Task<EighResult<D, Vectors>> {
  const { vectors: wantsVectors = true } = checkOptions(options, ['vectors']);
  checkFlag(wantsVectors, 'vectors');
  const { dtype, context } = A;
  const [size, columns] = A.shape;
  if (size !== columns)
    throw new ShapeError(`eigh needs a square matrix, not ${size}×${columns}. For other shapes, use svd.`);
  using resources = new Resources();
  using a = workingCopy(A, 'eigh');
  const scale = yield* normalizing(a);
  yield* symmetrizing(a);

  const { d, e, left: q } = yield* tridiagonalizing(a, resources);
  using rotated = wantsVectors ? new RotatedIdentity(size, dtype, context) : undefined;
  yield* diagonalizingTridiagonal(d, e, rotated);
  using values = rescaled(d.toSorted(), scale, a);
  using vectors = rotated && Matrix.allocate([size, size], dtype, context);
  if (vectors) {
    rotated.unpack(vectors, q.phases, ascendingOrder(d));
    reflectBack(q, vectors);
  }
  return (yield* delivering({ values, vectors })) as EighResult<D, Vectors>;
}

/** All eigenvalues and eigenvectors of a dense symmetric or Hermitian matrix. Any other matrix is refused. */
export async function eigh<D extends DType, Vectors extends boolean = true>(
  A: Matrix<D>,
  options: EighOptions<Vectors> = {},
): Promise<EighResult<D, Vectors>> {
  return checkMatrix(A).context.runAsync(decomposing(A, options));
}

/** Like `eigh`, but blocks. */
export function eighSync<D extends DType, Vectors extends boolean = true>(
  A: Matrix<D>,
  options: EighOptions<Vectors> = {},
): EighResult<D, Vectors> {
  return runSync(decomposing(checkMatrix(A), options));
}
