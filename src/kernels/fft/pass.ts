import { dtypes, realOf, type FloatDType } from '../../dtype';
import { arithmetic } from '../arithmetic';
import { defineKernel, input, output } from '../kernel';
import { forEach } from '../map';
import { lines } from '../text';
import { butterfly } from './butterfly';
import { ROOT, rootParameters } from './roots';

/** The type `pack`, of `width` neighbouring complex elements that go through the same arithmetic. */
function packs(dtype: FloatDType, width: number): string {
  const parts = 2 * width;
  const swapped = Array.from({ length: parts }, (_, part) => (part ^ 1).toString(16)).join('');
  return `
    typedef ${dtypes[realOf(dtype)].c}${parts} pack;
    #define load(from, at) ${width === 1 ? 'from[at]' : `vload${parts}(at, (global const real*)from)`}
    #define store(to, at, a) ${width === 1 ? 'to[at] = a' : `vstore${parts}(a, at, (global real*)to)`}
    #define repeated(re, im) (pack)(${Array<string>(width).fill('(real)(re), (real)(im)').join(', ')})
    #define times_i(a) ((a).s${swapped} * repeated(-1, 1))`;
}

/**
 * One pass of Stockham's self-sorting transform, by decimation in frequency. Counting in packs, it turns a `source` of
 * the shape [blocks][radix][span][stride] into a `target` of the shape [blocks][span][radix][stride], and so reads and
 * writes each element once. With a `direction` of −1 it conjugates both, which gives the inverse.
 */
export const passKernel = defineKernel(
  'fft_pass',
  (profile, dtype: FloatDType, radix: number, width: number) => {
    const inputs = Array.from({ length: radix }, (_, j) => `load(source, from + ${j} * gap) * before`);
    const { code, outputs } = butterfly(dtype, inputs);
    const stored = (value: string, k: number): string =>
      k === 0
        ? `store(target, to, ${value} * after);`
        : `twiddle = root(${k} * turn);
         store(target, to + ${k} * stride, (${value} * twiddle.x + times_i(${value}) * twiddle.y) * after);`;
    return {
      parameters: {
        count: 'int64',
        span: 'uint32',
        stride: 'uint32',
        root_step: 'uint32',
        direction: realOf(dtype),
        scale: realOf(dtype),
        ...rootParameters(dtype),
        source: input(dtype),
        target: output(dtype),
      } as const,
      prelude: arithmetic(dtype) + ROOT + packs(dtype, width),
      body: `
      const pack before = repeated(1, direction), after = before * scale;
      const uint gap = span * stride;
      ${forEach(
        profile,
        'count',
        `const uint line = (uint)i / stride, batch = line / span, turn = (line - batch * span) * root_step;
         const uint from = (uint)i + batch * ${radix - 1} * gap, to = (uint)i + line * ${radix - 1} * stride;
         ${code}
         element twiddle;
         ${lines(outputs, stored)}`,
        { vectorize: false, unroll: 1 },
      )}`,
    };
  },
);
