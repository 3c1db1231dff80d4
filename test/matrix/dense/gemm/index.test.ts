import fc from 'fast-check';
import { blas, createContext, currentContext, Matrix, releaseContext, Scalar, Vector } from '../../../../src';
import { multiplyOnGpu, multiplyPacked } from '../../../../src/matrix/dense/gemm/gpu';
import { inSlices } from '../../../../src/matrix/dense/gemm/launch';
import { candidates } from '../../../../src/matrix/dense/gemm/tilings';
import {
  adjointOf,
  anyLayout,
  anySeed,
  at,
  inTriangle,
  magnitudes,
  mapEntries,
} from '../../../support/matrices';
import { onDevice, onHost, productOf, randomMatrix, tabulate, transposeOf } from '../../../support/matrices';
import {
  abs,
  epsilon,
  expectClose,
  failure,
  floatDTypes,
  isComplex,
  pair,
  plus,
  times,
} from '../../../support/numbers';

const side = fc.constantFrom(0, 1, 2, 5, 8, 16, 17, 31, 32, 33, 65, 97);
const factorFor = (dtype) => fc.constantFrom(0, 1, -2, isComplex(dtype) ? { re: 0.5, im: -1.5 } : 0.5);

/** Checks a result against alpha·A·B + beta·C, and that the rest of C outside a triangle is as it was. */
function expectUpdate(result, alpha, A, B, beta, C, triangle?) {
  const [product, sizes] = [productOf(A, B), productOf(magnitudes(A), magnitudes(B))];
  const expected = mapEntries(C, (old, i, j) =>
    inTriangle(triangle, i, j) ? plus(times(pair(alpha), at(product, i, j)), times(pair(beta), old)) : old,
  );
  const size = (k) => abs(pair(alpha)) * sizes.values[k][0] + abs(pair(beta)) * abs(C.values[k]);
  expectClose(
    onHost(result).values,
    expected.values,
    (_, k) => 2 * (A.columns + 3) * epsilon(result.dtype) * size(k),
  );
}

function operands(dtype, [m, n, k], seed) {
  return [
    randomMatrix(dtype, m, k, seed),
    randomMatrix(dtype, k, n, seed + 1),
    randomMatrix(dtype, m, n, seed + 2),
  ];
}

