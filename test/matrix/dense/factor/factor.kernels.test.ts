// Every product and factorization kernel once, on inputs that a simulator can bear.
import { blas, cholesky, currentContext, lu, qr, Vector } from '../../../../src';
import { panelStepKernel, swapRowsKernel } from '../../../../src/kernels/dense/lu';
import { multiplyPacked } from '../../../../src/matrix/dense/gemm/gpu';
import { candidates } from '../../../../src/matrix/dense/gemm/tilings';
import {
  adjointOf,
  at,
  expectProduct,
  expectProductInNorm,
  mapEntries,
  onDevice,
  onHost,
} from '../../../support/matrices';
import { productOf, randomMatrix, tabulate } from '../../../support/matrices';

const dtype = 'complex64';
const context = currentContext();

test.each([
  [3, 5, 2],
  [35, 19, 9],
  [3, 2, 140],
])('a %i×%i product of depth %i', (m, n, k) => {
  const [A, B] = [randomMatrix(dtype, m, k, 1), randomMatrix(dtype, k, n, 2)];
  expectProduct(dtype, A, B, onHost(onDevice(dtype, A, 'scattered').matmul(onDevice(dtype, B, 'adjoint'))));
});

test('a packed product', () => {
  const [A, B, C] = [1, 2, 3].map((seed) => randomMatrix('float32', 19, 19, seed));
  const [a, b, c] = [A, B, C].map((matrix) => onDevice('float32', matrix, 'inner'));
  const [tiling] = candidates({ device: context.device, profile: { style: 'gpu' } }, 'float32', 'medium');
  multiplyPacked(context, { alpha: 1, a, b, beta: 0, c }, tiling);
  expectProduct('float32', A, B, onHost(c));
});

test.each([lu, cholesky, qr])('%p solves', (factor) => {
  const [R, b] = [34, 1].map((columns) => randomMatrix(dtype, 34, columns, columns));
  const definite = mapEntries(productOf(R, adjointOf(R)), ([re, im], i, j) =>
    i === j ? [re + 1, 0] : [re, im],
  );
  const A = factor === cholesky ? definite : R;
  expectProductInNorm(dtype, A, onHost(factor(onDevice(dtype, A)).solve(onDevice(dtype, b))), b);
});

test('a triangle solves for many right-hand sides', () => {
  const T = mapEntries(randomMatrix(dtype, 5, 5, 1), (value, i, j) => (j < i ? [0, 0] : value));
  const B = randomMatrix(dtype, 5, 2 * context.device.computeUnits + 35, 2);
  const x = onDevice(dtype, B, 'column');
  blas.trsm(onDevice(dtype, T), x, { triangle: 'upper' });
  expectProduct(dtype, T, onHost(x), B);
});

test('a tall LU panel is factored step by step', () => {
  const [rows, width] = [150, 3];
  const A = randomMatrix(dtype, rows, width, 1);
  const [a, pivots] = [onDevice(dtype, A, 'column'), Vector.zeros(width, { dtype: 'int32' })];
  const panel = { a, pivots, pitch: rows, rows, start: 0 };
  for (let step = 0; step < width; step++)
    panelStepKernel(context, dtype).launch(width - step, { ...panel, step });
  swapRowsKernel(context, dtype).launch(width, { ...panel, left: 0, count: width, end: width, settled: 0 });

  const order = [...Array(rows).keys()];
  pivots.readSync().forEach((other, row) => ([order[row], order[other]] = [order[other], order[row]]));
  const factors = onHost(a);
  const L = mapEntries(factors, (value, i, j) => (j < i ? value : [Number(i === j), 0]));
  const U = tabulate(width, width, (i, j) => (j < i ? [0, 0] : at(factors, i, j)));
  expectProduct(
    dtype,
    L,
    U,
    tabulate(rows, width, (i, j) => at(A, order[i], j)),
  );
});
