import type { FloatDType } from '../../dtype';
import { arithmetic } from '../arithmetic';
import { defineKernel, input, output } from '../kernel';
import { forEach } from '../map';

/** The convolution from its element `first` on, summed term by term. */
export const convolveKernel = defineKernel('convolve', (profile, dtype: FloatDType) => ({
  parameters: {
    count: 'int64',
    first: 'int64',
    length: 'int64',
    taps: 'int64',
    signal: input(dtype),
    weights: input(dtype),
    result: output(dtype),
  } as const,
  prelude: arithmetic(dtype),
  body: forEach(
    profile,
    'count',
    `const long at = first + i, end = min(taps, at + 1);
     element sum = 0;
     for (long tap = max(0L, at + 1 - length); tap < end; tap++) sum += multiply(weights[tap], signal[at - tap]);
     result[i] = sum;`,
    { vectorize: false, unroll: 1 },
  ),
}));