describe.each(floatDTypes)('%s', (dtype) => {
  const factors = fc.tuple(factorFor(dtype), factorFor(dtype));
  const layouts = fc.tuple(anyLayout, anyLayout, anyLayout);

  function checkGemm(sizes, [alpha, beta], layout, seed) {
    const [A, B, C] = operands(dtype, sizes, seed);
    const [a, b, c] = [A, B, C].map((matrix, index) => onDevice(dtype, matrix, layout[index]));
    blas.gemm(alpha, a, b, beta, beta === 0 ? c.assign(NaN) : c);
    expectUpdate(c, alpha, A, B, beta, C);
  }

  test('gemm agrees with the host for any shapes and views, and with beta = 0 never reads C', () => {
    fc.assert(fc.property(fc.tuple(side, side, side), factors, layouts, anySeed, checkGemm), { numRuns: 60 });
  });

  test.each([
    [700, 3, 40],
    [3, 700, 40],
    [5, 7, 9001],
    [67, 530, 35],
    [40, 41, 1100],
  ])('gemm of a long shape, %i×%i by depth %i', (...sizes) => {
    fc.assert(fc.property(fc.constant(sizes), factors, layouts, anySeed, checkGemm), { numRuns: 3 });
  });

  test('syrk and herk touch only the triangle asked for', () => {
    const triangles = fc.constantFrom('lower', 'upper', undefined);
    fc.assert(
      fc.property(
        side,
        side,
        triangles,
        fc.boolean(),
        layouts,
        anySeed,
        (n, k, triangle, isHerk, layout, seed) => {
          const [A, , C] = operands(dtype, [n, n, k], seed);
          const c = onDevice(dtype, C, layout[0]);
          (isHerk ? blas.herk : blas.syrk)(-2, onDevice(dtype, A, layout[1]), 0.5, c, { triangle });
          const old = mapEntries(C, ([re, im], i, j) => [re, isHerk && i === j ? 0 : im]);
          expectUpdate(c, -2, A, isHerk ? adjointOf(A) : transposeOf(A), 0.5, old, triangle);
          if (isHerk) expect(c.diagonal().imag().norm(1)).toBe(0);
        },
      ),
    );
  });

  test('gemmBatched multiplies stacked matrices, and shares a single one', () => {
    const small = fc.constantFrom(1, 3, 4, 17, 33);
    const shared = fc.constantFrom('a', 'b', 'neither');
    fc.assert(
      fc.property(small, small, small, shared, layouts, anySeed, (m, n, k, single, layout, seed) => {
        const count = 5;
        const A = randomMatrix(dtype, single === 'a' ? m : count * m, k, seed);
        const B = randomMatrix(dtype, single === 'b' ? k : count * k, n, seed + 1);
        const C = randomMatrix(dtype, count * m, n, seed + 2);
        const [a, b, c] = [A, B, C].map((matrix, index) => onDevice(dtype, matrix, layout[index]));
        blas.gemmBatched(2, a, b, -1, c, { count });
        for (let item = 0; item < count; item++) {
          const part = (X, rows) => tabulate(rows, X.columns, (i, j) => at(X, (item * rows + i) % X.rows, j));
          expectUpdate(c.slice([item * m, (item + 1) * m]), 2, part(A, m), part(B, k), -1, part(C, m));
        }
      }),
      { numRuns: 12 },
    );
  });

  // Products large enough to be packed by themselves would take the oracle too long.
  test.each(['large', 'medium'])("the GPU's packed product is right with its %s tiling", (size) => {
    const { device, profile } = currentContext();
    const [tiling] = candidates({ device, profile: { ...profile, style: 'gpu' } }, dtype, size);
    for (const [sizes, triangle] of [[[131, 67, 37]], [[70, 70, 530], 'lower']]) {
      const [A, B, C] = operands(dtype, sizes, 5);
      const [a, b, c] = [
        onDevice(dtype, A, 'scattered'),
        onDevice(dtype, B, 'adjoint'),
        onDevice(dtype, C, 'inner'),
      ];
      multiplyPacked(currentContext(), { alpha: 2, a, b, beta: -1, c, triangle }, tiling);
      expectUpdate(c, 2, A, B, -1, C, triangle);
    }
  });
});

test.each(['int8', 'uint16', 'int32', 'int64'])('%s products wrap around', (dtype) => {
  const [m, n, k] = [19, 35, 23];
  const [A, B] = [Matrix.random(m, k, { dtype, seed: 1 }), Matrix.random(n, k, { dtype, seed: 2 }).T];
  const C = Matrix.random(m, n, { dtype, seed: 3 });
  const [a, b, c] = [A, B, C].map((matrix) => Array.from(matrix.readSync(), BigInt));
  const alpha = dtype.startsWith('u') ? 3n : -3n;
  const wrap = (value) =>
    BigInt[dtype.startsWith('u') ? 'asUintN' : 'asIntN'](Number(dtype.match(/\d+/)), value);
  const expected = c.map((old, index) => {
    const [i, j] = [Math.floor(index / n), index % n];
    return wrap(a.slice(i * k, i * k + k).reduce((sum, x, p) => sum + alpha * x * b[p * n + j], 2n * old));
  });
  blas.gemm(alpha, A, B, 2, C);
  expect(Array.from(C.readSync(), BigInt)).toEqual(expected);
});

test('the result may be an operand, or overlap one', () => {
  const A = randomMatrix('float64', 40, 40, 1);
  const same = onDevice('float64', A);
  blas.gemm(1, same, same.T, 1, same);
  expectUpdate(same, 1, A, transposeOf(A), 1, A);

  const whole = onDevice('float64', A);
  const [a, c] = [whole.slice([0, 30], [0, 30]), whole.slice([5, 35], [7, 37])];
  const [before, old] = [onHost(a), onHost(c)];
  blas.gemm(1, a, a, 2, c);
  expectUpdate(c, 1, before, before, 2, old);
});

