import { Matrix, nmfSync } from '../../../src';
import { real } from '../../support/device';

test('one iteration factors a matrix of rank 1', () => {
  const rows = Array.from({ length: 11 }, (_, i) => [i, 2 * i, 3 * i]);
  const A = Matrix.from(rows, { dtype: real });
  const { w, h } = nmfSync(A, { k: 1, h0: [[1, 1, 1]], maxIterations: 1, onFailure: 'return' });
  w.readSync().forEach((value, i) => expect(value).toBeCloseTo(2 * i, 4));
  h.readSync().forEach((value, j) => expect(value).toBeCloseTo((j + 1) / 2, 4));
});
