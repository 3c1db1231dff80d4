// What the factorizations share while they work.
import type { Shape } from '../../../arguments';
import type { Context } from '../../../context/context';
import { groupsFor } from '../../../context/profile';
import type { DType } from '../../../dtype';
import { clearUpperKernel, judgePivotsKernel, verdicts } from '../../../kernels/dense/factors';
import { allocate } from '../../../vector/array';
import type { Vector } from '../../../vector/vector';
import { roundUp } from '../blocks';
import { Matrix } from '../matrix';

/** A column-major matrix with undefined contents. Long columns are aligned, and never a power of two apart. */
export function workspace<D extends DType>([rows, columns]: Shape, dtype: D, context: Context): Matrix<D> {
  const pitch = rows < 128 ? rows : roundUp(rows - 16, 32) + 16;
  return new Matrix({
    ...allocate([columns, pitch], dtype, context),
    shape: [rows, columns],
    strides: [1, pitch],
  });
}

/** Another reference to an array, which outlives the `using` that frees it on failure. */
export const kept = <A extends { slice(): A }>(array: A): A => array.slice();

/** The first pivot that cannot be used. */
export interface Flaw {
  readonly index: number;
  readonly isFinite: boolean;
}

export function firstFlaw(judged: Int32Array): Flaw | undefined {
  const index = judged.findIndex((verdict) => verdict !== verdicts.sound);
  return index < 0 ? undefined : { index, isFinite: judged[index] !== verdicts.notFinite };
}

/** Queues a verdict on each pivot of LU or Cholesky factors, into the start of `judged`. */
export function judgePivots(a: Matrix, kind: 'lu' | 'cholesky', judged: Vector<'int32'>): void {
  const { context, dtype, shape, strides } = a;
  const kernel = context.withoutBuildOptions(() => judgePivotsKernel(context, dtype, kind === 'cholesky'));
  kernel.launch(Math.max(1, Math.ceil(shape[0] / 32)), {
    a,
    pitch: strides[1],
    size: shape[0],
    verdicts: judged,
  });
}

export const notFiniteMessage = ({ index }: Flaw): string =>
  `Pivot ${index} is not finite. Check the matrix for NaN and infinity, and scale it if its entries are huge.`;

/** Zeroes what lies above the diagonal of a square matrix. */
export function clearUpper(a: Matrix): void {
  const { context, dtype, shape, strides } = a;
  clearUpperKernel(context, dtype).launch(groupsFor(context.profile, shape[0] ** 2), {
    a,
    a_row: strides[0],
    a_column: strides[1],
    size: shape[0],
  });
}
