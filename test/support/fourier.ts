// Fourier transforms and convolutions by their definitions, as an oracle.
import { epsilon, minus, norm, pairs, plus, times } from './numbers';

export function dft(values, sign = -1, scale = 1) {
  const n = values.length;
  const roots = values.map((_, j) => [
    Math.cos((2 * Math.PI * j) / n),
    sign * Math.sin((2 * Math.PI * j) / n),
  ]);
  const term = (k) => values.reduce((sum, value, j) => plus(sum, times(value, roots[(j * k) % n])), [0, 0]);
  return values.map((_, k) => times(term(k), [scale, 0]));
}

export function convolution(x, y) {
  const result = Array.from({ length: x.length + y.length - 1 }, () => [0, 0]);
  x.forEach((a, i) => y.forEach((b, j) => (result[i + j] = plus(result[i + j], times(a, b)))));
  return result;
}

/** Checks an array, and disposes of it. Its error may be so many roundings of the norm. */
export function expectNear(array, expected, roundings = 16) {
  const actual = pairs(array.dtype, array.readSync());
  array.dispose();
  expect(actual.length).toBe(expected.length);
  const error = norm(actual.map((value, i) => minus(value, expected[i])));
  expect(error).toBeLessThanOrEqual(roundings * epsilon(array.dtype) * norm(expected));
}
