import fc from 'fast-check';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { createContext, releaseContext, SparseMatrix, Vector } from '../../../src';
import { failure, floatDTypes } from '../../support/numbers';
import { scattered, uploadMatrix } from '../../support/sparse';

function toRows(A) {
  const { shape, rowPointers, columnIndices, values } = A.toCSRSync();
  return Array.from({ length: shape[0] }, (_, i) => {
    const row = Array(shape[1]).fill(0);
    for (let k = rowPointers[i]; k < rowPointers[i + 1]; k++) {
      if (k > rowPointers[i]) expect(columnIndices[k]).toBeGreaterThan(columnIndices[k - 1]);
      row[columnIndices[k]] = values[k];
    }
    return row;
  });
}

const unsorted = { shape: [2, 2], rowPointers: [0, 2, 4], columnIndices: [1, 0, 1, 0], values: [1, 4, 3, 2] };

test('unsorted indices', () => {
  const A = SparseMatrix.fromCSR(unsorted);
  expect(toRows(A)).toEqual([
    [4, 1],
    [2, 3],
  ]);
  expect([...A.matvec([1, 10]).readSync()]).toEqual([14, 32]);
  expect(toRows(A.setValues([10, 40, 30, 20]))).toEqual([
    [40, 10],
    [20, 30],
  ]);
});

test('duplicates are summed', () => {
  const A = SparseMatrix.fromCOO({ shape: [2, 2], rows: [0, 0, 1], columns: [0, 0, 1], values: [5, -2, 4] });
  expect([A.nnz, toRows(A)]).toEqual([
    2,
    [
      [3, 0],
      [0, 4],
    ],
  ]);
});

test('assembly and new values agree with a dense sum', () => {
  const entry = fc.tuple(fc.nat(2), fc.nat(49), fc.integer({ min: 1, max: 9 }));
  fc.assert(
    fc.property(fc.array(entry, { maxLength: 200, size: 'max' }), (entries) => {
      const [rows, columns, values] = [0, 1, 2].map((part) => entries.map((item) => item[part]));
      const dense = Array.from({ length: 4 }, () => Array(50).fill(0));
      for (const [i, j, value] of entries) dense[i][j] += value;
      const A = SparseMatrix.fromCOO({ shape: [4, 50], rows, columns, values });
      const copy = A.clone();
      A.setValues(Vector.from(values).mul(2));
      expect(toRows(copy)).toEqual(dense);
      expect(toRows(A)).toEqual(dense.map((row) => row.map((value) => 2 * value)));
    }),
  );
});

test('the input is copied and left alone', () => {
  const data = { ...unsorted, columnIndices: Int32Array.of(1, 0, 1, 0), values: Float32Array.of(1, 4, 3, 2) };
  const A = SparseMatrix.fromCSR(data);
  expect([...data.columnIndices]).toEqual([1, 0, 1, 0]);
  data.values.fill(0);
  expect([A.dtype, toRows(A)]).toEqual([
    'float32',
    [
      [4, 1],
      [2, 3],
    ],
  ]);
});

test.each(floatDTypes)('%s survives a file, and its own CSR, exactly', async (dtype) => {
  const folder = mkdtempSync(join(tmpdir(), 'prater-test-'));
  try {
    const A = uploadMatrix(
      dtype,
      scattered(dtype, [20, 30], (i) => i % 5, 3),
    );
    await A.save(join(folder, 'a.mtx.gz'));
    A.saveSync(join(folder, 'a.mtx'));
    const copies = [
      await SparseMatrix.load(join(folder, 'a.mtx.gz'), { dtype }),
      SparseMatrix.loadSync(join(folder, 'a.mtx'), { dtype }),
      SparseMatrix.fromCSR(await A.toCSR()),
    ];
    for (const copy of copies) expect(copy.toCSRSync()).toEqual(A.toCSRSync());
  } finally {
    rmSync(folder, { recursive: true });
  }
});

test('files change dtype only without loss of parts, and absurd sizes are refused', async () => {
  const load = (text, options) =>
    SparseMatrix.load(Readable.from([`%%MatrixMarket matrix coordinate ${text}\n`]), options);
  expect([...(await load('real general\n1 1 1\n1 1 7', { dtype: 'complex64' })).toCSRSync().values]).toEqual([
    7, 0,
  ]);
  await expect(load('complex general\n1 1 1\n1 1 7 1', { dtype: 'float64' })).rejects.toEqual(
    failure('DTypeError', /complex128/),
  );
  const context = createContext({ memoryLimit: 2 ** 20 }).id;
  await expect(load('real general\n2000000000 2000000000 1\n1 1 7', { context })).rejects.toEqual(
    failure('OutOfMemoryError'),
  );
  releaseContext(context);
});

test('a matrix works in the context that it was made in', () => {
  const { id } = createContext();
  const A = SparseMatrix.fromCSR(unsorted).to(id);
  expect(A.matvec([1, 0]).context.id).toBe(id);
  expect(() => A.matvec(Vector.ones(2))).toThrow(failure('ContextMismatchError', /\.to\(/));
  releaseContext(id);
  expect(() => A.matvec([1, 0])).toThrow(failure('DisposedError'));
});

test('a recording refuses to replay old values', () => {
  const A = SparseMatrix.fromCSR(unsorted);
  const x = Vector.ones(2);
  const recording = A.context.record(() => A.apply(x, x));
  recording.replay(2);
  expect([...x.readSync()]).toEqual([25, 25]);
  A.setValues([1, 1, 1, 1]);
  expect(() => recording.replay()).toThrow(failure('ContextError', /setValues/));
});

test.each([
  [{ columnIndices: [1, 0, 2, 0] }, 'ShapeError', /columnIndices\[2\] is 2/],
  [{ columnIndices: [1, 0.5, 1, 0] }, 'ShapeError', /0\.5/],
  [{ columnIndices: Int32Array.of(1, -1, 1, 0) }, 'ShapeError', /-1/],
  [{ rowPointers: [0, 2] }, 'ShapeError', /3 elements/],
  [{ shape: [3, 2], rowPointers: [0, 3, 2, 4] }, 'ShapeError', /fall/],
  [{ values: [1] }, 'ShapeError', /4 entries but 1 values/],
  [{ values: Int32Array.of(1, 2, 3, 4) }, 'DTypeError', /float/],
  [{ shape: [2, 2 ** 31] }, 'ShapeError', /columns/],
  [{ indptr: [] }, 'ArgumentError', /indptr/],
])('refuses %j', (change, name, message) => {
  expect(() => SparseMatrix.fromCSR({ ...unsorted, ...change })).toThrow(failure(name, message));
});
