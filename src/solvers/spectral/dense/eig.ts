import { complexOf, type DType, type FloatDType } from '../../../dtype';
import { schurVectorsKernel } from '../../../kernels/spectral/schur';
import { checkMatrix } from '../../../matrix/dense/blocks';
import { workspace } from '../../../matrix/dense/factor/workspace';
import { Matrix } from '../../../matrix/dense/matrix';
import type { ComplexOf } from '../../../matrix/fft';
import { Resources } from '../../../resources';
import { runSync, type Task } from '../../../task';
import { Vector } from '../../../vector/vector';
import { flattened } from '../host/complex';
import { Multishift } from './multishift';
import { reducingToHessenberg, reflectBack } from './reduction';
import {
  checkEigenproblem,
  delivering,
  normalizing,
  rescaled,
  setIdentity,
  workingCopy,
  type EigOptions,
} from './working-copy';

/** A · vectors = vectors · diag(values). Disposing of it disposes of both. */
export interface EigResult<D extends DType = DType, Vectors extends boolean = true> extends Disposable {
  /** In no set order. For a real matrix, each value above the real axis is followed by its conjugate. */
  readonly values: Vector<ComplexOf<D>>;
  /** Columns of length 1, one for each value. */
  readonly vectors: Vectors extends true ? Matrix<ComplexOf<D>> : undefined;
  /** Gives the memory of its arrays back. */
  dispose(): void;
}

/** The eigenvectors of Z·T·Zᴴ, where T is a Schur form with these values. */
function vectorsOf(z: Matrix, t: Matrix, found: Float64Array): Matrix {
  const { shape, context } = t;
  const dtype = t.dtype as FloatDType;
  using values = Vector.upload(found, complexOf(dtype), context);
  using x = Matrix.allocate(shape, values.dtype, context, 'column').assign(0);
  if (shape[0] > 0)
    schurVectorsKernel(context, dtype).launch(shape[0], {
      t,
      pitch: t.strides[1],
      values,
      x,
      size: shape[0],
    });
  using schurVectors = z.astype(values.dtype);
  return schurVectors.matmul(x);
}

/** The task behind `eig`. */
export function* decomposing<D extends DType, Vectors extends boolean>(
  A: Matrix<D>,
  options: EigOptions<Vectors>,
): Task<EigResult<D, Vectors>> {
  const wantsVectors = checkEigenproblem(A, options, 'eig');
  using resources = new Resources();
  using a = workingCopy(A, 'eig');
  const { dtype, context } = a;
  const [size] = a.shape;
  const complex = complexOf(dtype as FloatDType);
  const scale = yield* normalizing(a);
  const q = yield* reducingToHessenberg(a, resources);
  const above = wantsVectors ? size : 0;
  using stack = workspace([above + size, size], dtype, context);
  using z = stack.slice([0, above]);
  using t = stack.slice([above]);
  t.copyFrom(a);
  a.dispose();
  if (wantsVectors) reflectBack(q, setIdentity(z));
  const found = flattened(yield* new Multishift(stack).run(), complex);
  using values = rescaled(found, scale, complex, context);
  using vectors = wantsVectors ? vectorsOf(z, t, found) : undefined;
  return (yield* delivering({ values, vectors })) as EigResult<D, Vectors>;
}

/** All eigenvalues and right eigenvectors of a dense square matrix. They are complex, whatever its dtype. */
export async function eig<D extends DType, Vectors extends boolean = true>(
  A: Matrix<D>,
  options: EigOptions<Vectors> = {},
): Promise<EigResult<D, Vectors>> {
  return checkMatrix(A).context.runAsync(decomposing(A, options));
}

/** Like `eig`, but blocks. */
export function eigSync<D extends DType, Vectors extends boolean = true>(
  A: Matrix<D>,
  options: EigOptions<Vectors> = {},
): EigResult<D, Vectors> {
  return runSync(decomposing(checkMatrix(A), options));
}
