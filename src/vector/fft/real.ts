// Transforms between real lines and the halves of their spectra. Even rows go as complex ones of half the length.
import { plainGroupsFor } from '../../context/profile';
import { complexOf, type FloatDType } from '../../dtype';
import { untangleKernel } from '../../kernels/fft/real';
import type { DenseArray } from '../array';
import { Formula } from '../formula';
import { rowMajorStrides, sizeOf } from '../layout';
import { Vector } from '../vector';
import { copyResized, fittedCopy, scratch, section } from './lines';
import { tabulateRoots } from './roots';
import { transformComplex, type Transform } from './transform';

const conjugate = new Formula('y = conj(x)');

/** Fills `target` with the first half of the transform of real lines. */
export function transformReal(x: DenseArray, target: DenseArray, transform: Transform): void {
  const { axis, length } = transform;
  if (sizeOf(target.shape) === 0) return;
  if (!canPair(x, transform)) return transformPart(x, target, transform);
  using copy = fittedCopy(x, axis, length, x.dtype) ?? (x.offset % 2 === 1 ? x.clone() : undefined);
  using pairs = inPairs(copy ?? x);
  using tangled = pairs.blank();
  transformComplex(pairs, tangled, { ...transform, length: length / 2, scale: 1 });
  untangle(tangled, target, transform);
}

/** Fills a real `target` with the transform of the conjugate-symmetric lines that begin with those of `half`. */
export function transformSymmetric(half: DenseArray, target: DenseArray, transform: Transform): void {
  const { axis, length } = transform;
  if (sizeOf(target.shape) === 0) return;
  if (!canPair(half, transform)) return transformMirrored(half, target, transform);
  using pairs = inPairs(target);
  using copy = fittedCopy(half, axis, length / 2 + 1, pairs.dtype);
  using tangled = pairs.blank();
  untangle(copy ?? half, tangled, transform);
  transformComplex(tangled, pairs, { ...transform, length: length / 2, scale: 1 });
}

const canPair = ({ shape }: DenseArray, { axis, length }: Transform): boolean =>
  axis === shape.length - 1 && length % 2 === 0;

/** The memory of packed real rows, seen as complex ones. */
function inPairs({ storage, offset, dtype, shape }: DenseArray): DenseArray {
  const halved = shape.with(-1, shape[shape.length - 1] / 2);
  using memory = new Vector({
    storage: storage.retain(),
    offset: offset / 2,
    dtype: complexOf(dtype as FloatDType),
    shape: [sizeOf(halved)],
    strides: [1],
  });
  return memory.cells(0, halved, rowMajorStrides(halved));
}

function untangle(source: DenseArray, target: DenseArray, { length, direction, scale }: Transform): void {
  const { context } = target;
  const [dtype, count] = [target.dtype as FloatDType, sizeOf(target.shape)];
  using table = tabulateRoots(length, dtype, context);
  untangleKernel(context, dtype, direction === 'inverse').launch(plainGroupsFor(context.profile, count), {
    count,
    pairs: length / 2,
    scale,
    ...table,
    source,
    target,
  });
}

const complexLines = ({ shape, dtype, context }: DenseArray, { axis, length }: Transform): DenseArray =>
  scratch(shape.with(axis, length), complexOf(dtype as FloatDType), context);

/** Fills `target` with the start of the transform, or with its real parts. */
function transformPart(x: DenseArray, target: DenseArray, transform: Transform): void {
  using whole = complexLines(x, transform);
  transformComplex(x, whole, transform);
  copyResized(whole, target, transform.axis);
}

function transformMirrored(half: DenseArray, target: DenseArray, transform: Transform): void {
  const { axis, length } = transform;
  const mirrored = Math.floor((length - 1) / 2);
  using whole = complexLines(half, transform);
  using head = section(whole, axis, 0, length - mirrored);
  using x = section(whole, axis, 1, mirrored);
  using y = section(whole, axis, length - 1, mirrored, -1);
  copyResized(half, head, axis);
  conjugate.run(whole.dtype, { x, y });
  transformPart(whole, target, transform);
}
