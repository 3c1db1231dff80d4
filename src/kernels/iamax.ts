// The index of the first element of the greatest magnitude. A NaN is greater than all.
import type { Profile } from '../context/profile';
import { isFloat, realOf, type DType } from '../dtype';
import { arithmetic } from './arithmetic';
import { defineKernel, input, output } from './kernel';
import { forEach } from './map';
import { ranks } from './ranks';
import { reduceGroup } from './reduce';
import { SimdLoop } from './simd';

/** Leaves the group's best `key`, and the least `index` that has it, in `best` and `first`. */
const vote = (profile: Profile): string => `
  ulong best = key;
  ${reduceGroup(profile, [{ name: 'best', dtype: 'uint64', reducer: 'max' }])}
  long first = key == best ? index : LONG_MAX;
  ${reduceGroup(profile, [{ name: 'first', dtype: 'int64', reducer: 'min' }])}`;

/** Leaves a key and an index for each group in `candidates`. */
export const candidatesKernel = defineKernel(
  'iamax_candidates',
  (profile, dtype: DType, isStrided: boolean) => {
    const element = isStrided ? 'x[(i) * stride]' : 'x[i]';
    const simd = new SimdLoop();
    const inBlock = isStrided && profile.style === 'cpu' ? simd.gathered(dtype, element) : element;
    // A CPU finds each block's greatest key in SIMD lanes, and looks for its place only in the best block.
    const search =
      profile.style === 'cpu'
        ? `${forEach(profile, 'count', `greatest = max(greatest, key_of(${inBlock}));`, {
            simd,
            aroundBlock: {
              before: 'ulong greatest = 0;',
              after: 'if (greatest > key || index == LONG_MAX) { key = greatest; index = block; }',
            },
          })}
        while (index < count && KEY(index) != key) index++;`
        : forEach(
            profile,
            'count',
            `const ulong next = KEY(i);
           index = next > key || index == LONG_MAX ? i : index;
           key = max(key, next);`,
            { unroll: 8 },
          );
    return {
      parameters: { x: input(dtype), candidates: output('uint64'), count: 'int64', stride: 'int64' },
      prelude: `
      ${arithmetic(dtype)}
      ${isFloat(dtype) ? ranks(realOf(dtype)) : ''}
      #define key_of(value) (ulong)${isFloat(dtype) ? 'rank_of(magnitude(value), GREATEST_RANK)' : 'abs(value)'}
      #define KEY(i) key_of(${element})`,
      body: `
      ulong key = 0;
      long index = LONG_MAX;
      ${search}
      ${vote(profile)}
      if (lane == 0) vstore2((ulong2)(best, (ulong)first), group, candidates);`,
    };
  },
);

/** One group picks among the candidates. */
export const winnerKernel = defineKernel('iamax_winner', (profile, dtype: DType) => ({
  parameters: { candidates: input('uint64'), result: output(dtype), count: 'int64' },
  body: `
    ulong key = 0;
    long index = LONG_MAX;
    for (long k = lane; k < count; k += GROUP_SIZE) {
      const ulong2 next = vload2(k, candidates);
      if (next.x > key || (next.x == key && next.y < index)) {
        key = next.x;
        index = next.y;
      }
    }
    ${vote(profile)}
    if (lane == 0) *result = first;`,
}));
