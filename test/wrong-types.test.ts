import { blas, createContext, PraterError, SparseMatrix, Vector } from '../src';

test.each([
  ['a dtype that is no string', () => Vector.zeros(1, { dtype: ['float64'] })],
  ['a dtype that cannot be printed', () => Vector.zeros(1, { dtype: Object.create(null) })],
  ['a device type that cannot be printed', () => createContext({ type: Symbol('cpu') })],
  ['a copy without a target', () => blas.copy(Vector.zeros(1))],
  ['a vector as a file', () => Vector.zeros(1).save(Vector.zeros(1))],
  ['null as options', () => SparseMatrix.load('a.mtx', null)],
])('%s gets one of our own errors', async (_, call) => {
  await expect((async () => call())()).rejects.toBeInstanceOf(PraterError);
});
