import type { Profile } from '../context/profile';
import { dtypes, isFloat, type DType } from '../dtype';
import type { AroundBlock } from './map';
import { lines, repeat } from './text';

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
  if (!isFloat(dtype)) return `${name} = ${reducer}(${name}, (${dtypes[dtype].c})(${value}));`;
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
  // Two short serial folds need fewer barriers than a tree.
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
    if (lane == 0) {
      for (uint other = 1; other < FOLD; other++) {
        ${each((accumulator, name) => accumulate(accumulator, `${name}_lanes[other]`))}
      }
      ${into === 'all' ? each((_, name) => `${name}_lanes[0] = ${name};`) : ''}
    }
    ${into === 'all' ? `barrier(CLK_LOCAL_MEM_FENCE);\n${each((_, name) => `${name} = ${name}_lanes[0];`)}` : ''}`;
}

/**
 * Declares accumulators, and has the group take in `count` stored values for each. On a GPU all loads of a batch are
 * in flight together, so that the wait for memory is paid once.
 */
export function gatherPartials(
  profile: Profile,
  count: string,
  sources: readonly (readonly [Accumulator, array: string])[],
): string {
  const batch = profile.style === 'gpu' ? 4 : 1;
  const index = (part: number): string => `first + ${part} * GROUP_SIZE`;
  const take = ([accumulator, array]: readonly [Accumulator, string], part: number): string =>
    accumulate(
      accumulator,
      `(${index(part)} < ${count} ? ${array}[${index(part)}] : (${dtypes[accumulator.dtype].c})${identity(accumulator)})`,
    );
  return `
    ${lines(sources, ([accumulator]) => declare(accumulator))}
    for (uint first = lane; first < ${count}; first += ${batch} * GROUP_SIZE) {
      ${repeat(batch, (part) => lines(sources, (source) => take(source, part)))}
    }`;
}
