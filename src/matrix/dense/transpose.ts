import { groupsFor } from '../../context/profile';
import { TRANSPOSE_TILE, transposeKernel } from '../../kernels/transpose';
import { isByColumn, mayOverlap, transposed, type Strided } from '../../vector/layout';

/** Queues a copy between a matrix stored by rows and one stored by columns. For any other pair it gives false. */
export function copyAcross(from: Strided, to: Strided): boolean {
  if (from.shape.length !== 2 || from.dtype !== to.dtype || Math.min(...to.shape) < TRANSPOSE_TILE / 2)
    return false;
  const [source, target] = isByColumn(to) ? [transposed(from), transposed(to)] : [from, to];
  if (source.strides[0] !== 1 || target.strides[1] !== 1 || mayOverlap(source, target)) return false;

  const { context } = target.storage;
  const { profile } = context;
  const [rows, columns] = target.shape;
  const tiles = Math.ceil(rows / TRANSPOSE_TILE) * Math.ceil(columns / TRANSPOSE_TILE);
  const groups = profile.style === 'cpu' ? groupsFor(profile, rows * columns) : tiles;
  transposeKernel(context, target.dtype, !source.conjugated !== !target.conjugated).launch(groups, {
    source,
    target,
    rows,
    columns,
    source_pitch: source.strides[1],
    target_pitch: target.strides[0],
  });
  return true;
}
