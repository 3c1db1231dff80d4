import { Matrix, SparseMatrix, Vector } from '../../../../src';
import { deviceDTypes, real, sized } from '../../../support/device';
import * as host from '../../../support/numbers';
import * as sparse from '../../../support/sparse';

const { expectMatrix, productOf, scattered, transposed, uploadMatrix } = sparse;
const complex = deviceDTypes.at(-1);
const uneven = (i, next) => ({ 3: 700, 4: 60, 5: 20 })[i] ?? Math.floor(next() ** 2 * 6);

// The widest has far more columns than entries, which a CPU treats as a GPU would.
test.each([9000, 2 ** 31 - 2])('products with rows of every length, and %i columns', (columns) => {
  const left = scattered(real, [sized(2000, 30), 400], uneven, 1);
  const right = scattered(
    real,
    [400, columns],
    (i, next) => (i === 7 ? 300 : Math.floor(next() * sized(30, 5))),
    2,
  );
  const [A, B] = [left, right].map((matrix) => uploadMatrix(real, matrix));
  expectMatrix(A.matmul(B), productOf(left, right));
  expect(A.matmul(B).toCSRSync()).toEqual(A.matmul(B).toCSRSync());
});

test('assembly on the device gives the same bits as on the host, and so do new values', () => {
  const matrix = scattered(real, [90, 500], uneven, 3);
  matrix.entries.sort((a, b) => a[2][0] - b[2][0]);
  const [rows, columns, values] = [0, 1, 2].map((part) => matrix.entries.map((entry) => entry[part]));
  const [i, j] = [rows, columns].map((indices) => Vector.from(Int32Array.from(indices)));
  const A = SparseMatrix.fromCOO({
    shape: matrix.shape,
    rows: i,
    columns: j,
    values: sparse.upload(real, values),
  });
  const B = uploadMatrix(real, matrix);
  expect(A.toCSRSync()).toEqual(B.toCSRSync());
  expect(A.setValues(rows).toCSRSync()).toEqual(B.setValues(rows).toCSRSync());
  const csr = A.toCSRSync();
  expect(SparseMatrix.fromCSR({ ...csr, rowPointers: Vector.from(csr.rowPointers) }).toCSRSync()).toEqual(
    csr,
  );
});

describe(complex, () => {
  const matrix = sparse.canonical(scattered(complex, [40, 300], uneven, 4));
  const A = uploadMatrix(complex, matrix);
  const changed = (change) => ({
    ...matrix,
    entries: matrix.entries.map(([i, j, a]) => [i, j, change(a, i, j)]),
  });

  test('transposes with long and empty rows', () => {
    expectMatrix(A.H, transposed(matrix, host.conj));
    expectMatrix(A.H.clone().T, changed(host.conj));
  });

  test('differences, scaling, diagonals and the band', () => {
    const other = scattered(complex, matrix.shape, (i) => i % 9, 5);
    const negated = other.entries.map(([i, j, b]) => [i, j, host.minus([0, 0], b)]);
    expectMatrix(A.sub(uploadMatrix(complex, other)), {
      ...matrix,
      entries: [...matrix.entries, ...negated],
    });
    const d = host.randomValues(complex, 40, 6);
    expectMatrix(
      A.scaleRows(sparse.upload(complex, d)),
      changed((a, i) => host.times(a, d[i])),
    );
    const diagonal = d.map(
      (_, row) => matrix.entries.find(([i, j]) => i === row && j === i + 2)?.[2] ?? [0, 0],
    );
    expect(sparse.download(A.diagonal(2))).toEqual(diagonal);
    expect(A.bandwidth()).toBe(Math.max(...matrix.entries.map(([i, j]) => Math.abs(i - j))));
  });

  test('to and from dense, and products with dense', () => {
    expect(sparse.downloadMatrix(SparseMatrix.fromDense(A.toDense()))).toEqual(sparse.downloadMatrix(A));
    const columns = Array.from({ length: 11 }, (_, j) => host.randomValues(complex, 300, j));
    const B = Matrix.from(host.flat(complex, columns.flat()), {
      dtype: complex,
      shape: [300, 11],
      order: 'column',
    });
    const expected = columns.flatMap((x) => sparse.multiply(matrix, x));
    host.expectClose(sparse.download(A.matmul(B).T), expected, 1000 * host.epsilon(complex));
  });
});
