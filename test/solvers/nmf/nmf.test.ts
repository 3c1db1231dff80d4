import { createContext, Matrix, nmf, nmfSync, SparseMatrix, Vector } from '../../../src';
import { failure } from '../../support/numbers';

const rowsOf = (A) => {
  const values = [...A.readSync()];
  return Array.from({ length: A.shape[0] }, (_, i) => values.slice(i * A.shape[1], (i + 1) * A.shape[1]));
};
const transpose = (rows) => rows[0].map((_, j) => rows.map((row) => row[j]));
const times = (a, b) => a.map((row) => b[0].map((_, j) => row.reduce((sum, x, p) => sum + x * b[p][j], 0)));
const norm = (rows) => Math.hypot(...rows.flat());

/** About half of its entries are zero. */
const patchy = (m, n, seed) =>
  rowsOf(Matrix.random(m, n, { seed })).map((row) => row.map((x) => Math.max(0, 2 * x - 1)));
const planted = times(patchy(41, 4, 1), patchy(4, 30, 2));

/** The relative error, and how far the factors are from the conditions for a local minimum. */
function examine(rows, result) {
  const [w, h] = [result.w, result.h].map(rowsOf);
  expect(Math.min(...w.flat(), ...h.flat())).toBeGreaterThanOrEqual(0);
  const misfit = times(w, h).map((row, i) => row.map((x, j) => x - rows[i][j]));
  const slope = (factor, gradient, other) =>
    norm(gradient.map((row, i) => row.map((g, j) => (factor[i][j] > 0 ? g : Math.min(g, 0))))) / norm(other);
  const slopes = [slope(w, times(misfit, transpose(h)), h), slope(h, times(transpose(w), misfit), w)];
  return { error: norm(misfit) / norm(rows), slope: Math.max(...slopes) / norm(rows) };
}

test.each([
  ['float64', 1e-12, 1e-10],
  ['float32', undefined, 2e-3],
])('%s recovers planted factors', async (dtype, rtol, limit) => {
  const result = await nmf(Matrix.from(planted, { dtype }), { k: 4, rtol });
  const { error } = examine(planted, result);
  expect([result.w.shape, result.h.shape, result.w.dtype, result.converged]).toEqual([
    [41, 4],
    [4, 30],
    dtype,
    true,
  ]);
  expect(error).toBeLessThan(limit);
  expect(Math.abs(result.residual - error)).toBeLessThan(limit / 1000);
});

test.each([1, 5, 35])('dense and sparse input reach the same local minimum with %i components', (k) => {
  const rows = patchy(60, 45, 3);
  const view = Matrix.from(transpose(rows)).T;
  const [dense, sparse] = [view, SparseMatrix.fromDense(view)].map((A) => nmfSync(A, { k }));
  for (const result of [dense, sparse]) {
    const { error, slope } = examine(rows, result);
    expect(slope).toBeLessThan(1e-5);
    expect(result.residual).toBeCloseTo(error, 10);
  }
  expect(sparse.residual).toBeCloseTo(dense.residual, 6);
});

test('a seed fixes the result, and the error never rises', async () => {
  const A = Matrix.from(planted);
  const history = [];
  const { w, iterations } = await nmf(A, { k: 3, seed: 7, onProgress: (progress) => history.push(progress) });
  expect(nmfSync(A, { k: 3, seed: 7 }).w.readSync()).toEqual(w.readSync());
  expect(nmfSync(A, { k: 3, seed: 8 }).w.readSync()).not.toEqual(w.readSync());
  expect(history.at(-1).iterations).toBe(iterations);
  history.slice(1).forEach(({ residual }, i) => expect(residual).toBeLessThan(history[i].residual + 1e-12));
});

