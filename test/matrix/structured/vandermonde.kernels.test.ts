import { vandermonde, Vector } from '../../../src';
import { real } from '../../support/device';

test('products evaluate a polynomial, and take moments', () => {
  const columns = 300;
  const V = vandermonde([0, 1, -1], { columns, dtype: real });
  const powers = Array.from({ length: columns }, (_, power) => power + 1);
  expect([...V.matvec(powers).readSync()]).toEqual([1, 45150, -150]);
  const moments = Vector.zeros(columns, { dtype: real });
  V.applyAdjoint(Vector.from([4, 2, 1], { dtype: real }), moments);
  expect([...moments.readSync()]).toEqual(powers.map((_, power) => (power === 0 ? 7 : power % 2 ? 1 : 3)));
});
