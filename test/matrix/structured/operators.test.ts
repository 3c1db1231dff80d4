import { circulant, createContext, hankel, solve, toeplitz, vandermonde, Vector } from '../../../src';
import { expectNear } from '../../support/fourier';
import { conj, failure, flat, plus, randomValues, times } from '../../support/numbers';

const indices = (n) => Array.from({ length: n }, (_, i) => i);
const power = (z, k) => indices(k).reduce((product) => times(product, z), [1, 0]);
const product = (m, entry, x) =>
  indices(m).map((i) => x.reduce((sum, value, j) => plus(sum, times(entry(i, j), value)), [0, 0]));

function expectEntries(A, [m, n], entry) {
  const { dtype } = A;
  const [x, z] = [n, m].map((length) => randomValues(dtype, length, 7));
  expect(A.shape).toEqual([m, n]);
  expectNear(A.matvec(flat(dtype, x)), product(m, entry, x));
  // The output is a view that overlaps the input.
  const shared = Vector.zeros(m + n, { dtype });
  A.applyAdjoint(shared.slice(0, m).write(flat(dtype, z)), shared.slice(1, n + 1));
  expectNear(
    shared.slice(1, n + 1),
    product(n, (i, j) => conj(entry(j, i)), z),
  );
}

describe.each([
  ['float64', 16, 16],
  ['float64', 37, 100],
  ['float64', 1, 1],
  ['complex128', 30, 30],
  ['complex128', 31, 2],
  ['complex128', 1, 16],
])('%s, %i×%i', (dtype, m, n) => {
  const [c, r] = [randomValues(dtype, m, 1), randomValues(dtype, n, 2)];
  const [column, row] = [Vector.from(flat(dtype, c), { dtype }), flat(dtype, r)];

  test('circulant', () => expectEntries(circulant(column), [m, m], (i, j) => c[(i - j + m) % m]));

  test('toeplitz', () => {
    expectEntries(toeplitz(column, row), [m, n], (i, j) => (i >= j ? c[i - j] : r[j - i]));
    expectEntries(toeplitz(column), [m, m], (i, j) => (i >= j ? c[i - j] : conj(c[j - i])));
    expect([toeplitz(column).hermitian, toeplitz(column, row).hermitian]).toEqual([
      dtype === 'float64',
      false,
    ]);
  });

  test('hankel', () => {
    expectEntries(hankel(column, row), [m, n], (i, j) => c[i + j] ?? r[i + j - m + 1]);
    expectEntries(hankel(column), [m, m], (i, j) => c[i + j] ?? [0, 0]);
  });

  test('vandermonde', () =>
    expectEntries(vandermonde(column, { columns: n }), [m, n], (i, j) => power(c[i], j)));
});

test('long products agree with their definitions', () => {
  const n = 20_001;
  const [c, r, x] = [1, 2, 3].map((seed) => Vector.random(n, { seed }));
  const rowOf = (i) => [...c.slice(i, undefined, -1).readSync(), ...r.slice(1, n - i).readSync()];
  const y = toeplitz(c, r).matvec(x);
  for (const i of [0, 12_345, n - 1]) expect(y.getSync(i) / x.dot(rowOf(i))).toBeCloseTo(1, 12);

  const V = vandermonde(c, { columns: 40 });
  const moments = Vector.zeros(40);
  V.applyAdjoint(x, moments);
  expect(moments.getSync(39) / x.dot(c.pow(39))).toBeCloseTo(1, 12);
  expect(x.dot(V.matvec(r.slice(0, 40))) / moments.dot(r.slice(0, 40))).toBeCloseTo(1, 12);
});

test('a solve outlasts the operator, and the operator its input', async () => {
  const column = Vector.from(indices(128).map((k) => 0.5 ** k));
  const A = toeplitz(column);
  column.assign(0).dispose();
  const b = A.matvec(Vector.ones(128));
  const solving = solve(A, b, { rtol: 1e-12 });
  A.dispose();
  const { x, method } = await solving;
  expect(method).toBe('cg');
  expect(x.sub(1).norm()).toBeLessThan(1e-9);
  expect(() => A.matvec(b)).toThrow(failure('DisposedError'));
});

test('least squares fits a polynomial', async () => {
  const nodes = indices(21).map((i) => i / 10 - 1);
  const { x } = await solve(
    vandermonde(nodes, { columns: 3 }),
    nodes.map((t) => 1 - 2 * t + 3 * t * t),
  );
  expect(x.sub([1, -2, 3]).norm()).toBeLessThan(1e-6);
});

test('empty shapes work', () => {
  expect([...toeplitz([1, 2], []).matvec([]).readSync()]).toEqual([0, 0]);
  for (const make of [circulant, toeplitz, hankel, vandermonde]) {
    for (const dtype of ['float64', 'complex128'])
      expect(make(Vector.zeros(0, { dtype })).matvec([]).length).toBe(0);
  }
});

test('disposing gives all memory back', () => {
  const context = createContext();
  const { id } = context;
  for (const A of [circulant([1], { context: id }), hankel([1], [1], { context: id })]) A.dispose();
  expect(context.stats.bytesInUse).toBe(0);
});

test.each([
  ['ShapeError', /length 2/, () => circulant([1, 2]).matvec([1])],
  ['DTypeError', /astype/, () => toeplitz(Int32Array.of(1))],
  ['DTypeError', /astype/, () => circulant(Vector.ones(1), { dtype: 'float32' })],
  ['ArgumentError', /Vector/, () => toeplitz([1], { dtype: 'float32' })],
  ['ArgumentError', /option/, () => vandermonde([1], { degree: 2 })],
])('%s %s', (name, message, call) => {
  expect(call).toThrow(failure(name, message));
});
