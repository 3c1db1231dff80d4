// Functions over their whole range, with extremes beside ordinary values. The bounds are OpenCL's, plus 1 for Math.
import { currentDevice, Vector } from '../../../src';
import { profileOf } from '../../../src/context/profile';
import { Formula } from '../../../src/vector/formula';
import { epsilon, randomSource } from '../../support/numbers';

// JavaScript departs from C here.
const pow = (x, y) => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y);
const inMath =
  'exp expm1 log log2 log10 log1p cbrt hypot sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh';
const oracles = {
  ...Object.fromEntries(inMath.split(' ').map((name) => [name, Math[name]])),
  exp2: (x) => 2 ** x,
  pow,
};
const names = Object.keys(oracles);
const formula = new Formula(
  names.map((name) => `${name}_of = ${name}(${oracles[name].length === 2 ? 'x, y' : 'x'})`).join('\n'),
);

/** Every function's values at a list of pairs. */
function computed(points, dtype) {
  const [x, y] = [0, 1].map((part) =>
    Vector.from(
      points.map((point) => point[part]),
      { dtype },
    ),
  );
  const results = names.map((name) => [`${name}_of`, x.clone()]);
  formula.run(dtype, { x, y, ...Object.fromEntries(results) });
  return Object.fromEntries(names.map((name, k) => [name, results[k][1].readSync()]));
}

const sizes = [
  0,
  5e-324,
  1e-310,
  1e-20,
  0.5,
  1 - 2 ** -53,
  1,
  2,
  3,
  39.9,
  40,
  709.7,
  710.4,
  745,
  1023.5,
  2 ** 53 - 1,
  1e300,
];
const special = [...sizes, Number.MAX_VALUE, Infinity, NaN].flatMap((size) => [size, -size]);

function randomPoints(count) {
  const next = randomSource(1);
  const spread = (bits) => (next() < 0.5 ? -1 : 1) * 2 ** (bits * (2 * next() - 1));
  return Array.from({ length: count }, (_, k) => {
    const x = [spread(3), spread(11), spread(1070), 1 + spread(25) * 2 ** -26][k % 4];
    // Errors in the logarithm count most in far powers. Those of Math are wrong for exponents beyond 2³¹.
    const far = (1400 * next() - 700) / Math.log(Math.abs(x));
    return [x, k % 8 < 4 || Math.abs(far) > 2 ** 31 ? Math.round(spread(4)) : far];
  });
}

test.each(['float32', 'float64'])('%s functions agree with Math over the whole range', (dtype) => {
  const [round, least] = dtype === 'float32' ? [Math.fround, 2 ** -149] : [Number, 5e-324];
  const points = [...special.flatMap((x) => special.map((y) => [x, y])), ...randomPoints(8000)].map((point) =>
    point.map(round),
  );
  const values = computed(points, dtype);
  const wrong = names.flatMap((name) =>
    points.flatMap(([x, y], k) => {
      const [actual, expected] = [values[name][k], round(oracles[name](x, y))];
      const bound = (name === 'pow' ? 17 : 7) * Math.max(least, epsilon(dtype) * Math.abs(expected));
      const isClose =
        Number.isFinite(expected) && actual !== expected && Math.abs(actual - expected) <= bound;
      return isClose || Object.is(actual, expected) ? [] : [{ name, x, y, actual, expected }];
    }),
  );
  expect(wrong.filter(({ name }, k) => name !== wrong[k - 3]?.name)).toEqual([]);
});

test("whole powers are exact where pow is Prater's own", () => {
  const bound = profileOf(currentDevice()).hasScalarMath ? 0 : 16 * epsilon('float64');
  const exponents = Array.from({ length: 16 }, (_, k) => k);
  const expectNear = (actual, expected) =>
    expect(expected.filter((value, k) => !(Math.abs(actual[k] - value) <= bound * Math.abs(value)))).toEqual(
      [],
    );
  for (const base of [-7, 2, 3, 5, 10]) {
    const powers = exponents.map((k) => Number(BigInt(base) ** BigInt(k)));
    expectNear(
      computed(
        exponents.map((k) => [base, k]),
        'float64',
      ).pow,
      powers,
    );
  }
});
