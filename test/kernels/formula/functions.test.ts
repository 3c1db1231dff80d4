import fs from 'node:fs';
import path from 'node:path';
import { evaluate, expr, Vector } from '../../../src';
import { Formula } from '../../../src/vector/formula';
import * as host from '../../support/numbers';
import { expectClose, failure } from '../../support/numbers';

const reference = JSON.parse(
  fs.readFileSync(path.join(__dirname, '../../fixtures/complex-functions.json'), 'utf8'),
);

/** Computes all the calls in one kernel, and gives their results as pairs. */
function computed(calls, x, more = {}) {
  const results = calls.map(() => x.clone());
  const formula = new Formula(calls.map((call, k) => `y${k} = ${call}`).join('\n'));
  formula.run(x.dtype, { x, ...more, ...Object.fromEntries(results.map((y, k) => [`y${k}`, y])) });
  return results.map((y) => host.pairs(x.dtype, y.readSync()));
}

test.each(['complex64', 'complex128'])(
  '%s functions agree with NumPy, on branch cuts and at extremes too',
  (dtype) => {
    const names = Object.keys(reference.values);
    const calls = names.map((name) => (name === 'pow' ? 'x ** p' : `${name}(x)`));
    const results = computed(calls, Vector.from(reference.points.flat(), { dtype }), {
      p: { re: 0.5, im: -0.25 },
    });
    const wrong = names.flatMap((name, k) =>
      reference.values[name].flatMap((expected, i) => {
        // The exponential inside a power magnifies the rounding of its argument.
        const bound = expected && (name === 'pow' ? 128 : 16) * host.epsilon(dtype) * host.abs(expected);
        const isRight = expected
          ? host.abs(host.minus(results[k][i], expected)) <= bound
          : !results[k][i].every(Number.isFinite);
        return isRight ? [] : [{ name, at: reference.points[i], actual: results[k][i], expected }];
      }),
    );
    expect(wrong).toEqual([]);
  },
);

test.each(['float32', 'float64'])('%s functions agree with Math, beside extreme elements too', (dtype) => {
  const names =
    'abs sqrt cbrt exp expm1 log log1p log2 log10 floor ceil trunc sign sin cos tan asin acos atan sinh cosh tanh asinh atanh'.split(
      ' ',
    );
  const extremes = [1e30, -1e-30, Infinity, NaN, 0, -3, 1e-40];
  const isOrdinary = (_, i) => i % 5 > 0;
  const values = Array.from({ length: 600 }, (_, i) =>
    i % 5 > 0 ? [2 ** -20, 0.125, 0.5, 0.9375][(i % 5) - 1] : extremes[i % 7],
  );
  const results = computed(
    [...names.map((name) => `${name}(x)`), 'x ** 2', 'x ** x'],
    Vector.from(values, { dtype }),
  );
  [...names.map((name) => Math[name]), (x) => x * x, (x) => x ** x].forEach((oracle, k) => {
    expectClose(
      results[k].filter(isOrdinary),
      values.filter(isOrdinary).map((x) => [oracle(x), 0]),
      (value) => 16 * host.epsilon(dtype) * host.abs(value),
    );
  });
});

test('small whole powers of complex numbers are exact', () => {
  const z = Vector.from([0, 1, 0, 0, 1, 1], { dtype: 'complex128' });
  expectClose(
    host.pairs(z.dtype, z.pow([4, 0, 0, 0, -2, 0]).readSync()),
    [
      [1, 0],
      [1, 0],
      [0, -0.5],
    ],
    0,
  );
});

test('integer division, powers and signs never trap', () => {
  const [x, y] = [Int32Array.of(7, -(2 ** 31), -7, 2), Int32Array.of(0, -1, 2, 31)].map((data) =>
    Vector.from(data),
  );
  const results = computed(['x / y', 'x % y', 'x ** y', 'sign(x)'], x, { y }).map((pairs) =>
    pairs.map(([re]) => re),
  );
  expect(results).toEqual([
    [0, -(2 ** 31), -3, 0],
    [0, 0, -1, 2],
    [1, 0, 49, -(2 ** 31)],
    [1, -1, -1, 1],
  ]);
  expect(() => evaluate(expr`sqrt(${x})`)).toThrow(failure('DTypeError', /sqrt.*astype/));
});

test.each([
  ['complex64', -126, 124],
  ['complex128', -1022, 1020],
])('%s magnitudes neither overflow nor underflow', (dtype, least, most) => {
  const scales = Array.from({ length: most - least + 1 }, (_, k) => 2 ** (least + k));
  const z = Vector.from(
    scales.flatMap((scale) => [-3 * scale, 4 * scale]),
    { dtype },
  );
  const ratios = [...z.abs().readSync()].map((size, k) => [size / scales[k], 0]);
  expectClose(ratios, Array(scales.length).fill([5, 0]), 20 * host.epsilon(dtype));
  const special = Vector.from([0, 0, NaN, -Infinity, 1, NaN, NaN, 0], { dtype });
  expect([...special.abs().readSync()]).toEqual([0, Infinity, NaN, NaN]);
});
