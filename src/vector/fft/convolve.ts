import { checkChoice, checkOptions } from '../../arguments';
import { groupsForChains } from '../../context/profile';
import { checkFloatDType, type DType, type FloatDType } from '../../dtype';
import { convolveKernel } from '../../kernels/fft/direct';
import { Resources } from '../../resources';
import type { HostData } from '../host';
import { isPacked } from '../layout';
import { vectorPair } from '../pair';
import { Vector } from '../vector';
import { CyclicFilter } from './cyclic';
import { copyResized, section } from './lines';
import { paddedLength } from './stockham';

/** Up to this many weights, plain sums cost less than three transforms. */
const MAX_DIRECT_TAPS = 64;

/** Which part of a convolution to keep. */
export interface ConvolveOptions {
  /** All of it (the default), its middle with the longer length, or the part where the vectors overlap wholly. */
  mode?: 'full' | 'same' | 'valid';
}

/** The linear convolution of two vectors, as NumPy defines it. It is empty if either of them is. */
export function convolve<D extends DType = 'float64'>(
  x: Vector<D> | HostData,
  y: Vector<D> | HostData,
  options: ConvolveOptions = {},
): Vector<D> {
  const mode = checkChoice(checkOptions(options, ['mode']).mode ?? 'full', ['full', 'same', 'valid'], 'mode');
  using uploads = new Resources();
  const [signal, weights] = vectorPair(x, y, uploads).sort((a, b) => b.length - a.length);
  const dtype = checkFloatDType(signal.dtype, 'A convolution');
  const overhang = weights.length - 1;
  const [first, count] = {
    full: [0, signal.length + overhang],
    same: [Math.floor(overhang / 2), signal.length],
    valid: [overhang, signal.length - overhang],
  }[mode];
  if (weights.length === 0) return Vector.allocate(0, dtype as D, signal.context);
  const method = weights.length <= MAX_DIRECT_TAPS ? bySums : byTransforms;
  return Vector.allocate(count, dtype as D, signal.context).filled((result) =>
    method(signal, weights, first, result),
  );
}

function bySums(signal: Vector, weights: Vector, first: number, result: Vector): void {
  const { context, dtype, length: count } = result;
  using packedSignal = isPacked(signal) ? undefined : signal.clone();
  using packedWeights = isPacked(weights) ? undefined : weights.clone();
  convolveKernel(context, dtype as FloatDType).launch(groupsForChains(context.profile, count), {
    count,
    first,
    length: signal.length,
    taps: weights.length,
    signal: packedSignal ?? signal,
    weights: packedWeights ?? weights,
    result,
  });
}

function byTransforms(signal: Vector, weights: Vector, first: number, result: Vector): void {
  // The end may wrap around onto the elements before `first`, which are dropped.
  const least = Math.max(signal.length + weights.length - 1 - first, first + result.length);
  using cyclic = new CyclicFilter(weights, paddedLength(least));
  using whole = cyclic.applyTo(signal, 0);
  using kept = section(whole, 0, first, result.length);
  copyResized(kept, result, 0);
}
