// Solves a sample matrix on groups of 1 to 4 parts, and compares each result with that of one device.

const assert = require('node:assert/strict');
const { deviceGroup, distribute, SparseMatrix } = require('../dist');
const { casesFor, measure, norm, TOLERANCE } = require('./check-solves');

const SPLITS = [[1], [1, 1], [3, 0, 1], [1, 2, 1, 4]];
const JACOBI_CG = { method: 'cg', preconditioner: 'jacobi' };

/** A matrix counts as well-conditioned if the tolerance settles x this closely. With others, rounding errors steer CG. */
const SETTLED = 1e-5;

const distance = ({ found: x }, { found: y }) => norm(x.map((value, k) => value - y[k])) / norm(y);

/** Gives the result of Jacobi-CG on one device, if the matrix is well-conditioned. */
async function referenceFor(A, csr, b) {
  const reference = await measure(A, csr, b, JACOBI_CG);
  const closer = await measure(A, csr, b, { ...JACOBI_CG, rtol: TOLERANCE / 1e4 });
  return distance(reference, closer) <= SETTLED ? reference : undefined;
}

/** Prints a line for each matrix that must be solved, and throws at the first wrong result. */
async function checkSplit(file, expected, name) {
  if (!expected.solvable || expected.shape[0] !== expected.shape[1]) return;
  const A = await SparseMatrix.load(file);
  const csr = await A.toCSR();
  const [[, b]] = casesFor(name, csr, expected);
  const reference = expected.spd && (await referenceFor(A, csr, b));
  const [steps, counts] = [[], []];
  for (const weights of SPLITS) {
    const dA = distribute(A, deviceGroup(weights.map(() => A.context.id)), { weights });
    const { converged, residual, method, preconditioner } = await measure(dA, csr, b, {});
    assert.ok(converged && residual <= TOLERANCE, `the split ${weights} leaves a residual of ${residual}`);
    steps.push(`${method}+${preconditioner}`);
    if (reference) {
      const result = await measure(dA, csr, b, JACOBI_CG);
      const { iterations } = result;
      assert.ok(
        Math.abs(iterations / reference.iterations - 1) <= 0.02,
        `Jacobi-CG took ${iterations} iterations, not ${reference.iterations}`,
      );
      assert.ok(distance(result, reference) <= SETTLED, `the split ${weights} finds another x`);
      counts.push(iterations);
    }
    dA.dispose();
  }
  A.dispose();
  const comparison = reference ? `; Jacobi-CG ${reference.iterations} against ${counts.join(' ')}` : '';
  console.log(`${name.padEnd(15)}  ${steps.join(', ')}${comparison}`);
}

module.exports = { checkSplit };
