import { currentContext, deviceGroup, distribute } from '../../src';
import { real } from '../support/device';
import { tridiagonal, uploadMatrix } from '../support/sparse';

test('a product takes in the entries that link parts', () => {
  const { id } = currentContext();
  using A = distribute(uploadMatrix(real, tridiagonal(6)), deviceGroup([id, id, id]));
  expect([...A.matvec([1, 4, 9, 16, 25, 36]).readSync()]).toEqual([-2, -2, -2, -2, -2, 47]);
});
