// Triangular solves, which halve the triangle until nearly all the work is in matrix products.
import { LARGE_TRIANGLE, largeTriangleKernel, sidesPerRun } from '../../kernels/dense/triangular';
import { SMALL_TRIANGLE, smallTriangleKernel } from '../../kernels/dense/triangular';
import type { Strided } from '../../vector/layout';
import { block, splitPoint } from './blocks';
import type { Triangle } from './gemm/launch';
import { subtractProduct } from './gemm/multiply';

/** X ← T⁻¹X, reading only one triangle of T. X is a matrix that is not conjugated and shares no element with T. */
export function substitute(t: Strided, triangle: Triangle, x: Strided, isUnit = false): void {
  const [size, count] = x.shape;
  if (size * count === 0) return;
  const { profile, device } = x.storage.context;
  const leaf =
    count <= (profile.style === 'gpu' ? 2 * device.computeUnits : 3) ? LARGE_TRIANGLE : SMALL_TRIANGLE;
  if (size <= leaf) return substituteLeaf(t, triangle, x, isUnit, leaf);

  const middle = splitPoint(size, leaf);
  const halves = [[0, middle] as const, [middle, size] as const];
  const [first, second] = triangle === 'lower' ? halves : halves.reverse();
  substitute(block(t, ...first, ...first), triangle, block(x, ...first), isUnit);
  subtractProduct(block(x, ...second), block(t, ...second, ...first), block(x, ...first));
  substitute(block(t, ...second, ...second), triangle, block(x, ...second), isUnit);
}

function substituteLeaf(t: Strided, triangle: Triangle, x: Strided, isUnit: boolean, leaf: number): void {
  const [size, count] = x.shape;
  const { context } = x.storage;
  const [corner, direction] = triangle === 'lower' ? [0, 1] : [size - 1, -1];
  const args = {
    t: block(t, corner, size, corner),
    t_row: direction * t.strides[0],
    t_column: direction * t.strides[1],
    t_sign: t.conjugated ? -1 : 1,
    is_unit: Number(isUnit),
    size,
    x: block(x, corner, size),
    x_row: direction * x.strides[0],
    x_column: x.strides[1],
    count,
  };
  if (leaf === LARGE_TRIANGLE) return largeTriangleKernel(context, x.dtype).launch(count, args);
  const { profile } = context;
  const worthwhile = Math.ceil(count / (profile.style === 'cpu' ? 256 : sidesPerRun(x.dtype)));
  smallTriangleKernel(context, x.dtype).launch(Math.min(worthwhile, 2 * profile.maxGroups), args);
}
