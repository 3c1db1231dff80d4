import { expr, sum, Vector } from '../../src';
import { deviceDTypes, real, sized } from '../support/device';
import * as host from '../support/numbers';
import { expectClose } from '../support/numbers';

const length = sized(40_001, 301);

test('the sum of 1 to 1000', () => {
  expect(
    Vector.from(
      Array.from({ length: 1000 }, (_, i) => i + 1),
      { dtype: real },
    ).sum(),
  ).toBe(500500);
});

test.each(deviceDTypes.slice(-2))('%s products and reductions agree with the host', (dtype) => {
  const [a, b] = [1, 2].map((seed) => host.randomValues(dtype, length, seed));
  const [x, y] = [a, b].map((values) => Vector.from(host.flat(dtype, values), { dtype }));
  const eps = host.epsilon(dtype);
  expectClose(
    host.pairs(dtype, x.mul(y).readSync()),
    a.map((value, i) => host.times(value, b[i])),
    8 * eps,
  );
  const dot = a.reduce((total, value, i) => host.plus(total, host.times(host.conj(value), b[i])), [0, 0]);
  expectClose([host.pair(x.dot(y)), [x.norm(), 0]], [dot, [host.norm(a), 0]], eps * length);
});

test('strided, overlapping views and random values', () => {
  const x = Vector.random(length, { dtype: real, seed: 1 });
  const before = x.readSync();
  x.assign(expr`2 * ${x.slice(undefined, undefined, -1)}`);
  expect(x.readSync()).toEqual(before.toReversed().map((value) => 2 * value));
  expect(x.max()).toBe(2 * Math.max(...before));
});

test('an elementary function of a view, summed', () => {
  const x = Vector.random(length, { dtype: real, seed: 2 }).slice(1, undefined, 2);
  const expected = [...x.readSync()].reduce((total, value) => total + Math.log1p(value), 0);
  expectClose([[sum(expr`log1p(${x})`), 0]], [[expected, 0]], 16 * host.epsilon(real) * length);
});
