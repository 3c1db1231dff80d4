import { complexOf, isComplex, partsOf, type DType, type FloatDType } from '../../../dtype';
import { checkMatrix } from '../../../matrix/dense/blocks';
import { Matrix } from '../../../matrix/dense/matrix';
import type { ComplexOf } from '../../../matrix/fft';
import { forEachIndex } from '../../../pacing';
import { Resources } from '../../../resources';
import { runSync, type Task } from '../../../task';
import type { Vector } from '../../../vector/vector';
import { solvingHessenberg } from '../host/hessenberg';
import { SplitMatrix } from '../host/schur';
import { reducingToHessenberg, reflectBack } from './reduction';
import {
  checkEigenproblem,
  delivering,
  normalizing,
  rescaled,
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

function* readingHessenberg(a: Matrix): Task<SplitMatrix> {
  const [size] = a.shape;
  const parts = partsOf(a.dtype);
  using columns = a.T;
  const entries = (yield* columns.reading()) as Float64Array;
  const h = new SplitMatrix(size, parts === 1);
  yield* forEachIndex(size, (column) => {
    for (let row = 0; row < Math.min(column + 2, size); row++) {
      const at = parts * (column * size + row);
      h.set(row, column, { re: entries[at], im: parts === 2 ? entries[at + 1] : 0 });
    }
    return column;
  });
  return h;
}

/** Fills a column-major matrix, a column at a time. */
function* writing({ re, im, size, pitch }: SplitMatrix, target: Matrix): Task<void> {
  const parts = partsOf(target.dtype);
  const entries = new Float64Array(size * parts);
  yield* forEachIndex(size, (index) => {
    for (let row = 0; row < size; row++) {
      entries[parts * row] = re[index * pitch + row];
      if (isComplex(target.dtype)) entries[2 * row + 1] = im[index * pitch + row];
    }
    using column = target.column(index);
    column.write(entries);
    return 16 * size;
  });
}

function* decomposing<D extends DType, Vectors extends boolean>(
  A: Matrix<D>,
  options: EigOptions<Vectors>,
): Task<EigResult<D, Vectors>> {
  const wantsVectors = checkEigenproblem(A, options, 'eig');
  using resources = new Resources();
  using a = workingCopy(A, 'eig');
  const { shape, dtype, context } = a;
  const complex = complexOf(dtype as FloatDType);
  const scale = yield* normalizing(a);
  const q = yield* reducingToHessenberg(a, resources);
  const { values: found, factors } = yield* solvingHessenberg(yield* readingHessenberg(a), wantsVectors);
  using values = rescaled(found, scale, complex, context);
  let vectors: Matrix | undefined;
  if (factors) {
    using z = Matrix.allocate(shape, dtype, context, 'column');
    using x = Matrix.allocate(shape, complex, context, 'column');
    yield* writing(factors.z, z);
    yield* writing(factors.x, x);
    reflectBack(q, z);
    using schurVectors = z.astype(complex);
    vectors = resources.own(schurVectors.matmul(x));
  }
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
