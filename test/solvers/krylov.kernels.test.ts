import { solve, solveSync } from '../../src';
import { deviceDTypes, sized } from '../support/device';
import * as host from '../support/numbers';
import { banded, download, relativeResidual, uploadMatrix } from '../support/sparse';

/** Diagonally dominant with uneven diagonals, so well conditioned but worth preconditioning. */
function problem(dtype, isHermitian, n = sized(1500, 70)) {
  const pool = host.randomValues(dtype, 4 * n, 9);
  const upper = (i, j) => pool[(i + 3 * j) % pool.length];
  const matrix = banded([n, n], [-12, -1, 0, 1, 12], (i, j) => {
    if (i === j) return [6 + (i % 9) * 4, 0];
    return isHermitian && i > j ? host.conj(upper(j, i)) : upper(i, j);
  });
  return { matrix, b: host.randomValues(dtype, n, 4) };
}

const twoDTypes = sized([deviceDTypes[0], deviceDTypes.at(-1)], ['float64']);
/** Complex arithmetic can go wrong in every way that real arithmetic can. */
const oneDType = twoDTypes.slice(-1);

describe.each([
  ['cg', twoDTypes],
  ['bicgstab', twoDTypes],
  ['gmres', twoDTypes],
  ['minres', oneDType],
  ['fgmres', oneDType],
])('%s', (method, dtypes) => {
  describe.each(dtypes)('%s', (dtype) => {
    test('reaches the true residual, sooner with Jacobi, and the same way each time', async () => {
      const { matrix, b } = problem(dtype, method === 'cg' || method === 'minres');
      const A = uploadMatrix(dtype, matrix);
      const rtol = host.isSingle(dtype) ? 1e-5 : 1e-8;
      const run = (call, preconditioner) =>
        call(A, host.flat(dtype, b), { method, preconditioner, restart: 11 });
      const [plain, jacobi] = [await run(solve, 'none'), await run(solve, 'jacobi')];
      for (const result of [plain, jacobi]) {
        const residual = relativeResidual(matrix, download(result.x), b);
        expect(result).toMatchObject({ converged: true, reason: 'tolerance', method });
        expect(Math.abs(result.residual - residual)).toBeLessThan(4 * host.epsilon(dtype));
        expect(result.residual).toBeLessThanOrEqual(rtol);
        expect(result.history).toHaveLength(result.iterations + 1);
        expect(result.history.at(-2)).toBeGreaterThan(rtol);
      }
      expect(jacobi.iterations).toBeLessThan(plain.iterations);
      expect(run(solveSync, 'jacobi').x.readSync()).toEqual(jacobi.x.readSync());
    });
  });
});
