import { realOf, type FloatDType } from '../../dtype';
import { arithmetic } from '../arithmetic';
import { defineKernel, input, output } from '../kernel';
import { forEach } from '../map';
import { ROOT, rootParameters } from './roots';

/**
 * A real row of 2 · `pairs` elements can be transformed as `pairs` complex ones. This turns that transform into the
 * `pairs` + 1 terms of the row's own, or back. The roots have the order 2 · `pairs`.
 */
export const untangleKernel = defineKernel(
  'fft_untangle',
  (profile, dtype: FloatDType, isInverse: boolean) => {
    const forward = `
    const uint row = (uint)i / (pairs + 1), k = (uint)i - row * (pairs + 1);
    const element term = source[row * pairs + (k == pairs ? 0 : k)] * (scale / 2);
    const element mirror = conjugate(source[row * pairs + (k == 0 ? 0 : pairs - k)]) * (scale / 2);
    const element odd = multiply(term - mirror, root(k));
    target[i] = term + mirror + (element)(odd.y, k == 0 || k == pairs ? 0 : -odd.x);`;
    const inverse = `
    const uint row = (uint)i / pairs, k = (uint)i - row * pairs;
    element term = source[i + row] * scale, mirror = conjugate(source[row * (pairs + 1) + pairs - k]) * scale;
    if (k == 0) term.y = mirror.y = 0;
    const element odd = multiply(term - mirror, conjugate(root(k)));
    target[i] = term + mirror + (element)(-odd.y, odd.x);`;
    return {
      parameters: {
        count: 'int64',
        pairs: 'uint32',
        scale: realOf(dtype),
        ...rootParameters(dtype),
        source: input(dtype),
        target: output(dtype),
      } as const,
      prelude: arithmetic(dtype) + ROOT,
      body: forEach(profile, 'count', isInverse ? inverse : forward, { vectorize: false, unroll: 1 }),
    };
  },
);
