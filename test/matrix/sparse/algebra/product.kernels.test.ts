import { SparseMatrix } from '../../../../src';
import { multiply } from '../../../../src/matrix/sparse/algebra/product';
import { Transposition } from '../../../../src/matrix/sparse/algebra/transpose';
import { SparseData } from '../../../../src/matrix/sparse/data';
import { runSync } from '../../../../src/task';
import { real, sized } from '../../../support/device';
import { expectMatrix, productOf, scattered, transposed, uploadMatrix } from '../../../support/sparse';

const product = (A, B) => new SparseMatrix(runSync(multiply(A.data, B.data)));
const transpose = (A) => {
  const t = runSync(Transposition.plan(A.data.pattern));
  return new SparseMatrix(new SparseData(t.pattern, t.values(A.data.values)));
};

// The widest has far more columns than entries, which a CPU treats as a GPU would.
test.each([9000, 2 ** 31 - 2])('products with rows of every length, and %i columns', (columns) => {
  const lengthOf = (i, next) => ({ 3: 700, 4: 60, 5: 20 })[i] ?? Math.floor(next() ** 2 * 6);
  const left = scattered(real, [sized(2000, 70), 400], lengthOf, 1);
  const right = scattered(real, [400, columns], (i, next) => (i === 7 ? 300 : Math.floor(next() * 30)), 2);
  const [A, B] = [left, right].map((matrix) => uploadMatrix(real, matrix));
  expectMatrix(product(A, B), productOf(left, right));
  expect(product(A, B).toCSRSync()).toEqual(product(A, B).toCSRSync());
});

test('a transpose with long and empty rows', () => {
  const matrix = transposed(scattered(real, [90, 3000], (i) => (i % 9 ? i % 4 : 9 * i), 3));
  expectMatrix(transpose(uploadMatrix(real, matrix)), transposed(matrix));
});
