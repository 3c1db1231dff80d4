import fc from 'fast-check';
import { blas, Matrix, solveTriangular, Vector } from '../../../src';
import { anyLayout, anySeed, expectProduct, inTriangle, mapEntries } from '../../support/matrices';
import { onDevice, onHost, randomMatrix, transposeOf } from '../../support/matrices';
import { failure, floatDTypes } from '../../support/numbers';

/** A well-conditioned triangle, and the matrix that holds it, with NaN wherever a solve must not read. */
function triangular(dtype, size, { triangle, unitDiagonal }, seed) {
  const T = mapEntries(randomMatrix(dtype, size, size, seed), ([re, im], i, j) => {
    if (i === j) return unitDiagonal ? [1, 0] : [re < 0 ? -2 : 2, im];
    return inTriangle(triangle, i, j) ? [re / 16, im / 16] : [0, 0];
  });
  const isRead = (i, j) => inTriangle(triangle, i, j) && !(unitDiagonal && i === j);
  return [T, mapEntries(T, (value, i, j) => (isRead(i, j) ? value : [NaN, NaN]))];
}

const sizes = fc.constantFrom(0, 1, 2, 31, 32, 33, 65, 131);
const forms = fc.record({ triangle: fc.constantFrom('lower', 'upper'), unitDiagonal: fc.boolean() });

describe.each(floatDTypes)('%s', (dtype) => {
  function checkTrsm(size, count, form, side, [first, second], seed) {
    const [T, stored] = triangular(dtype, size, form, seed);
    const B = randomMatrix(dtype, size, count, seed + 1);
    const x = onDevice(dtype, side === 'left' ? B : transposeOf(B), second);
    blas.trsm(onDevice(dtype, stored, first), x, { ...form, side });
    if (side === 'left') expectProduct(dtype, T, onHost(x), B);
    else expectProduct(dtype, onHost(x), T, transposeOf(B));
  }
  const rest = [forms, fc.constantFrom('left', 'right'), fc.tuple(anyLayout, anyLayout), anySeed];

  test('trsm solves on either side, for any views', () => {
    fc.assert(fc.property(sizes, fc.constantFrom(0, 1, 3, 33), ...rest, checkTrsm));
    fc.assert(fc.property(fc.constant(45), fc.constant(601), ...rest, checkTrsm), { numRuns: 4 });
  });

  test('trsv solves for a strided vector', () => {
    fc.assert(
      fc.property(fc.constantFrom(1, 33, 290), forms, anyLayout, anySeed, (size, form, layout, seed) => {
        const [T, stored] = triangular(dtype, size, form, seed);
        const B = randomMatrix(dtype, size, 1, seed + 1);
        const x = onDevice(dtype, B, 'scattered').column(0);
        blas.trsv(onDevice(dtype, stored, layout), x, form);
        expectProduct(dtype, T, onHost(x), B);
      }),
      { numRuns: 10 },
    );
  });
});

const lower = () =>
  Matrix.from([
    [2, 9],
    [1, 4],
  ]);

test('solveTriangular takes host data, and leaves its right-hand side alone', () => {
  const b = Vector.from([2, 9]);
  expect(Array.from(solveTriangular(lower(), b, { triangle: 'lower' }).readSync())).toEqual([1, 2]);
  expect(Array.from(b.readSync())).toEqual([2, 9]);
  expect(solveTriangular(lower(), [[2], [9]], { triangle: 'lower' }).shape).toEqual([2, 1]);
});

test('the right-hand side may be the triangle itself', () => {
  const A = lower();
  blas.trsm(A, A, { triangle: 'lower' });
  expect(Array.from(A.readSync())).toEqual([1, 4.5, 0, -0.125]);
});

test('bad input is refused by name', () => {
  const form = { triangle: 'upper' };
  expect(() => solveTriangular(lower().sub(4), [1, 1], form)).toThrow(
    failure('SingularMatrixError', /pivot 1/),
  );
  expect(() => solveTriangular(lower(), [1, 1, 1], form)).toThrow(failure('ShapeError', /2 rows/));
  expect(() => solveTriangular(Matrix.ones(2, 3), [1, 1], form)).toThrow(failure('ShapeError', /square/));
  expect(() => solveTriangular(lower().astype('int32'), [1, 1], form)).toThrow(
    failure('DTypeError', /floating/),
  );
  expect(() => solveTriangular(lower(), [1, 1], {})).toThrow(failure('ArgumentError', /lower, upper/));
  expect(() => solveTriangular(lower(), [1, 1])).toThrow(failure('ArgumentError', /triangle/));
});
