import type { Profile } from '../context/profile';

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
  /** C expressions for this group's number, and for how many share the loop. */
  readonly share?: readonly [group: string, groups: string];
  /** On a CPU: C expressions for where this group's chunk begins and ends, if not at equal distances. */
  readonly chunk?: readonly [begin: string, end: string];
}

export const CPU_BLOCK = 4096;

/** A loop that runs `body` once, in some work-item, for each `i` below `count`. */
export function forEach(profile: Profile, count: string, body: string, options: LoopOptions = {}): string {
  const {
    vectorize = true,
    unroll = profile.unroll,
    aroundBlock,
    share: [group, groups] = ['group', 'groups'],
  } = options;
  if (profile.style === 'cpu') {
    const length = `(((${count}) / ${groups} + 64) & -64L)`;
    const [begin, end] = options.chunk ?? [
      `${group} * ${length}`,
      `min((${group} + 1) * ${length}, (long)(${count}))`,
    ];
    return `{
      const long chunk_end = ${end};
      for (long block = ${begin}; block < chunk_end; block += ${CPU_BLOCK}) {
        const long block_end = min(block + ${CPU_BLOCK}, chunk_end);
        ${aroundBlock?.before ?? ''}
        ${vectorize ? '#pragma clang loop vectorize(assume_safety) vectorize_width(8) interleave_count(2)' : ''}
        for (long i = block; i < block_end; i++) {
          ${body}
        }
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
        #pragma unroll
        for (int part = 0; part < ${unroll}; part++) {
          const long i = tile + lane + part * GROUP_SIZE;
          ${body}
        }
      } else {
        for (long i = tile + lane; i < ${count}; i += GROUP_SIZE) {
          ${body}
        }
      }
    }`;
}

/** Stands before a loop of a few turns, which a CPU's compiler would otherwise burden with set-up for long ones. */
export const shortLoop = (profile: Profile): string =>
  profile.style === 'cpu' ? '#pragma clang loop vectorize(disable) unroll(disable)' : '';
