import fc from 'fast-check';
import { currentContext, det, inv, lu, Matrix, slogdet, Vector } from '../../../../src';
import { factoringLU } from '../../../../src/matrix/dense/factor/lu';
import {
  adjointOf,
  anyLayout,
  anySeed,
  at,
  expectProduct,
  expectProductInNorm,
} from '../../../support/matrices';
import { identityOf, onDevice, onHost, randomMatrix, tabulate } from '../../../support/matrices';
import { abs, expectClose, failure, floatDTypes, isComplex, pairs } from '../../../support/numbers';

const sizes = fc.constantFrom(0, 1, 2, 7, 16, 17, 33, 64, 65, 131);

describe.each(floatDTypes)('%s', (dtype) => {
  test('the factors multiply to the permuted matrix, with bounded multipliers', () => {
    fc.assert(
      fc.property(sizes, anyLayout, anySeed, (size, layout, seed) => {
        const A = randomMatrix(dtype, size, size, seed);
        const { l, u, permutation } = lu(onDevice(dtype, A, layout)).factors();
        const [L, order] = [onHost(l), permutation.readSync()];
        expectProduct(
          dtype,
          L,
          onHost(u),
          tabulate(size, size, (i, j) => at(A, order[i], j)),
        );
        expect(L.values.every((value) => abs(value) <= (isComplex(dtype) ? Math.SQRT2 : 1))).toBe(true);
      }),
      { numRuns: 12 },
    );
  });

  test('solve, apply and applyAdjoint invert the matrix', () => {
    fc.assert(
      fc.property(sizes, anyLayout, anySeed, (size, layout, seed) => {
        const [A, B, b] = [size, 9, 1].map((columns) => randomMatrix(dtype, size, columns, seed + columns));
        using factored = lu(onDevice(dtype, A));
        expectProductInNorm(dtype, A, onHost(factored.solve(onDevice(dtype, B, layout))), B);
        const [x, y] = [layout, 'row'].map((how) => onDevice(dtype, b, how).column(0));
        factored.applyAdjoint(x, y);
        expectProductInNorm(dtype, adjointOf(A), onHost(y), b);
        factored.apply(x, x);
        expectProductInNorm(dtype, A, onHost(x), b);
      }),
      { numRuns: 12 },
    );
  });

  test('inv gives the inverse', () => {
    const A = randomMatrix(dtype, 45, 45, 1);
    expectProductInNorm(dtype, A, onHost(inv(onDevice(dtype, A))), identityOf(45));
  });
});

test('a matrix of several bands is solved', () => {
  const [A, b] = [randomMatrix('float64', 1100, 1100, 1), randomMatrix('float64', 1100, 1, 2)];
  const x = lu(onDevice('float64', A)).solve(onDevice('float64', b).column(0));
  expectProductInNorm('float64', A, onHost(x), b);
});

test('pivoting and scaling do not disturb a solution', () => {
  const solution = (rows, b) => pairs('float64', lu(Matrix.from(rows)).solve(b).readSync());
  const ones = pairs('float64', [1, 1]);
  expectClose(
    solution(
      [
        [1e-20, 1],
        [1, 1],
      ],
      [1, 2],
    ),
    ones,
    1e-15,
  );
  expectClose(
    solution(
      [
        [0, 2],
        [3, 0],
      ],
      [2, 3],
    ),
    ones,
    0,
  );
  expectClose(
    solution(
      [
        [1e150, 1],
        [1e-150, 1e-150],
      ],
      [1e150, 2e-150],
    ),
    ones,
    1e-15,
  );
});

test.each([
  [
    [
      [1, 0],
      [0, 0],
    ],
    /singular: pivot 1/,
  ],
  [
    [
      [0, 1],
      [0, 2],
    ],
    /singular: pivot 0/,
  ],
  [
    [
      [1, 2, 3],
      [4, 5, 6],
      [7, 8, 9],
    ],
    /singular: pivot 2/,
  ],
  [
    [
      [1, NaN],
      [0, 1],
    ],
    /Pivot 1 is not finite/,
  ],
  [
    [
      [Infinity, 0],
      [0, 1],
    ],
    /Pivot 0 is not finite/,
  ],
])('%j gets an error that names the pivot', (rows, message) => {
  const A = Matrix.from(rows);
  const before = currentContext().stats.bytesInUse;
  expect(() => lu(A)).toThrow(failure('SingularMatrixError', message));
  expect(currentContext().stats.bytesInUse).toBeLessThanOrEqual(before);
});

test('a repeated row is noticed in a large matrix', () => {
  const A = Matrix.random(300, 300, { seed: 1 });
  A.row(250).assign(A.row(3));
  expect(() => lu(A)).toThrow(failure('SingularMatrixError', /pivot 299/));
});

test('determinants have their sign, and leave the range only at the end', () => {
  const diagonal = (values) => {
    const A = Matrix.zeros(values.length, values.length);
    A.diagonal().assign(values);
    return A;
  };
  expect(
    det(
      Matrix.from([
        [1, 2],
        [4, 3],
      ]),
    ),
  ).toBe(-5);
  expect(
    det(
      Matrix.from([
        [1, 2],
        [2, 4],
      ]),
    ),
  ).toBe(0);
  expect(det(Matrix.zeros(0, 0))).toBe(1);
  expect(
    det(
      Matrix.from([
        [0, { re: 0, im: 2 }],
        [{ re: 1, im: 1 }, 0],
      ]),
    ),
  ).toEqual({ re: 2, im: -2 });
  expect(det(diagonal([1e300, 1e300, 1e-300, 3e-300]))).toBeCloseTo(3, 12);
  expect(det(diagonal([1e300, -1e300]))).toBe(-Infinity);
  expect(slogdet(diagonal([1e300, -1e300]))).toEqual({ sign: -1, log: expect.closeTo(600 * Math.LN10, 9) });
  expect(slogdet(diagonal([1, 0]))).toEqual({ sign: 0, log: -Infinity });
});

test('the task sees the matrix as it was at the call', async () => {
  const A = Matrix.from([
    [2, 0],
    [0, 4],
  ]);
  const pending = currentContext().runAsync(factoringLU(A));
  A.assign(0).dispose();
  expect(Array.from(await (await pending).solve([2, 8]).read())).toEqual([1, 2]);
});

test('apply can be recorded and replayed', () => {
  const factored = lu(Matrix.identity(300).mul(2));
  const x = Vector.full(300, 8);
  currentContext()
    .record(() => factored.apply(x, x))
    .replay(3);
  expect(new Set(x.readSync())).toEqual(new Set([1]));
});

test('bad input is refused by name', () => {
  const factored = lu(Matrix.identity(2));
  expect(() => lu(Matrix.ones(2, 3))).toThrow(failure('ShapeError', /square.*qr/));
  expect(() => lu([[1]])).toThrow(failure('ArgumentError', /Matrix.from/));
  expect(() => lu(Matrix.identity(2, { dtype: 'int32' }))).toThrow(failure('DTypeError', /floating/));
  expect(() => factored.solve([1, 2, 3])).toThrow(failure('ShapeError', /2 rows/));
  expect(() => factored.solve(Vector.ones(2, { dtype: 'float32' }))).toThrow(failure('DTypeError', /astype/));
  factored.dispose();
  expect(() => factored.solve([1, 2])).toThrow(failure('DisposedError'));
});
