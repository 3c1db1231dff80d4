// Solves each sample matrix with default options, and recomputes the residual on the host.

const assert = require('node:assert/strict');
const { SparseMatrix, solve } = require('../dist');

const TOLERANCE = 1e-8;
const AT_ROUNDING_FLOOR = 1e-5;

const norm = (x) => Math.sqrt(x.reduce((sum, value) => sum + value * value, 0));

/** A·x or Aᴴ·x, for interleaved complex vectors. */
function multiply({ shape, dtype, rowPointers, columnIndices, values }, x, isAdjoint = false) {
  const y = new Float64Array(2 * shape[isAdjoint ? 1 : 0]);
  for (let row = 0; row < shape[0]; row++) {
    for (let k = rowPointers[row]; k < rowPointers[row + 1]; k++) {
      const [re, given] = dtype === 'complex128' ? [values[2 * k], values[2 * k + 1]] : [values[k], 0];
      const [i, j, im] = isAdjoint ? [columnIndices[k], row, -given] : [row, columnIndices[k], given];
      y[2 * i] += re * x[2 * j] - im * x[2 * j + 1];
      y[2 * i + 1] += re * x[2 * j + 1] + im * x[2 * j];
    }
  }
  return y;
}

const complexFrom = (length, realPart) =>
  Float64Array.from({ length: 2 * length }, (_, k) => (k % 2 ? 0 : realPart(k / 2)));

/** Solves with failures returned, and measures ‖r‖ / ‖b‖ and ‖Aᴴr‖ / (‖A‖_F ‖r‖). */
async function measure(A, csr, b, options) {
  const isComplex = A.dtype === 'complex128';
  const given = isComplex ? b : b.filter((_, k) => k % 2 === 0);
  const result = await solve(A, given, options).catch((error) => {
    if (error.name !== 'ConvergenceError') throw error;
    return error.result;
  });
  const found = await result.x.read();
  result.dispose();
  assert.ok(found.every(Number.isFinite), 'x is not finite');
  const x = isComplex ? found : complexFrom(found.length, (i) => found[i]);
  const r = multiply(csr, x).map((value, k) => b[k] - value);
  const slope = norm(multiply(csr, r, true)) / norm(csr.values) / norm(r);
  return { ...result, found, residual: norm(r) / norm(b), slope };
}

/** Each case has a label, b, options, and whether it must converge. */
function casesFor(name, csr, { solvable }) {
  const [rows, columns] = csr.shape;
  const image = (element) => multiply(csr, complexFrom(columns, element));
  const consistent = image((i) => 1 + (i % 7) / 7);
  const cases = [['b = A·t', consistent, {}, solvable || rows !== columns]];
  if (!solvable) cases.push(['b = t', complexFrom(rows, (i) => 1 + (i % 7) / 7), {}, rows !== columns]);
  // With this b, BiCGStab's first shadow vector breaks down.
  if (name === 'jpwh_991')
    cases.push(['b = A·1', image(() => 1), { method: 'bicgstab', preconditioner: 'none' }, true]);
  return cases;
}

/** Prints a line for each solve, and throws at the first wrong one. */
async function checkSolves(file, expected, name) {
  const A = await SparseMatrix.load(file);
  const csr = await A.toCSR();
  for (const [label, b, options, mustConverge] of casesFor(name, csr, expected)) {
    const { converged, reason, residual, slope, attempts, timings } = await measure(A, csr, b, options);
    const steps = attempts.map(
      ({ method, preconditioner, iterations, outcome }) =>
        `${method}+${preconditioner} ${outcome === 'unavailable' ? '-' : iterations}`,
    );
    const time = `${(timings.total / 1000).toFixed(2)} s`;
    const fields = [name.padEnd(15), label.padEnd(7), reason.padEnd(13), residual.toExponential(1).padEnd(7)];
    console.log([...fields, time.padStart(7), steps.join(', ')].join('  '));

    const isLeastSquares = A.shape[0] !== A.shape[1] && slope <= TOLERANCE;
    const bound = reason === 'precision' && !mustConverge ? AT_ROUNDING_FLOOR : TOLERANCE;
    if (mustConverge) assert.ok(converged, `${label} did not converge`);
    if (converged)
      assert.ok(residual <= bound || isLeastSquares, `${label} leaves a residual of ${residual}`);
  }
  A.dispose();
}

module.exports = { casesFor, checkSolves, measure, norm, TOLERANCE };
