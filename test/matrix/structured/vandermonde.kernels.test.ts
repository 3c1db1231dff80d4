import { vandermonde } from '../../../src';
import { real } from '../../support/device';

test('a product evaluates the polynomial', () => {
  const V = vandermonde([0, 1, 2, -3], { columns: 3, dtype: real });
  expect([...V.matvec([5, 1, 2]).readSync()]).toEqual([5, 8, 15, 20]);
});
