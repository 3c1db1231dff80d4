import fc from 'fast-check';
import { Matrix, qr } from '../../../../src';
import { adjointOf, anyLayout, anySeed, expectProductInNorm, identityOf } from '../../../support/matrices';
import { mapEntries, onDevice, onHost, productOf, randomMatrix } from '../../../support/matrices';
import { expectClose, failure, floatDTypes, pairs } from '../../../support/numbers';

const sizes = fc.constantFrom(0, 1, 2, 7, 16, 17, 33, 67);

/** A least-squares solution satisfies the normal equations. */
function expectLeastSquares(dtype, A, X, B) {
  const [Ah, AX] = [adjointOf(A), productOf(A, X)];
  expectProductInNorm(dtype, Ah, AX, productOf(Ah, B));
}

describe.each(floatDTypes)('%s', (dtype) => {
  test('Q is orthonormal, R is triangular, and their product is the matrix', () => {
    fc.assert(
      fc.property(sizes, sizes, anyLayout, anySeed, (rows, columns, layout, seed) => {
        const A = randomMatrix(dtype, rows, columns, seed);
        const { q, r } = qr(onDevice(dtype, A, layout)).factors();
        const [Q, R] = [onHost(q), onHost(r)];
        expectProductInNorm(dtype, Q, R, A);
        expectProductInNorm(dtype, adjointOf(Q), Q, identityOf(Math.min(rows, columns)));
        expect(mapEntries(R, (value, i, j) => (i > j ? [0, 0] : value))).toEqual(R);
      }),
    );
  });

  test('a tall matrix gets least squares, and a wide one the shortest solution', () => {
    fc.assert(
      fc.property(sizes, anyLayout, anySeed, (size, layout, seed) => {
        const [A, B] = [size, 3].map((columns) => randomMatrix(dtype, 2 * size + 5, columns, seed + columns));
        const a = onDevice(dtype, A);
        expectLeastSquares(dtype, A, onHost(qr(a).solve(onDevice(dtype, B, layout))), B);

        // The shortest solution is the one in the row space.
        const shortest = productOf(A, randomMatrix(dtype, size, 1, seed));
        const b = onDevice(dtype, productOf(adjointOf(A), shortest), layout).column(0);
        expectClose(onHost(qr(a.H).solve(b)).values, shortest.values, /32|x64/.test(dtype) ? 1e-4 : 1e-12);
      }),
      { numRuns: 8 },
    );
  });
});

test.each([
  [700, 530],
  [40000, 5],
])('a %i×%i matrix gets least squares', (rows, columns) => {
  const [A, b] = [randomMatrix('float64', rows, columns, 1), randomMatrix('float64', rows, 1, 2)];
  expectLeastSquares('float64', A, onHost(qr(onDevice('float64', A)).solve(onDevice('float64', b))), b);
});

test('the inverse of a tall or a wide matrix is its pseudo-inverse', () => {
  const A = Matrix.from([
    [1, 0],
    [0, 1],
    [0, 1],
  ]);
  expectClose(onHost(qr(A).inverse()).values, pairs('float64', [1, 0, 0, 0, 0.5, 0.5]), 1e-15);
  expectClose(onHost(qr(A.T).inverse()).values, pairs('float64', [1, 0, 0, 0.5, 0, 0.5]), 1e-15);
});

test('columns near either end of the range neither overflow nor underflow', () => {
  const A = Matrix.from(
    [
      [3e25, 0],
      [4e25, 0],
      [0, 3e-25],
      [0, 4e-25],
    ],
    { dtype: 'float32' },
  );
  const [first, , , second] = qr(A).factors().r.readSync();
  expect([Math.abs(first) / 5e25, Math.abs(second) / 5e-25]).toEqual([
    expect.closeTo(1, 5),
    expect.closeTo(1, 5),
  ]);
});

test('a matrix without full rank has factors, but its solve names the pivot', () => {
  const A = Matrix.from([
    [1, 0.1, 0],
    [2, 0.2, 0],
    [3, 0.3, 0],
    [4, 0.4, 0],
  ]);
  const { q, r } = qr(A).factors();
  expectProductInNorm('float64', onHost(q), onHost(r), onHost(A));
  expectProductInNorm('float64', onHost(q.T), onHost(q), identityOf(3));
  expect(() => qr(A).solve([1, 2, 3, 4])).toThrow(failure('SingularMatrixError', /rank: pivot 1 /));
  expect(() => qr(A.T).solve([1, 2, 3])).toThrow(failure('SingularMatrixError', /rank: pivot 1 /));
  expect(() => qr(Matrix.from([[1], [NaN]])).solve([1, 1])).toThrow(
    failure('SingularMatrixError', /not finite/),
  );
});