test('device scalars serve as factors, and a zero hides NaNs', () => {
  const dtype = 'complex128';
  const [A, B, C] = operands(dtype, [20, 21, 22], 1);
  const [a, b, c] = [A, B, C].map((matrix) => onDevice(dtype, matrix));
  const alpha = { re: 2, im: -1 };
  blas.gemm(Scalar.from(alpha), a, b, Scalar.from(0), c.assign(NaN));
  expectUpdate(c, alpha, A, B, 0, C);

  const before = onHost(c);
  blas.gemm(Scalar.from({ re: 0, im: 0 }), a.assign(NaN), b, Scalar.from(3), c);
  expectUpdate(c, 0, A, B, 3, before);
});

test('matmul gives a new matrix, from a device or a host operand', () => {
  const A = Matrix.from(
    [
      [1, 2],
      [3, 4],
    ],
    { dtype: 'float32' },
  );
  expect(Array.from(A.matmul(A.T).readSync())).toEqual([5, 11, 11, 25]);
  expect(A.matmul([[1], [-1]]).readSync()).toEqual(Float32Array.of(-1, -1));
  expect(Array.from(Matrix.zeros(2, 0).matmul(Matrix.zeros(0, 2)).readSync())).toEqual([0, 0, 0, 0]);
});

test.each([31, 32, 33, 127, 128, 129])('2·I of size %i doubles every element', (size) => {
  const product = Matrix.identity(size).mul(2).matmul(Matrix.ones(size, size));
  expect(new Set(product.readSync())).toEqual(new Set([2]));
});

test('a product runs in the context of its operands, and frees its temporaries', () => {
  const context = createContext({});
  const A = Matrix.ones(40, 3000, { context: context.id });
  const before = context.stats.bytesInUse;
  const product = A.matmul(A.T);
  expect([product.context, new Set(product.readSync())]).toEqual([context, new Set([3000])]);
  product.dispose();
  expect(context.stats.bytesInUse).toBe(before);
  expect(() => A.matmul(Matrix.ones(3000, 1))).toThrow(failure('ContextMismatchError'));
  releaseContext(context.id);
});

test("the GPU's product does without packing when memory is short", () => {
  const { id } = createContext({ memoryLimit: 4 * 2 ** 20 });
  const [a, c] = [1, 2].map(() => Matrix.ones(410, 410, { context: id }));
  multiplyOnGpu(a.context, { alpha: 1, a, b: a, beta: 1, c });
  expect(new Set(c.readSync())).toEqual(new Set([411]));
  releaseContext(id);
});

test('a product is summed whole when its slices have no room', () => {
  const { id } = createContext({ memoryLimit: 4 * 2 ** 20 });
  const [a, c] = [1, 2].map(() => Matrix.ones(410, 410, { context: id }));
  const launch = jest.fn();
  inSlices(a.context, { alpha: 1, a, b: a, beta: 1, c }, 410, 3, launch);
  expect(launch.mock.calls.map(([, , slices]) => slices)).toEqual([1]);
  releaseContext(id);
});

test('bad operands are refused by name', () => {
  const [A, C] = [Matrix.ones(2, 3), Matrix.ones(2, 2)];
  expect(() => A.matmul(A)).toThrow(failure('ShapeError', /2×3 by 2×3/));
  expect(() => A.matmul(Vector.ones(3))).toThrow(failure('ArgumentError', /dense Matrix/));
  expect(() => A.matmul(A.T.astype('float32'))).toThrow(failure('DTypeError', /astype/));
  expect(() => blas.gemm(1, A.T, A, 0, C)).toThrow(failure('ShapeError', /is 3×3, not 2×2/));
  expect(() => blas.gemm({ re: 1, im: 1 }, A, A.T, 0, C)).toThrow(failure('DTypeError'));
  expect(() => blas.herk({ re: 1, im: 1 }, A, 0, C)).toThrow(failure('DTypeError', /real factors/));
  expect(() => blas.syrk(1, A, 0, C, { uplo: 'lower' })).toThrow(failure('ArgumentError', /uplo/));
  expect(() => blas.gemmBatched(1, A, A.T, 0, C, { count: 3 })).toThrow(failure('ShapeError', /count/));
  expect(() => blas.gemmBatched(1, A, C, 0, C, { count: 2 })).toThrow(failure('ShapeError', /B has 2 rows/));
});
