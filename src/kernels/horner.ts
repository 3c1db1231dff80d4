import type { FloatDType } from '../dtype';
import { arithmetic } from './arithmetic';
import { defineKernel, input, output } from './kernel';
import { forEach } from './map';

/** Evaluates a polynomial at each node. Its one or more coefficients begin with the constant term. */
export const hornerKernel = defineKernel('horner', (profile, dtype: FloatDType) => ({
  parameters: {
    count: 'int64',
    terms: 'int64',
    nodes: input(dtype),
    coefficients: input(dtype),
    values: output(dtype),
  } as const,
  prelude: arithmetic(dtype),
  body: forEach(
    profile,
    'count',
    `const element node = nodes[i];
     element value = coefficients[terms - 1];
     for (long power = terms - 2; power >= 0; power--) value = multiply(value, node) + coefficients[power];
     values[i] = value;`,
    { vectorize: false, unroll: 1 },
  ),
}));
