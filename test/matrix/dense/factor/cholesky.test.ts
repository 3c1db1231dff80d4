import fc from 'fast-check';
import { cholesky, Matrix } from '../../../../src';
import {
  adjointOf,
  anyLayout,
  anySeed,
  at,
  expectProduct,
  expectProductInNorm,
} from '../../../support/matrices';
import { inTriangle, mapEntries, onDevice, onHost, randomMatrix } from '../../../support/matrices';
import { conj, failure, floatDTypes } from '../../../support/numbers';

/** Hermitian, with a diagonal that dominates. */
function definite(dtype, size, seed) {
  const R = randomMatrix(dtype, size, size, seed);
  return mapEntries(R, (value, i, j) => (i === j ? [2 * size, 0] : j < i ? value : conj(at(R, j, i))));
}

test.each(floatDTypes)('%s: the factor gives back the matrix, and solves', (dtype) => {
  const sizes = fc.constantFrom(0, 1, 2, 31, 32, 33, 97, 131);
  const triangles = fc.constantFrom(undefined, 'lower', 'upper');
  fc.assert(
    fc.property(sizes, triangles, anyLayout, anySeed, (size, triangle, layout, seed) => {
      const [A, B] = [definite(dtype, size, seed), randomMatrix(dtype, size, 3, seed + 1)];
      const stored = mapEntries(A, (value, i, j) => (inTriangle(triangle, i, j) ? value : [NaN, NaN]));
      using factored = cholesky(onDevice(dtype, stored, layout), { triangle });
      const L = onHost(factored.factors().l);
      expectProduct(dtype, L, adjointOf(L), A);
      expectProductInNorm(dtype, A, onHost(factored.solve(onDevice(dtype, B, layout))), B);
    }),
    { numRuns: 15 },
  );
});

test('a large matrix is solved', () => {
  const [A, b] = [definite('float64', 1100, 1), randomMatrix('float64', 1100, 1, 2)];
  expectProductInNorm(
    'float64',
    A,
    onHost(cholesky(onDevice('float64', A)).solve(onDevice('float64', b))),
    b,
  );
});

test('it gives the determinant', () => {
  const factored = cholesky(
    Matrix.from([
      [4, 2],
      [2, 10],
    ]),
  );
  expect(factored.determinant()).toBeCloseTo(36, 12);
  expect(factored.logDeterminant()).toEqual({ sign: 1, log: expect.closeTo(Math.log(36), 12) });
});

test.each([
  [
    [
      [-1, 0],
      [0, 1],
    ],
    0,
  ],
  [
    [
      [1, 2],
      [2, 1],
    ],
    1,
  ],
  [
    [
      [2, 2],
      [2, 2],
    ],
    1,
  ],
  [
    [
      [1, NaN],
      [NaN, 1],
    ],
    1,
  ],
])('%j is not positive definite at pivot %i', (rows, pivot) => {
  expect(() => cholesky(Matrix.from(rows))).toThrow(
    failure('SingularMatrixError', `definite: pivot ${pivot} `),
  );
});

test('a late pivot is named', () => {
  const A = Matrix.identity(100);
  A.diagonal().slice(70, 71).assign(-1);
  expect(() => cholesky(A)).toThrow(failure('SingularMatrixError', /pivot 70 /));
});

test('a matrix that is not Hermitian is refused, unless a triangle is named', () => {
  const A = Matrix.from([
    [4, 0],
    [1, 4],
  ]);
  expect(() => cholesky(A)).toThrow(failure('ArgumentError', /not Hermitian.*triangle/));
  expect(() => cholesky(Matrix.from([[{ re: 4, im: 1 }]]))).toThrow(
    failure('ArgumentError', /not Hermitian/),
  );
  expect(cholesky(A, { triangle: 'upper' }).determinant()).toBe(16);
});
