// Bluestein's transform of any length: since 2jk = j² + k² − (k − j)², it is a convolution between two chirps.
import type { Context } from '../../context/context';
import { groupsForChains } from '../../context/profile';
import type { FloatDType } from '../../dtype';
import { chirpKernel } from '../../kernels/fft/roots';
import type { DenseArray } from '../array';
import { Formula } from '../formula';
import { sizeOf } from '../layout';
import { Vector } from '../vector';
import { CyclicFilter } from './cyclic';
import { broadcast, clearFrom, scratch, section } from './lines';
import { tabulateRoots } from './roots';
import { checkTransformSize, paddedLength, type Direction } from './stockham';

const conjugate = new Formula('y = conj(x)');
const modulate = {
  forward: new Formula('y = scale * x * chirp'),
  inverse: new Formula('y = scale * x * conj(chirp)'),
};

function chirpOf(count: number, dtype: FloatDType, context: Context): Vector {
  using table = tabulateRoots(2 * count, dtype, context);
  return Vector.allocate(count, dtype, context).filled((chirp) =>
    chirpKernel(context, dtype).launch(groupsForChains(context.profile, count), {
      count,
      ...table,
      chirp,
    }),
  );
}

/** The filter is even, so its adjoint is its conjugate, which the inverse needs. */
function filterFor(chirp: Vector, length: number): CyclicFilter {
  using weights = Vector.allocate(length, chirp.dtype, chirp.context).assign(0);
  using ahead = weights.slice(0, chirp.length);
  using behind = weights.slice(-1, -chirp.length, -1);
  using tail = chirp.slice(1);
  conjugate.run(chirp.dtype, { x: chirp, y: ahead });
  conjugate.run(chirp.dtype, { x: tail, y: behind });
  return new CyclicFilter(weights, length);
}

/** Sets `target` to `scale` times the transform of the complex lines along `axis`. */
export function bluestein(
  source: DenseArray,
  target: DenseArray,
  axis: number,
  direction: Direction,
  scale: number,
): void {
  const { shape, dtype, context } = source;
  const length = shape[axis];
  const paddedShape = shape.with(axis, paddedLength(2 * length - 1));
  checkTransformSize(sizeOf(paddedShape));
  using line = chirpOf(length, dtype as FloatDType, context);
  using chirp = broadcast(line, shape, axis);
  using cyclic = filterFor(line, paddedShape[axis]);
  using padded = scratch(paddedShape, dtype, context);
  using head = section(padded, axis, 0, length);

  modulate[direction].run(dtype, { y: head, x: source, chirp, scale });
  clearFrom(padded, axis, length);
  cyclic.filter(padded, axis, direction === 'inverse');
  modulate[direction].run(dtype, { y: target, x: head, chirp, scale: 1 });
}
