import fc from 'fast-check';
import {
  convolve,
  createContext,
  currentContext,
  fft,
  fft2,
  ifft,
  ifft2,
  irfft,
  irfft2,
  Matrix,
  rfft,
  rfft2,
  Vector,
} from '../../src';
import { convolution, dft, expectNear } from '../support/fourier';
import { conj, epsilon, failure, flat, randomValues } from '../support/numbers';

const dtype = 'complex128';
const vector = (values, dtype) => Vector.from(flat(dtype, values), { dtype });
const transpose = (rows) => rows[0].map((_, j) => rows.map((row) => row[j]));
const resized = (values, n) => Array.from({ length: n }, (_, i) => values[i] ?? [0, 0]);

function randomMatrix(m, n) {
  const rows = Array.from({ length: m }, (_, i) => randomValues(dtype, n, i + 1));
  return [Matrix.from(flat(dtype, rows.flat()), { dtype, shape: [m, n] }), rows];
}

test('any length agrees with the definition', () => {
  const agrees = (n) => {
    const values = randomValues(dtype, n, n);
    expectNear(fft(vector(values, dtype)), dft(values));
    expectNear(ifft(vector(values, dtype)), dft(values, 1, 1 / n));
  };
  fc.assert(fc.property(fc.integer({ min: 1, max: 300 }), agrees), {
    seed: 1,
    numRuns: 25,
    examples: [[1], [2], [4], [8], [49], [127], [512], [17 * 31]],
  });
});

test.each([
  ['complex64', 2 ** 16],
  ['complex64', 32_749],
  ['complex128', 100_003],
  ['complex128', 2 ** 10 * 11 * 13],
])('%s keeps its accuracy at length %i', (dtype, n) => {
  const angle = (k) => (2 * Math.PI * ((12_345 * k) % n)) / n;
  const wave = Array.from({ length: n }, (_, k) => [Math.cos(angle(k)), -Math.sin(angle(k))]);
  expectNear(fft(Vector.unit(n, 12_345, { dtype })), wave, 8);
  const x = Vector.random(n, { dtype, seed: 1 });
  expect(ifft(fft(x)).sub(x).norm()).toBeLessThan(10 * epsilon(dtype) * x.norm());
});

test('a line of three stages agrees with its halves', () => {
  const n = 3 * 2 ** 19;
  const x = Vector.random(n, { dtype, seed: 1 }).sub({ re: 0.5, im: 0.5 });
  const whole = fft(x);
  // The even terms are the transform of the sum of the halves.
  const even = fft(x.slice(0, n / 2).add(x.slice(n / 2)));
  expect(whole.slice(0, n, 2).sub(even).norm()).toBeLessThan(8 * epsilon(dtype) * even.norm());
  expect(ifft(whole).sub(x).norm()).toBeLessThan(8 * epsilon(dtype) * x.norm());
});

test('lines of any view agree with the definition, cut or padded', () => {
  const agrees = (lines, extent, n, axis, isReal, isTransposed) => {
    const type = isReal ? 'float64' : dtype;
    const values = Array.from({ length: lines }, (_, i) => randomValues(type, extent + 3, i + 1));
    const isStoredByLine = (axis === 1) !== isTransposed;
    const stored = isStoredByLine ? values : transpose(values);
    const whole = Matrix.from(flat(type, stored.flat()), {
      dtype: type,
      shape: [stored.length, stored[0].length],
    });
    const A = (isTransposed ? whole.T : whole).slice(...(axis === 1 ? [[], [1, -2]] : [[1, -2]]));
    const fitted = values.map((line) => resized(line.slice(1, -2), n));
    const expected = (map) => (axis === 1 ? fitted.map(map) : transpose(fitted.map(map))).flat();
    expectNear(
      ifft(A, { n, axis }),
      expected((line) => dft(line, 1, 1 / n)),
    );
    if (!isReal) return;
    const half = rfft(A, { n, axis });
    expectNear(
      irfft(half, { n, axis }),
      expected((line) => line),
    );
    expectNear(
      half,
      expected((line) => dft(line).slice(0, Math.floor(n / 2) + 1)),
    );
  };
  const upTo = (max) => fc.integer({ min: 1, max });
  const choices = [upTo(20), upTo(70), upTo(70), fc.constantFrom(0, 1), fc.boolean(), fc.boolean()];
  fc.assert(fc.property(...choices, agrees), { seed: 1, numRuns: 150 });
});

