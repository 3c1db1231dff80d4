// Prefix sums in two launches, so that no work-group waits for another. Each group has one contiguous chunk: the first
// kernel sums it, and the second scans it, starting from the sum of the chunks before.
import type { Profile } from '../context/profile';
import { dtypes, type DType } from '../dtype';
import { converted } from './arithmetic';
import { defineKernel, input, output } from './kernel';
import { forEach } from './map';
import { SimdLoop } from './simd';
import { blockwise, declare, reduceGroup, type Accumulator } from './reduce';

/** Elements for each work-item in a tile. An odd number keeps their runs in local memory on different banks. */
const RUN = 7;

const sumIn = (name: string, dtype: DType): Accumulator => ({ name, dtype, reducer: 'sum' });

/** Numbers this group's chunk from `first`, and gives its `length`. */
const ownChunk = 'const long first = group * share, length = min(share, count - first);';
const alone = ['0', '1'] as const;

const elementOf = (array: 'x' | 'y', index: string, isStrided: boolean): string =>
  isStrided ? `${array}[(${index}) * ${array}_stride]` : `${array}[${index}]`;

/** Leaves the sum of each chunk of `share` elements in `totals`. */
export const chunkSumsKernel = defineKernel(
  'chunk_sums',
  (profile, from: DType, dtype: DType, isStrided: boolean) => {
    const total = [sumIn('total', dtype)];
    const simd = new SimdLoop();
    const element = elementOf('x', 'first + i', isStrided);
    const load = isStrided && profile.style === 'cpu' ? simd.gathered(from, element) : element;
    return {
      parameters: {
        x: input(from),
        x_stride: 'int64',
        totals: output(dtype),
        count: 'int64',
        share: 'int64',
      },
      body: `
      ${ownChunk}
      ${declare(total[0])}
      ${forEach(profile, 'length', `total += ${converted(load, from, dtype)};`, {
        share: alone,
        aroundBlock: blockwise(total),
        simd,
      })}
      ${reduceGroup(profile, total)}
      if (lane == 0) totals[group] = total;`,
    };
  },
);

/**
 * Scans `count` elements of `x` into `y`. With no `from`, it scans `y` in place. If `keeps_total` is set, the sum of all
 * goes to `y[count]`.
 */
export const scanKernel = defineKernel(
  'scan',
  (profile, from: DType | undefined, dtype: DType, isExclusive: boolean, isStrided: boolean) => {
    const target = (index: string): string => elementOf('y', index, isStrided);
    const load = (index: string): string =>
      from ? converted(elementOf('x', index, isStrided), from, dtype) : target(index);
    const carry = sumIn('carry', dtype);
    const step = (value: string, place: string, base: string): string => `
      const element value = ${value};
      ${place} = ${base} + ${isExclusive ? 'running' : '(running + value)'};
      running += value;`;
    return {
      parameters: {
        ...(from && { x: input(from) }),
        x_stride: 'int64',
        y: output(dtype),
        y_stride: 'int64',
        totals: input(dtype),
        count: 'int64',
        share: 'int64',
        keeps_total: 'uint32',
      },
      prelude: `typedef ${dtypes[dtype].c} element;`,
      body: `
        ${ownChunk}
        ${declare(carry)}
        for (uint before = lane; before < group; before += GROUP_SIZE) carry += totals[before];
        ${reduceGroup(profile, [carry])}
        ${(profile.style === 'cpu' ? sweep : tiles)({ load, target, step }, profile)}
        if (keeps_total && group == groups - 1 && lane == 0) ${target('count')} = carry;`,
    };
  },
);

interface Steps {
  readonly load: (index: string) => string;
  readonly target: (index: string) => string;
  /** Takes a value into `running`, and writes its prefix sum, counted from `base`. */
  readonly step: (value: string, place: string, base: string) => string;
}

const sweep = ({ load, target, step }: Steps, profile: Profile): string =>
  forEach(profile, 'length', step(load('first + i'), target('first + i'), 'carry'), {
    share: alone,
    vectorize: false,
    aroundBlock: { before: 'element running = 0;', after: 'carry += running;' },
  });

/** Each work-item scans a run of the tile; the runs' sums are scanned by teams, and the teams' sums by everybody. */
const tiles = ({ load, target, step }: Steps): string => `
  #define TEAM (GROUP_SIZE < 16 ? GROUP_SIZE : 16)
  local element tile[${RUN} * GROUP_SIZE], runs[GROUP_SIZE], teams[GROUP_SIZE / TEAM];
  for (long start = 0; start < length; start += ${RUN} * GROUP_SIZE) {
    #pragma unroll
    for (int part = 0; part < ${RUN}; part++) {
      const uint k = lane + part * GROUP_SIZE;
      tile[k] = start + k < length ? ${load('first + start + k')} : (element)0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    element running = 0;
    for (int k = 0; k < ${RUN}; k++) running += tile[lane * ${RUN} + k];
    runs[lane] = running;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < GROUP_SIZE / TEAM) {
      running = 0;
      for (int k = 0; k < TEAM; k++) {
        const element run = runs[lane * TEAM + k];
        runs[lane * TEAM + k] = running;
        running += run;
      }
      teams[lane] = running;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    element whole = 0;
    for (uint team = 0; team < GROUP_SIZE / TEAM; team++) {
      if (team == lane / TEAM) running = whole + runs[lane];
      whole += teams[team];
    }
    for (int k = 0; k < ${RUN}; k++) {
      ${step(`tile[lane * ${RUN} + k]`, `tile[lane * ${RUN} + k]`, 'carry')}
    }
    carry += whole;
    barrier(CLK_LOCAL_MEM_FENCE);
    #pragma unroll
    for (int part = 0; part < ${RUN}; part++) {
      const uint k = lane + part * GROUP_SIZE;
      if (start + k < length) ${target('first + start + k')} = tile[k];
    }
  }`;
