// On a CPU, costly functions and scattered loads are worked out in runs of 512 elements.
import fc from 'fast-check';
import { blas, expr } from '../../src';
import { download, matrixOf } from '../matrix/dense/views';
import { expectClose } from '../support/numbers';

const lengths = fc.constantFrom(1, 7, 8, 9, 511, 512, 513, 4097, 30_001);
const oracle = (a, b) => (a > 0 ? Math.log(a) : Math.sin(2) + Math.atan2(Math.exp(b), a));

test.each(['row', 'block', 'stepped'])('nested functions of %s views agree with Math', (kind) => {
  fc.assert(
    fc.property(lengths, (n) => {
      const [[A, as], [B, bs]] = [1, 2].map((seed) => matrixOf(kind, 3, n, 'float64', seed));
      const expected = as.map(([a], i) => oracle(a, bs[i][0]));
      const formula = expr`${A} > 0 ? log(${A}) : sin(${2}) + atan2(exp(${B}), ${A})`;
      const total = expected.reduce((sum, value) => sum + value);
      expectClose([[blas.sum(formula), 0]], [[total, 0]], 1e-13 * n);
      expectClose(
        download(A.assign(formula)),
        expected.map((value) => [value, 0]),
        1e-14,
      );
    }),
    { numRuns: 12 },
  );
});
