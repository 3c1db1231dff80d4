import { createContext, Matrix, Scalar, Vector } from '../../../src';
import { failure } from '../../support/numbers';

const list = (array) => Array.from(array.readSync());

test('values may be a number, a scalar, host data, a row or a column', () => {
  const x = Vector.zeros(4).addAt([1, 1, 3], 2).assignAt([0], Scalar.from(7)).addAt([2, 2], [1, 10]);
  expect(list(x)).toEqual([7, 4, 11, 2]);
  const A = Matrix.zeros(3, 2).addAt([2, 0, 2], [1, 2]);
  A.addAt({ columns: [1] }, Matrix.asColumn(Vector.from([10, 20, 30])));
  A.assignAt({ rows: [1], columns: [0] }, [[5]]);
  expect(list(A)).toEqual([1, 12, 5, 20, 2, 34]);
});

test('a real scalar goes into complex elements', () => {
  expect(list(Vector.zeros(2, { dtype: 'complex128' }).assignAt([1], Scalar.from(3)))).toEqual([0, 0, 3, 0]);
});

test('the values and the indices may be the array itself', () => {
  const x = Vector.from([2, 0, 1], { dtype: 'int32' });
  expect(list(x.assignAt(x, x))).toEqual([0, 1, 2]);
  expect(list(x.addAt([1, 2], x.slice(1)).select(x.slice(0, 2)))).toEqual([0, 4]);
});

test('lists on the device have any integer dtype and layout', () => {
  const indices = Vector.from([2, 9, 0], { dtype: 'uint8' }).slice(undefined, undefined, -2);
  expect(list(Vector.from([5, 6, 7]).select(indices))).toEqual([5, 7]);
});

test('bad indices and values are named, and change nothing', () => {
  const [x, A] = [Vector.ones(3), Matrix.ones(2, 3)];
  expect(() => x.select([0, 3])).toThrow(failure('ShapeError', /indices\[1\] is 3/));
  expect(() => x.select()).toThrow(failure('ArgumentError', /indices must be/));
  expect(() => x.addAt(Vector.from([0, -1], { dtype: 'int32' }), 1)).toThrow(failure('ShapeError', /is -1/));
  expect(() => x.select(Vector.ones(1))).toThrow(failure('DTypeError', /integers/));
  expect(() => x.select(Matrix.ones(1, 1, { dtype: 'int32' }))).toThrow(failure('ShapeError', /Vector/));
  expect(() => x.assignAt([0, 1], [1, 2, 3])).toThrow(failure('ShapeError', /of 2 float64/));
  expect(() => x.assignAt([0, 1], x)).toThrow(failure('ShapeError'));
  expect(() => x.addAt([0], Vector.ones(1, { dtype: 'float32' }))).toThrow(failure('DTypeError'));
  expect(() => A.select({ columns: [3] })).toThrow(failure('ShapeError', /columns\[0\]/));
  expect(() => A.select({ cols: [0] })).toThrow(failure('ArgumentError', /cols/));
  expect([x.sum(), A.sum()]).toEqual([3, 6]);
});

test('a long host list is checked too, and may be recorded', () => {
  const [x, indices] = [Vector.from([5, 7]), new Int32Array(2 ** 20).fill(1)];
  using recording = x.context.record(() => x.addAt(indices, 1));
  recording.replay(2);
  expect(x.select(indices).sum()).toBe(2 ** 20 * (7 + 2 ** 21));
  indices[12345] = 2;
  expect(() => x.select(indices)).toThrow(failure('ShapeError', /indices\[12345\] is 2/));
});

test('a list on the device cannot be recorded, even after it has been checked', () => {
  const [x, indices] = [Vector.ones(2), Vector.from([1], { dtype: 'int32' })];
  x.addAt(indices, 1);
  expect(() => x.context.record(() => x.addAt(indices, 1))).toThrow(failure('ContextError', /recording/));
});

test('concatenate joins vectors, views and host data', () => {
  const x = Vector.from([1, 2, 3], { dtype: 'float32' });
  const joined = Vector.concatenate([x.slice(undefined, undefined, -1), [], [9], x]);
  expect([joined.dtype, list(joined)]).toEqual(['float32', [3, 2, 1, 9, 1, 2, 3]]);
  expect(list(Vector.concatenate([[1], [{ re: 2, im: 3 }]]))).toEqual([1, 0, 2, 3]);
  expect(Vector.concatenate([]).length).toBe(0);
  expect(() => Vector.concatenate([x, Vector.ones(1)])).toThrow(failure('DTypeError'));
  expect(() => Vector.concatenate([x, 1])).toThrow(failure('ArgumentError'));
  const elsewhere = Vector.ones(1, { dtype: 'float32', context: createContext().id });
  expect(Vector.concatenate([elsewhere, [1]]).context).toBe(elsewhere.context);
  expect(() => Vector.concatenate([x, elsewhere])).toThrow(failure('ContextMismatchError'));
});