test('either factor of a solution, or both, lead straight back to it', () => {
  const A = Matrix.from(planted);
  const { w, h, iterations, residual } = nmfSync(A, { k: 3 });
  const before = w.readSync();
  for (const guess of [{ w0: w, h0: h }, { w0: w }, { h0: rowsOf(h) }, { w0: w, h0: Matrix.zeros(3, 30) }]) {
    const again = nmfSync(A, { k: 3, ...guess });
    expect(again.iterations).toBeLessThan(iterations);
    expect(again.residual).toBeCloseTo(residual, 6);
  }
  expect(w.readSync()).toEqual(before);
});

test.each([1e-200, 1e200])('a scale of %d changes nothing', (scale) => {
  const A = Matrix.from(planted);
  const { w, h, residual } = nmfSync(A.mul(scale), { k: 3 });
  expect(residual).toBeCloseTo(nmfSync(A, { k: 3 }).residual, 10);
  expect(w.matmul(h).div(scale).sub(A).norm() / A.norm()).toBeCloseTo(residual, 10);
});

test('zero, empty and small matrices have factors', () => {
  for (const A of [Matrix.zeros(3, 2), Matrix.zeros(0, 2), SparseMatrix.fromDense(Matrix.zeros(3, 2))]) {
    const { w, h, residual } = nmfSync(A, { k: 2 });
    expect([w.shape, [...h.readSync()], residual]).toEqual([[A.shape[0], 2], [0, 0, 0, 0], 0]);
  }
  expect(nmfSync(Matrix.from([[1, 0, 2]]), { k: 4 }).residual).toBeLessThan(1e-12);
});

test('the iteration limit throws with the factors so far, or returns them', async () => {
  const A = Matrix.from(planted);
  const result = { converged: false, iterations: 3, w: expect.any(Matrix) };
  await expect(nmf(A, { k: 4, maxIterations: 3 })).rejects.toMatchObject({
    name: 'ConvergenceError',
    result,
  });
  expect(nmfSync(A, { k: 4, maxIterations: 3, onFailure: 'return' })).toMatchObject(result);
});

test('a call keeps its operands as they were, and no memory after its end or an abort', async () => {
  const context = createContext();
  const [A, w0] = [planted, patchy(41, 4, 1)].map((rows) => Matrix.from(rows, { context: context.id }));
  const controller = new AbortController();
  const onProgress = () => controller.abort(new Error('enough'));
  await expect(nmf(A, { k: 4, signal: controller.signal, onProgress })).rejects.toThrow('enough');
  const factoring = nmf(A, { k: 4, w0 });
  for (const operand of [A, w0]) operand.assign(-1).dispose();
  const result = await factoring;
  expect(examine(planted, result).error).toBeLessThan(1e-3);
  result.dispose();
  expect(context.stats.bytesInUse).toBe(0);
});

const ones = () => Matrix.ones(2, 2);

test.each([
  ['ArgumentError', /A has -2/, () => [Matrix.from([[1, -2]]), { k: 1 }]],
  ['ArgumentError', /A has NaN/, () => [Matrix.from([[1, NaN]]), { k: 1 }]],
  ['ArgumentError', /A has Infinity/, () => [Matrix.from([[1, Infinity]]), { k: 1 }]],
  ['ArgumentError', /h0 has -1/, () => [ones(), { k: 1, h0: [[1, -1]] }]],
  ['ArgumentError', /both zero/, () => [ones(), { k: 1, w0: [[0], [0]], h0: [[0, 0]] }]],
  ['ArgumentError', /Matrix/, () => [Vector.ones(2), { k: 1 }]],
  ['ArgumentError', /k must/, () => [ones(), {}]],
  ['ArgumentError', /option/, () => [ones(), { k: 1, tol: 1 }]],
  ['ArgumentError', /options object/, () => [ones(), 2]],
  ['ShapeError', /2×1/, () => [ones(), { k: 1, w0: ones() }]],
  ['DTypeError', /real/, () => [ones().astype('complex128'), { k: 1 }]],
  ['DTypeError', /astype/, () => [ones().astype('int32'), { k: 1 }]],
])('%s %s', (name, message, operands) => {
  expect(() => nmfSync(...operands())).toThrow(failure(name, message));
});
