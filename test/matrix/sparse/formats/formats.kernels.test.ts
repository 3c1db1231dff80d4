import { denseBlocksOf } from '../../../../src/matrix/sparse/formats/dense-blocks';
import { runSync } from '../../../../src/task';
import { deviceDTypes, real, sized } from '../../../support/device';
import * as host from '../../../support/numbers';
import { banded, expectProduct, scattered, uploadMatrix } from '../../../support/sparse';

const withValues = (matrix, valueOf) => ({
  ...matrix,
  entries: matrix.entries.map(([i, j, value], k) => [i, j, valueOf(value, k)]),
});

describe.each(sized(deviceDTypes, ['complex64']))('%s', (dtype) => {
  const pool = host.randomValues(dtype, 9973, 1);

  test('diagonals that are constant, mirrored, unrelated and gapped', () => {
    const valueAt = (i, j) => {
      if (j === i + 1 || j === i - 1) return Math.min(i, j) % 10 === 9 ? undefined : pool[7];
      if (j === i + 40) return pool[i];
      return j === i - 40 ? host.conj(pool[j]) : pool[(3 * i + j) % pool.length];
    };
    const matrix = banded([1301, 1301], [-77, -40, -1, 0, 1, 40, 77], valueAt);
    const A = uploadMatrix(dtype, matrix);
    expect(A.format).toBe('dia');
    expectProduct(A, matrix);
  });

  test('a band of many unrelated diagonals, with gaps', () => {
    const offsets = [-4100, -90, -60, -41, -40, -3, -2, 0, 1, 2, 5, 40, 41, 300];
    const size = sized(4500, 90);
    const matrix = banded([size, size + 3], offsets, (i, j) =>
      (i + 3 * j) % 11 === 0 ? undefined : pool[(3 * i + j) % pool.length],
    );
    expectProduct(uploadMatrix(dtype, matrix).toFormat('dia'), matrix);
  });

  test('rows of every length, in slices and in compressed rows', () => {
    const lengthOf = (i, next) => ({ 3: 5000, 4: 1000, 300: 1100 })[i] ?? Math.floor(next() ** 3 * 40);
    const matrix = scattered(dtype, [301, 70_000], lengthOf, 2);
    const A = uploadMatrix(dtype, matrix);
    expect(A.format).toBe('csr');
    expectProduct(A, matrix);
    const even = sized(
      matrix,
      scattered(dtype, [70, 70_000], (i) => i % 7, 2),
    );
    expectProduct(uploadMatrix(dtype, even).toFormat('sell'), even);
  });
});

test.each([
  [real, 3],
  [real, 2],
  ['complex64', 3],
])('%s compressed rows in dense blocks of %i, and in blocks with one flaw', (dtype, size) => {
  const nodes = scattered(dtype, [sized(2003, 5), 900], (i) => i % 19, 4);
  const shape = nodes.shape.map((length) => size * length);
  const values = host.randomValues(dtype, 9973, 2);
  const entries = nodes.entries.flatMap(([i, j], k) =>
    Array.from({ length: size ** 2 }, (_, at) => [
      size * i + Math.floor(at / size),
      size * j + (at % size),
      values[(k + 7 * at) % 9973],
    ]),
  );
  const flawed = entries.with(-1, entries.at(-1).with(1, shape[1]));
  for (const [list, found] of [
    [entries, size],
    [flawed, undefined],
  ]) {
    const matrix = { shape: [shape[0], shape[1] + 1], entries: list };
    const A = uploadMatrix(dtype, matrix).toFormat('csr');
    expectProduct(A, matrix);
    const isSought = A.context.profile.style === 'cpu' && A.nnz > 2 ** 16;
    expect(runSync(denseBlocksOf(A.data.pattern))?.size).toBe(isSought ? found : undefined);
  }
});

test.each(['dcsr', 'coo', 'ell', 'hyb'])('rows of every length in %s', (format) => {
  const dtype = format === 'hyb' ? deviceDTypes.at(-1) : real;
  const lengthOf = (i, next) =>
    i === 3 && format !== 'ell' ? sized(9000, 1200) : Math.floor(next() ** 3 * 40);
  const matrix = scattered(dtype, [301, 70_000], lengthOf, 3);
  const A = uploadMatrix(dtype, matrix).toFormat(format);
  expect(A.format).toBe(format);
  expectProduct(A, matrix);
});

describe.each(['csr', 'sell', 'dia'])('in %s', (format) => {
  const band = banded([1700, 1710], [-9, -1, 0, 2, 11], (i, j) => [Math.sin(i + 7 * j), 0]);

  const kinds = [
    ['one value', () => [0.1, 0]],
    ['256 values', (_, k) => [(k % 256) / 7, 0]],
    ['257 values', (_, k) => [(k % 257) / 7, 0]],
    ['values that floats hold', ([re]) => [Math.fround(re), 0]],
    ['all but one that floats hold', ([re], k) => [k === 8000 ? re : Math.fround(re), 0]],
  ];
  const simulated = { csr: [kinds[1]], sell: [kinds[0]], dia: [kinds[3]] }[format];

  for (const [name, valueOf] of sized(kinds, simulated))
    test(`compression loses nothing of ${name}`, () => {
      const matrix = withValues(band, valueOf);
      expectProduct(uploadMatrix(real, matrix).toFormat(format), matrix);
    });
});
