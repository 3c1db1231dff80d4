import type { Profile } from '../context/profile';
import { dtypes, isFloat, type DType } from '../dtype';
import type { AroundBlock } from './map';
import { lines } from './text';

export type Reducer = 'sum' | 'min' | 'max';

/** A C variable in which each work-item gathers its share of a reduction. */
export interface Accumulator {
  readonly name: string;
  readonly dtype: DType;
  readonly reducer: Reducer;
}

function identity({ dtype, reducer }: Accumulator): string {
  const { c, kind } = dtypes[dtype];
  if (reducer === 'sum' || (reducer === 'max' && kind === 'unsigned')) return '0';
  if (isFloat(dtype)) return reducer === 'min' ? 'INFINITY' : '-INFINITY';
  return `${c.toUpperCase().replace('SHORT', 'SHRT')}_${reducer === 'min' ? 'MAX' : 'MIN'}`;
}

export const declare = (accumulator: Accumulator): string =>
  `${dtypes[accumulator.dtype].c} ${accumulator.name} = ${identity(accumulator)};`;

/** Takes one more value in. As in NumPy, a NaN wins a minimum or maximum. */
export function accumulate({ name, dtype, reducer }: Accumulator, value: string): string {
  if (reducer === 'sum') return `${name} += ${value};`;
  if (!isFloat(dtype)) return `${name} = ${reducer}(${name}, ${value});`;
  const wins = `next ${reducer === 'min' ? '<' : '>'} ${name} || next != next`;
  return `{ const ${dtypes[dtype].c} next = ${value}; ${name} = ${wins} ? next : ${name}; }`;
}

/** Sums each block apart, so that rounding errors do not grow with the length of a CPU's long sweep. */
export function blockwise(accumulators: readonly Accumulator[], other?: AroundBlock): AroundBlock {
  const sums = accumulators.filter(({ reducer }) => reducer === 'sum');
  const setAside = ({ name, dtype }: Accumulator): string =>
    `const ${dtypes[dtype].c} ${name}_before = ${name}; ${name} = 0;`;
  return {
    before: lines(sums, setAside) + (other?.before ?? ''),
    after: lines(sums, ({ name }) => `${name} += ${name}_before;`) + (other?.after ?? ''),
  };
}

/**
 * Leaves each group's totals, added in a fixed order, in all its work-items or in the first. It must stand at the
 * kernel's top level.
 */
export function reduceGroup(
  profile: Profile,
  accumulators: readonly Accumulator[],
  into: 'all' | 'first' = 'all',
): string {
  if (profile.style === 'cpu' || accumulators.length === 0) return '';
  const each = (line: (accumulator: Accumulator, name: string) => string): string =>
    lines(accumulators, (accumulator) => line(accumulator, accumulator.name));
  // Two short serial folds need two barriers, where a tree needs eight.
  return `
    #define FOLD (GROUP_SIZE < 16 ? GROUP_SIZE : 16)
    ${each(({ dtype }, name) => `local ${dtypes[dtype].c} ${name}_lanes[GROUP_SIZE];`)}
    ${each((_, name) => `${name}_lanes[lane] = ${name};`)}
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < FOLD) {
      for (uint other = FOLD; other < GROUP_SIZE; other += FOLD) {
        ${each((accumulator, name) => accumulate(accumulator, `${name}_lanes[lane + other]`))}
      }
      ${each((_, name) => `${name}_lanes[lane] = ${name};`)}
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    ${into === 'first' ? 'if (lane == 0)' : ''} {
      ${each((_, name) => `${name} = ${name}_lanes[0];`)}
      for (uint other = 1; other < FOLD; other++) {
        ${each((accumulator, name) => accumulate(accumulator, `${name}_lanes[other]`))}
      }
    }`;
}
