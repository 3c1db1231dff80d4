import { dtypes, isFloat, type DType } from '../dtype';
import { defineKernel, output } from './kernel';
import { forEach } from './map';

/**
 * SplitMix64 (Steele, Lea and Flood, 2014), jumped to each index, so that a seed gives the same values on every device.
 * Floats are uniform on [0, 1), less ½ if they are centred, and integers over their whole range.
 */
export const randomKernel = defineKernel('random', (profile, dtype: DType) => {
  const { c } = dtypes[dtype];
  const uniform = dtype === 'float64' ? '(double)(bits >> 11) * 0x1p-53' : '(float)(bits >> 40) * 0x1p-24f';
  return {
    parameters: { values: output(dtype), count: 'int64', seed: 'uint64', is_centred: 'int32' },
    prelude: `
      static inline ulong scramble(ulong bits) {
        bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9UL;
        bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebUL;
        return bits ^ (bits >> 31);
      }`,
    body: forEach(
      profile,
      'count',
      `const ulong bits = scramble(scramble(seed) + (i + 1) * 0x9e3779b97f4a7c15UL);
       values[i] = ${isFloat(dtype) ? `${uniform} - 0.5f * is_centred` : `(${c})bits`};`,
    ),
  };
});