test('a NaN stays in its own line', () => {
  const A = Matrix.ones(9, 9, { dtype }).set(4, 4, NaN);
  for (const axis of [0, 1]) expect(fft(A, { axis }).abs().readSync().filter(Number.isNaN)).toHaveLength(9);
});

test('views, lengths and norms', () => {
  const values = randomValues(dtype, 32, 1);
  const x = vector(values, dtype);
  expectNear(fft(x.slice(3, 19)), dft(values.slice(3, 19)));
  expectNear(fft(x.slice(undefined, undefined, -1)), dft(values.toReversed()));
  expectNear(fft(x, { n: 11, norm: 'forward' }), dft(values.slice(0, 11), -1, 1 / 11));
  expectNear(ifft(x, { n: 64, norm: 'ortho' }), dft(resized(values, 64), 1, 1 / 8));
  expectNear(ifft(x, { norm: 'forward' }), dft(values, 1));
  expectNear(x, values, 0);
});

test.each([
  [11, 16],
  [12, 13],
  [131, 3],
  [1, 5],
])('a %i×%i matrix transforms along each axis and both', (m, n) => {
  const [A, rows] = randomMatrix(m, n);
  const byColumn = (lines) => transpose(transpose(lines).map((line) => dft(line)));
  const byRow = rows.map((row) => dft(row));
  expectNear(fft(A), byRow.flat());
  expectNear(fft(A, { axis: 0 }), byColumn(rows).flat());
  expectNear(
    fft(A.H),
    transpose(rows).flatMap((line) => dft(line.map(conj))),
  );
  expectNear(fft2(A), byColumn(byRow).flat());
  expectNear(ifft2(fft2(A)), rows.flat());
  const fitted = Array.from({ length: 4 }, (_, i) => dft(resized(rows[i] ?? [], 15)));
  expectNear(fft2(A, { shape: [4, 15] }), byColumn(fitted).flat());
});

test.each([1, 2, 3, 32, 13, 26, 131, 262])('real data of length %i', (n) => {
  const values = randomValues('float64', n, n);
  const x = vector(values, 'float64');
  expectNear(fft(x), dft(values));
  expectNear(rfft(x), dft(values).slice(0, Math.floor(n / 2) + 1));
  expectNear(irfft(rfft(x), n % 2 ? { n } : {}), values);
});

test('real rows transform from any offset, and to any length', () => {
  const values = randomValues('float64', 97, 1);
  const x = vector(values, 'float64');
  expectNear(rfft(x.slice(1, 33)), dft(values.slice(1, 33)).slice(0, 17));
  expectNear(rfft(x.slice(2, 34), { norm: 'forward' }), dft(values.slice(2, 34), -1, 1 / 32).slice(0, 17));
  const rows = [0, 1, 2].map((i) => values.slice(32 * i, 32 * i + 32));
  const A = Matrix.from(rows.map((row) => flat('float64', row)));
  expectNear(
    rfft(A),
    rows.flatMap((row) => dft(row).slice(0, 17)),
  );
  expectNear(irfft(rfft(A)), rows.flat());
  expectNear(irfft(Vector.from([32], { dtype: 'float64' }), { n: 32 }), Array(32).fill([1, 0]));
});

test.each([
  [6, 50],
  [17, 9],
  [1, 2],
])('a real %i×%i matrix transforms in two dimensions', (m, n) => {
  const rows = Array.from({ length: m }, (_, i) => randomValues('float64', n, i + 1));
  const A = Matrix.from(rows.map((row) => flat('float64', row)));
  const halves = rows.map((row) => dft(row).slice(0, Math.floor(n / 2) + 1));
  expectNear(rfft2(A), transpose(transpose(halves).map((line) => dft(line))).flat());
  expectNear(irfft2(rfft2(A), n % 2 ? { shape: [m, n] } : {}), rows.flat());
  expectNear(irfft2(fft2(A, { norm: 'ortho' }), { shape: [m, n], norm: 'ortho' }), rows.flat());
});

test('irfft works by column, and ignores the imaginary parts that symmetry forbids', () => {
  const A = Matrix.random(16, 3, { seed: 1 });
  expect(
    irfft(rfft(A, { axis: 0 }), { axis: 0 })
      .sub(A)
      .norm(),
  ).toBeLessThan(1e-14);
  expect([...irfft(Vector.from([3, 7, 1, 9], { dtype })).readSync()]).toEqual([2, 1]);
});

