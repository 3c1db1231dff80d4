import { currentContext, deviceGroup, distribute, solveSync } from '../../src';
import { real } from '../support/device';
import { tridiagonal, uploadMatrix } from '../support/sparse';

test('products and sums span the parts', () => {
  const { id } = currentContext();
  using A = distribute(uploadMatrix(real, tridiagonal(6)), deviceGroup([id, id, id]));
  expect([...A.matvec([1, 4, 9, 16, 25, 36]).readSync()]).toEqual([-2, -2, -2, -2, -2, 47]);
  const { x } = solveSync(A, [1, 0, 0, 0, 0, 1], { method: 'cg', preconditioner: 'none' });
  expect([...x.readSync()]).toEqual(Array(6).fill(expect.closeTo(1, 4)));
});
