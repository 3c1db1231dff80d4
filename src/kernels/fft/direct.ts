import type { FloatDType } from '../../dtype';
import { arithmetic } from '../arithmetic';
import { defineKernel, input, output } from '../kernel';
import { forEach } from '../map';

/** A CPU keeps so many neighbouring sums in registers. */
const RUN = 32;

const ONE_SUM = `
  const long at = first + i, end = min(taps, at + 1);
  element sum = 0;
  for (long tap = max(0L, at + 1 - length); tap < end; tap++) sum += multiply(weights[tap], signal[at - tap]);
  result[i] = sum;`;

const RUN_OF_SUMS = `
  const long start = i * ${RUN};
  if (first + start + 1 >= taps && first + start + ${RUN} <= length && start + ${RUN} <= count) {
    element sums[${RUN}];
    for (int j = 0; j < ${RUN}; j++) sums[j] = 0;
    for (long tap = 0; tap < taps; tap++) {
      global const element* from = signal + first + start - tap;
      #pragma unroll
      for (int j = 0; j < ${RUN}; j++) sums[j] += multiply(weights[tap], from[j]);
    }
    for (int j = 0; j < ${RUN}; j++) result[start + j] = sums[j];
  } else {
    for (long i = start; i < min(count, start + ${RUN}); i++) {
      ${ONE_SUM}
    }
  }`;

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
  body:
    profile.style === 'cpu'
      ? forEach(profile, `(count + ${RUN - 1}) / ${RUN}`, RUN_OF_SUMS, { vectorize: false })
      : forEach(profile, 'count', ONE_SUM, { unroll: 1 }),
}));
