import type { Profile } from '../context/profile';
import { partsOf, type FloatDType } from '../dtype';
import { arithmetic } from './arithmetic';
import { defineKernel, input, output } from './kernel';
import { forEach } from './map';
import { declare, reduceGroup, type Accumulator } from './reduce';
import { lines, repeat } from './text';

/** So many nodes fill a CPU's vector units, although each step must wait for the last. */
const CPU_NODES = 32;
const GPU_BATCH = 16;

const HORNER_ON_CPU = `
  const long share = (count / groups / ${CPU_NODES} + 1) * ${CPU_NODES}, end = min(count, (group + 1) * share);
  for (long first = group * share; first < end; first += ${CPU_NODES}) {
    const int taken = min(end - first, ${CPU_NODES}L);
    element node[${CPU_NODES}], value[${CPU_NODES}];
    for (int j = 0; j < ${CPU_NODES}; j++) {
      node[j] = j < taken ? nodes[first + j] : 0;
      value[j] = coefficients[terms - 1];
    }
    for (long power = terms - 2; power >= 0; power--) {
      #pragma unroll
      for (int j = 0; j < ${CPU_NODES}; j++) value[j] = multiply(value[j], node[j]) + coefficients[power];
    }
    for (int j = 0; j < ${CPU_NODES}; j++) if (j < taken) values[first + j] = value[j];
  }`;

/** A team shares a node. Each member takes every `team`th coefficient, as a polynomial in that power of the node. */
const HORNER_ON_GPU = `
  local element parts[GROUP_SIZE];
  const uint team = min(team_size, (uint)GROUP_SIZE), height = GROUP_SIZE / team, member = lane / height;
  const int leaps = (terms - 1 - member) >> (31 - clz(team));
  for (long first = (long)group * height; first < count; first += (long)groups * height) {
    const long i = first + lane - member * height;
    const element node = nodes[min(i, count - 1)];
    element leap = node, value = coefficients[member + (long)leaps * team];
    for (uint power = 1; power < team; power *= 2) leap = multiply(leap, leap);
    // Loading a batch at once pays the wait for memory once. Past the end it reads the last coefficient again.
    for (int left = leaps; left > 0; left -= ${GPU_BATCH}) {
      ${repeat(GPU_BATCH, (k) => `const element next${k} = coefficients[member + (long)max(left - ${k + 1}, 0) * team];`)}
      ${repeat(GPU_BATCH, (k) => `if (${k} < left) value = multiply(value, leap) + next${k};`)}
    }
    if (team > 1) {
      parts[lane] = value;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (member == 0) {
        value = parts[lane + (team - 1) * height];
        for (int other = team - 2; other >= 0; other--) value = multiply(value, node) + parts[lane + other * height];
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (member == 0 && i < count) values[i] = value;
  }`;

/** Evaluates a polynomial at each node. Its coefficients begin with the constant term, and are at least `team_size`. */
export const hornerKernel = defineKernel('horner', (profile, dtype: FloatDType) => ({
  parameters: {
    count: 'int64',
    terms: 'int64',
    team_size: 'uint32',
    nodes: input(dtype),
    coefficients: input(dtype),
    values: output(dtype),
  } as const,
  prelude: arithmetic(dtype),
  body: profile.style === 'cpu' ? HORNER_ON_CPU : HORNER_ON_GPU,
}));

/** How many powers one work-group of `momentsKernel` sums. */
export const powersPerGroup = ({ style }: Profile, dtype: FloatDType): number =>
  style === 'cpu' ? 256 : 16 / partsOf(dtype);

/** Multiplies `term` by the `first` power of `square`, which it uses up. */
const raised = (forAll: string, term: string, square: string): string => `
  for (long bits = first; bits > 0; bits >>= 1) {
    if (bits & 1) ${forAll} ${term} = multiply(${term}, ${square});
    ${forAll} ${square} = multiply(${square}, ${square});
  }`;

function momentsOnCpu(powers: number): string {
  const block = 8 * CPU_NODES;
  const forAll = 'for (int j = 0; j < taken; j++)';
  return `
    const long share = (count + slices - 1) / slices, end = min(count, (slice + 1) * share);
    const int wanted = min(terms - first, ${powers}L);
    for (int p = 0; p < wanted; p++) sums[p] = 0;
    for (long start = slice * share; start < end; start += ${block}) {
      const int taken = min(end - start, ${block}L);
      element node[${block}], square[${block}], term[${block}];
      ${forAll} {
        node[j] = square[j] = conjugate(nodes[start + j]);
        term[j] = weights[start + j];
      }
      ${raised(forAll, 'term[j]', 'square[j]')}
      for (int p = 0; p < wanted; p++) {
        element sum = 0;
        #pragma clang loop vectorize(assume_safety) vectorize_width(8) interleave_count(2)
        ${forAll} {
          sum += term[j];
          term[j] = multiply(term[j], node[j]);
        }
        sums[p] += sum;
      }
    }`;
}

function momentsOnGpu(profile: Profile, dtype: FloatDType, powers: number): string {
  const totals = Array.from({ length: powers }, (_, p): Accumulator => ({
    name: `sum${p}`,
    dtype,
    reducer: 'sum',
  }));
  return `
    ${lines(totals, declare)}
    ${forEach(
      profile,
      'count',
      `const element node = conjugate(nodes[i]);
       element term = weights[i], square = node;
       ${raised('', 'term', 'square')}
       ${lines(totals, ({ name }) => `${name} += term; term = multiply(term, node);`)}`,
      { unroll: 1, share: ['slice', 'slices'] },
    )}
    ${reduceGroup(profile, totals, 'first')}
    if (lane > 0) return;
    ${lines(totals, ({ name }, p) => `if (first + ${p} < terms) sums[${p}] = ${name};`)}`;
}

/** moments[slice][p] = Σ weights[i] · conj(nodes[i])ᵖ over a slice of the nodes. Each run of powers has `slices` groups. */
export const momentsKernel = defineKernel('moments', (profile, dtype: FloatDType) => {
  const powers = powersPerGroup(profile, dtype);
  return {
    parameters: {
      count: 'int64',
      terms: 'int64',
      slices: 'uint32',
      nodes: input(dtype),
      weights: input(dtype),
      moments: output(dtype),
    } as const,
    groupSize: Math.min(profile.groupSize, 128),
    prelude: arithmetic(dtype),
    body: `
      const uint slice = group % slices;
      const long first = (long)(group / slices) * ${powers};
      global element* sums = moments + slice * terms + first;
      ${profile.style === 'cpu' ? momentsOnCpu(powers) : momentsOnGpu(profile, dtype, powers)}`,
  };
});