test.each([
  ['float64', 9, 4],
  ['float64', 70, 123],
  ['complex128', 128, 66],
  ['complex128', 200, 7],
  ['float64', 9000, 65],
  ['complex128', 70, 4500],
])('%s convolves %i with %i elements in every mode', (dtype, m, n) => {
  const [x, y] = [m, n].map((length) => randomValues(dtype, length, length));
  const full = convolution(x, y);
  const [short, long] = [Math.min(m, n), Math.max(m, n)];
  const reversed = vector(y.toReversed(), dtype).slice(undefined, undefined, -1);
  expectNear(convolve(vector(x, dtype), reversed), full);
  expectNear(
    convolve(flat(dtype, x), reversed, { mode: 'same' }),
    full.slice((short - 1) >> 1).slice(0, long),
  );
  expectNear(convolve(reversed, flat(dtype, x), { mode: 'valid' }), full.slice(short - 1, long));
});

test('short filters are exact', () => {
  expect([...convolve([1, 2, 3], [0, 1, 0.5]).readSync()]).toEqual([0, 1, 2.5, 4, 1.5]);
});

test('empty shapes work', () => {
  const empty = Vector.zeros(0);
  const results = [fft(empty), rfft(empty), irfft(empty), convolve(empty, [1]), fft2(Matrix.zeros(0, 3))];
  expect(results.map(({ shape }) => shape)).toEqual([[0], [0], [0], [0], [0, 3]]);
  expectNear(fft(empty, { n: 2 }), resized([], 2));
});

test('no memory stays behind', () => {
  const context = createContext();
  using x = Vector.ones(127, { context: context.id });
  const before = context.stats.bytesInUse;
  for (const result of [fft(x), rfft(x, { n: 256 }), convolve(x, x)]) result.dispose();
  expect(context.stats.bytesInUse).toBe(before);
});

test('tables are made once, and give way to arrays', () => {
  const memoryLimit = 2 ** 20;
  const context = createContext({ memoryLimit });
  const place = { dtype, context: context.id };
  function launchesFor(n) {
    using x = Vector.unit(n, 0, place);
    const before = context.stats.launches;
    using y = fft(x);
    const launches = context.stats.launches - before;
    expect(y.sum().re).toBeCloseTo(n, 8);
    return launches;
  }
  const first = launchesFor(1009);
  expect(launchesFor(1009)).toBeLessThan(first);
  for (let n = 1000; n < 1030; n++) launchesFor(n);
  expect(context.stats.bytesPooled).toBeLessThanOrEqual(memoryLimit);
  Vector.zeros(memoryLimit / 16, place).dispose();
  expect(context.stats.bytesInUse).toBe(0);
  expect(launchesFor(1009)).toBe(first);
});

test('new lengths need no new kernels', () => {
  const transformAll = (lengths) => lengths.forEach((n) => fft(Vector.ones(n, { dtype })).dispose());
  transformAll([8, 15, 11, 131, 251]);
  const before = currentContext().stats.programsBuilt;
  transformAll([4096, 1000, 1001, 6000, 997, 2053]);
  expect(currentContext().stats.programsBuilt).toBe(before);
});

test('a recorded transform replays on new data', () => {
  const values = randomValues(dtype, 311, 1);
  const [x, y] = [0, 1].map(() => Vector.zeros(311, { dtype }));
  using recording = x.context.record(() => y.assign(fft(x)));
  x.write(flat(dtype, values));
  expectNear(fft(x), dft(values));
  recording.replay();
  expectNear(y, dft(values));
});

test.each([
  ['ArgumentError', /Vector.from/, () => fft([1, 2])],
  ['ArgumentError', /Matrix/, () => fft2(Vector.ones(2))],
  ['ArgumentError', /option/, () => fft(Vector.ones(2), { length: 2 })],
  ['ArgumentError', /norm/, () => fft(Vector.ones(2), { norm: 'unit' })],
  ['ArgumentError', /mode/, () => convolve([1], [1], { mode: 'wrap' })],
  ['ArgumentError', /n: 1/, () => irfft(Vector.ones(1))],
  ['ShapeError', /axis/, () => fft(Vector.ones(2), { axis: 1 })],
  ['DTypeError', /astype/, () => fft(Vector.ones(2, { dtype: 'int32' }))],
  ['DTypeError', /real/, () => rfft(Vector.ones(2, { dtype }))],
  ['DTypeError', /astype/, () => convolve(Vector.ones(2), Vector.ones(2, { dtype }))],
  ['UnsupportedError', /at most/, () => fft(Vector.ones(2), { n: 2 ** 40 })],
])('%s %s', (name, message, call) => {
  expect(call).toThrow(failure(name, message));
});
