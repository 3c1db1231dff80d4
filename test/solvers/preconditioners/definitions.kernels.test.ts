import { ilu0 } from '../../../src';
import { real, sized } from '../../support/device';
import * as host from '../../support/numbers';
import { multiply, uploadMatrix } from '../../support/sparse';
import { testDefinitions } from './definitions';
import { applied, range } from './oracles';

testDefinitions(real);

test('ILU(0) is exact on a tree whose leaves come first, across wide and narrow levels', () => {
  const n = sized(20_000, 500);
  const couplings = range(n - 1).flatMap((child) => {
    const parent = Math.ceil((child + n) / 2);
    return [
      [child, parent, [-1, 0]],
      [parent, child, [0.5, 0]],
    ];
  });
  const matrix = { shape: [n, n], entries: [...couplings, ...range(n).map((i) => [i, i, [2 + (i % 3), 0]])] };
  const x = host.randomValues(real, n, 1);
  host.expectClose(
    applied(ilu0(uploadMatrix(real, matrix)), multiply(matrix, x)),
    x,
    20 * host.epsilon(real),
  );
});
