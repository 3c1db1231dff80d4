import type { Profile } from '../context/profile';
import { dtypes, type DType } from '../dtype';
import { SimdLoop } from './simd';
import { lines } from './text';

/** Code to run around each block of a long CPU sweep, which covers `block` to `block_end`. */
export interface AroundBlock {
  readonly before: string;
  readonly after: string;
}

export interface LoopOptions {
  /** Whether a CPU should run the body in SIMD lanes. That needs iterations to be independent, sums aside. */
  readonly vectorize?: boolean;
  /** On a GPU; by default, the profile's. Use 1 for a long body. */
  readonly unroll?: number;
  readonly aroundBlock?: AroundBlock;
  /** On a CPU: the loop whose stages the body refers to. */
  readonly simd?: SimdLoop;
  /** C expressions for this group's number, and for how many share the loop. */
  readonly share?: readonly [group: string, groups: string];
  /** On a CPU: C expressions for where this group's chunk begins and ends, if not at equal distances. */
  readonly chunk?: readonly [begin: string, end: string];
}

/** The work for one element, with the stores that end it kept apart. */
export interface ElementWork {
  readonly statements: string;
  readonly stores: readonly { readonly dtype: DType; readonly address: string; readonly value: string }[];
}

export const inOrder = (work: ElementWork | string): string =>
  typeof work === 'string'
    ? work
    : `${work.statements}\n${lines(work.stores, ({ address, value }) => `${address} = ${value};`)}`;

/**
 * Does the work for each `part` below `parts`, whose element `locate` finds. All stores come last, since a GPU's compiler
 * would not move a load past a store with an unknown stride.
 */
export function unrolled(parts: number, locate: string, work: ElementWork | string): string {
  const { statements, stores } = typeof work === 'string' ? { statements: work, stores: [] } : work;
  const forParts = (body: string): string => `
    #pragma unroll
    for (int part = 0; part < ${parts}; part++) {
      ${locate}
      ${body}
    }`;
  return `
    ${lines(stores, ({ dtype }, k) => `${dtypes[dtype].c} held${k}[${parts}];`)}
    ${forParts(`${statements}\n${lines(stores, ({ value }, k) => `held${k}[part] = ${value};`)}`)}
    ${stores.length > 0 ? forParts(lines(stores, ({ address }, k) => `${address} = held${k}[part];`)) : ''}`;
}

export const CPU_BLOCK = 4096;

/** A loop that does the work once, in some work-item, for each `i` below `count`. */
export function forEach(
  profile: Profile,
  count: string,
  work: ElementWork | string,
  options: LoopOptions = {},
): string {
  const body = inOrder(work);
  const {
    vectorize = true,
    unroll = profile.unroll,
    aroundBlock,
    simd = new SimdLoop(),
    share: [group, groups] = ['group', 'groups'],
  } = options;
  if (profile.style === 'cpu') {
    const length = `(((${count}) / ${groups} + 64) & -64L)`;
    const [begin, end] = options.chunk ?? [
      `${group} * ${length}`,
      `min((${group} + 1) * ${length}, (long)(${count}))`,
    ];
    const loop = vectorize
      ? simd.over({ index: 'i', first: 'block', end: 'block_end' }, body)
      : `for (long i = block; i < block_end; i++) {\n${body}\n}`;
    return `{
      const long chunk_end = ${end};
      for (long block = ${begin}; block < chunk_end; block += ${CPU_BLOCK}) {
        const long block_end = min(block + ${CPU_BLOCK}, chunk_end);
        ${aroundBlock?.before ?? ''}
        ${loop}
        ${aroundBlock?.after ?? ''}
      }
    }`;
  }
  if (unroll === 1) {
    return `
      for (long i = (long)${group} * GROUP_SIZE + lane; i < ${count}; i += (long)${groups} * GROUP_SIZE) {
        ${body}
      }`;
  }
  // A whole tile needs no bounds checks, so its loads can all be in flight at once.
  const tile = `(${unroll}L * GROUP_SIZE)`;
  return `
    for (long tile = ${group} * ${tile}; tile < ${count}; tile += ${groups} * ${tile}) {
      if (tile + ${tile} <= ${count}) {
        ${unrolled(unroll, 'const long i = tile + lane + part * GROUP_SIZE;', work)}
      } else {
        for (long i = tile + lane; i < ${count}; i += GROUP_SIZE) {
          ${body}
        }
      }
    }`;
}

/** Like `forEach`, for a body that branches or loops, which is neither vectorized nor unrolled. */
export const forEachScalar = (profile: Profile, count: string, body: string): string =>
  forEach(profile, count, body, { vectorize: false, unroll: 1 });

/** Stands before a loop of a few turns, which a CPU's compiler would otherwise burden with set-up for long ones. */
export const shortLoop = (profile: Profile): string =>
  profile.style === 'cpu' ? '#pragma clang loop vectorize(disable) unroll(disable)' : '';
