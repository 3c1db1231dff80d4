// Plain host arithmetic, as an oracle. Every value is a pair [re, im].

export const floatDTypes = ['float32', 'float64', 'complex64', 'complex128'];
export const isComplex = (dtype) => dtype.startsWith('complex');
export const isSingle = (dtype) => dtype === 'float32' || dtype === 'complex64';
export const epsilon = (dtype) => (isSingle(dtype) ? 2 ** -23 : 2 ** -52);

/** A seeded source of numbers in [0, 1). */
export function randomSource(seed) {
  let state = (Math.imul(seed, 2654435761) | 1) >>> 0;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 4294967297;
  };
}

/** Values in (-1, 1) that the dtype holds exactly. */
export function randomValues(dtype, length, seed) {
  const next = randomSource(seed);
  const draw = () => (isSingle(dtype) ? Math.fround(2 * next() - 1) : 2 * next() - 1);
  return Array.from({ length }, () => [draw(), isComplex(dtype) ? draw() : 0]);
}

/** Pairs as the flat numbers that Prater takes. */
export const flat = (dtype, pairs) => (isComplex(dtype) ? pairs.flat() : pairs.map(([re]) => re));

/** Prater's flat numbers as pairs. */
export function pairs(dtype, numbers) {
  if (!isComplex(dtype)) return Array.from(numbers, (re) => [Number(re), 0]);
  return Array.from({ length: numbers.length / 2 }, (_, i) => [numbers[2 * i], numbers[2 * i + 1]]);
}

export const pair = (value) => (typeof value === 'object' ? [value.re, value.im] : [value, 0]);
export const plus = (a, b) => [a[0] + b[0], a[1] + b[1]];
export const minus = (a, b) => [a[0] - b[0], a[1] - b[1]];
export const times = (a, b) => [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]];
export const conj = (a) => [a[0], -a[1]];
export const abs = (a) => Math.hypot(a[0], a[1]);
export const over = (a, b) => times(a, conj(b)).map((part) => part / abs(b) ** 2);
export const norm = (values) => Math.sqrt(values.reduce((total, value) => total + abs(value) ** 2, 0));

/** Checks pairs against pairs. `bound` is a number, or a function of the expected value and its index. */
export function expectClose(actual, expected, bound) {
  expect(actual.length).toBe(expected.length);
  const allowed = (i) => (typeof bound === 'function' ? bound(expected[i], i) : bound);
  const index = expected.findIndex((value, i) => !(abs(minus(actual[i], value)) <= allowed(i)));
  expect(index < 0 ? undefined : { index, actual: actual[index], expected: expected[index] }).toBeUndefined();
}

/** Matches an error by its stable name and its message. */
export const failure = (name, message = /./) =>
  expect.objectContaining({ name, message: expect.stringMatching(message) });
