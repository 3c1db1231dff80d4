// Solves a sample matrix on groups of 1 to 4 parts, and compares each result with that of one device.

const assert = require('node:assert/strict');
const { deviceGroup, distribute, SparseMatrix } = require('../dist');
const { casesFor, measure, TOLERANCE } = require('./check-solves');

const SPLITS = [[1], [1, 1], [3, 0, 1], [1, 2, 1, 4]];
const JACOBI_CG = { method: 'cg', preconditioner: 'jacobi' };

/** Where CG takes more iterations than this part of the rows, rounding errors steer it, and its count varies. */
const WELL_CONDITIONED = 0.3;

/** Prints a line for each matrix that must be solved, and throws at the first wrong result. */
async function checkSplit(file, expected, name) {
  if (!expected.solvable || expected.shape[0] !== expected.shape[1]) return;
  const A = await SparseMatrix.load(file);
  const csr = await A.toCSR();
  const [[, b]] = casesFor(name, csr, expected);
  const reference = expected.spd && (await measure(A, csr, b, JACOBI_CG));
  const [steps, counts] = [[], []];
  for (const weights of SPLITS) {
    const dA = distribute(A, deviceGroup(weights.map(() => A.context.id)), { weights });
    const { converged, residual, method, preconditioner } = await measure(dA, csr, b, {});
    assert.ok(converged && residual <= TOLERANCE, `the split ${weights} leaves a residual of ${residual}`);
    steps.push(`${method}+${preconditioner}`);
    if (reference) counts.push((await measure(dA, csr, b, JACOBI_CG)).iterations);
    dA.dispose();
  }
  A.dispose();
  console.log(
    `${name.padEnd(15)}  ${steps.join(', ')}${reference ? `; Jacobi-CG ${reference.iterations}: ${counts.join(' ')}` : ''}`,
  );
  if (reference.iterations <= WELL_CONDITIONED * csr.shape[0]) {
    for (const count of counts)
      assert.ok(
        Math.abs(count - reference.iterations) <= 0.02 * reference.iterations,
        `Jacobi-CG took ${count} iterations`,
      );
  }
}

module.exports = { checkSplit };
