import fc from 'fast-check';
import { eig, eigSync, Matrix } from '../../../../src';
import { real } from '../../../support/device';
import { at, mapEntries, onDevice, onHost, productOf, tabulate } from '../../../support/matrices';
import {
  abs,
  epsilon,
  expectClose,
  failure,
  isSingle,
  minus,
  norm,
  plus,
  times,
} from '../../../support/numbers';
import { families, scaled } from './support';

/** Checks the residuals, the lengths and the trace, and gives the values. */
function check(dtype, A, scale = 1) {
  using matrix = onDevice(
    dtype,
    scaled(A, () => scale),
  );
  using result = eigSync(matrix);
  const [V, { values }] = [onHost(result.vectors), scaled(onHost(result.values), () => 1 / scale)];
  const bound = 4 * (A.rows + 2) * epsilon(dtype);
  expectClose(
    productOf(A, V).values,
    mapEntries(V, (entry, _, j) => times(entry, values[j])).values,
    bound * norm(A.values),
  );
  const lengths = values.map((_, j) => [norm(values.map((_, i) => at(V, i, j))), 0]);
  expectClose(
    lengths,
    values.map(() => [1, 0]),
    bound,
  );
  const excess = values.reduce((total, value, k) => plus(total, minus(value, at(A, k, k))), [0, 0]);
  expect(abs(excess)).toBeLessThanOrEqual(bound * norm(A.values));
  return values;
}

describe.each([real, 'complex64'])('%s', (dtype) => {
  test.each(Object.keys(families))('decomposes %s matrices', (name) => {
    check(dtype, families[name](dtype, 41, 41));
  });

  test('is safe at extreme scales', () => {
    for (const exponent of isSingle(dtype) ? [120, -100] : [1000, -950])
      check(dtype, families.random(dtype, 9, 9), 2 ** exponent);
  });

  test('finds the roots of unity in a cyclic shift', () => {
    const n = 12;
    const values = check(
      dtype,
      tabulate(n, n, (i, j) => [Number(i === (j + 1) % n), 0]),
    );
    const turns = values.map(([re, im]) => (Math.round((Math.atan2(im, re) * n) / (2 * Math.PI)) + n) % n);
    expect(new Set(turns).size).toBe(n);
  });

  test('converges on small matrices of few values, which are often defective', () => {
    const entries = fc.array(fc.constantFrom(0, 0, 0, 0, 1, 1, -1, 2 ** -30), {
      minLength: 49,
      maxLength: 49,
    });
    const property = fc.property(fc.integer({ min: 0, max: 7 }), entries, (n, pool) => {
      check(
        dtype,
        tabulate(n, n, (i, j) => [pool[i * n + j], 0]),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });
});

test('gives a real matrix real values and exact conjugates, with or without vectors', async () => {
  const A = Matrix.from(
    [
      [1, -2, 5],
      [2, 1, 7],
      [0, 0, 3],
    ],
    { dtype: real },
  );
  for (const vectors of [true, false]) {
    const result = await eig(A, { vectors });
    const { values } = onHost(result.values);
    expectClose(
      values,
      [
        [1, 2],
        [1, -2],
        [3, 0],
      ],
      16 * epsilon(real),
    );
    expect([values[1], values[2][1]]).toEqual([[values[0][0], -values[0][1]], 0]);
    expect(result.vectors?.shape).toEqual(vectors ? [3, 3] : undefined);
  }
});

test('finds the same values without vectors', () => {
  const A = onDevice(real, families.random(real, 30, 30));
  expect(eigSync(A, { vectors: false }).values.readSync()).toEqual(eigSync(A).values.readSync());
});

test('refuses bad input', async () => {
  await expect(eig(Matrix.ones(2, 3, { dtype: real }))).rejects.toEqual(failure('ShapeError', /square/));
  await expect(eig(Matrix.full(2, 2, NaN, { dtype: real }))).rejects.toEqual(
    failure('ArgumentError', /not finite/),
  );
});
