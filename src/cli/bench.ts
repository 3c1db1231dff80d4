import { currentContext } from '../context/registry';
import { dtypes } from '../dtype';
import * as blas from '../matrix/dense/blas';
import { Matrix } from '../matrix/dense/matrix';
import { poisson } from '../matrix/gallery';
import { solveSync } from '../solvers/solver';
import { Vector } from '../vector/vector';
import { commandOnDevice, widestReal } from './device-option';

const SAMPLES = 5;

/** The median time of one call, in seconds, after a warm-up. */
function secondsFor(work: () => void, calls = 1): number {
  const sample = (): number => {
    const began = performance.now();
    for (let call = 0; call < calls; call++) work();
    currentContext().finishSync();
    return (performance.now() - began) / 1000 / calls;
  };
  sample();
  return Array.from({ length: SAMPLES }, sample).sort((a, b) => a - b)[SAMPLES >> 1];
}

const print = (what: string, figure: number, unit: string): void =>
  console.log(`${what.padEnd(40)}${figure.toFixed(1).padStart(10)} ${unit}`);

export const benchCommand = commandOnDevice('bench')
  .description('time a few operations on a device')
  .action(() => {
    const { device } = currentContext();
    const dtype = widestReal();
    const [length, order, side] = device.type === 'cpu' ? [2 ** 23, 768, 64] : [2 ** 25, 2048, 128];
    console.log(`${device.name}, ${dtype}`);

    const [x, y] = [1, 2].map((seed) => Vector.random(length, { dtype, seed }));
    print(
      `axpy, ${length} elements`,
      (3e-9 * length * dtypes[dtype].bytes) / secondsFor(() => blas.axpy(0.5, x, y), 10),
      'GB/s',
    );

    const [B, C] = [1, 2].map((seed) => Matrix.random(order, order, { dtype, seed }));
    print(
      `gemm, ${order} × ${order}`,
      (2e-9 * order ** 3) / secondsFor(() => blas.gemm(1, B, B, 0, C), 3),
      'GFLOP/s',
    );

    const A = poisson([side, side, side], { dtype });
    const [b, product] = [x, y].map((vector) => vector.slice(0, A.shape[0]));
    print(`sparse product, ${side}³ Laplacian`, 1e6 * secondsFor(() => A.apply(b, product), 50), 'µs');
    print(`solve, ${side}³ Laplacian`, 1e3 * secondsFor(() => solveSync(A, b).dispose()), 'ms');
  });
