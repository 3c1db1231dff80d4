import { isComplex, type FloatDType } from '../dtype';
import { arithmetic } from './arithmetic';
import { defineKernel, input, output } from './kernel';
import { forEach } from './map';
import { blockwise, declare, reduceGroup, type Accumulator } from './reduce';
import { lines } from './text';

/** So many nodes fill a CPU's vector units, although each step must wait for the last. */
const CPU_NODES = 32;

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
    #pragma unroll 8
    for (int k = leaps - 1; k >= 0; k--) value = multiply(value, leap) + coefficients[member + (long)k * team];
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
export const powersPerGroup = (dtype: FloatDType): number => (isComplex(dtype) ? 8 : 16);

/** moments[slice][p] = Σ weights[i] · conj(nodes[i])ᵖ over a slice of the nodes. Each run of powers has `slices` groups. */
export const momentsKernel = defineKernel('moments', (profile, dtype: FloatDType) => {
  const sums = Array.from({ length: powersPerGroup(dtype) }, (_, p): Accumulator => ({
    name: `sum${p}`,
    dtype,
    reducer: 'sum',
  }));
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
      const long first = (long)(group / slices) * ${sums.length};
      ${lines(sums, declare)}
      ${forEach(
        profile,
        'count',
        `const element node = conjugate(nodes[i]);
         element term = weights[i], square = node;
         for (long bits = first; bits > 0; bits >>= 1) {
           if (bits & 1) term = multiply(term, square);
           square = multiply(square, square);
         }
         ${lines(sums, ({ name }) => `${name} += term; term = multiply(term, node);`)}`,
        { vectorize: false, unroll: 1, share: ['slice', 'slices'], aroundBlock: blockwise(sums) },
      )}
      ${reduceGroup(profile, sums, 'first')}
      if (lane == 0) {
        ${lines(sums, ({ name }, p) => `if (first + ${p} < terms) moments[slice * terms + first + ${p}] = ${name};`)}
      }`,
  };
});
