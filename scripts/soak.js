// Runs 100,000 mixed operations and solves, checks each, and fails unless memory stays flat.
// Usage: node --expose-gc scripts/soak.js [COUNT]
const assert = require('node:assert/strict');
const { setImmediate } = require('node:timers/promises');
const prater = require('..');

const { blas, expr, gallery, Matrix, SparseMatrix, Vector } = prater;
const COUNT = Number(process.argv[2] ?? 100_000);
const CHECKPOINTS = 10;
const MIB = 2 ** 20;
/** How much the last two checkpoints may exceed the third and fourth, by which time the caches are full. */
const ALLOWED_GROWTH = { device: 0, heap: 2 * MIB, process: 24 * MIB };

const context = prater.currentContext();
const near = (value, expected) => assert.ok(Math.abs(value - expected) <= 1e-5 * (1 + Math.abs(expected)));
const A = gallery.poisson([12, 12]);
const b = A.matvec(Vector.ones(144));
const { values } = A.toCSRSync();
const solver = prater.createSolver(A, { method: 'cg', preconditioner: 'ic0' });
const kernel = context
  .program('kernel void set(global double* x, double value) { *x = value; }')
  .kernel('set');

/** Takes a size from 1 to 64, and `own`, which disposes of its argument afterwards or leaves it to the collector. */
const common = [
  (n, own) => near(own(Vector.ones(n * n)).sum(), n * n),
  (n, own) => own(prater.evaluate(expr`${n} * ${b} + ${expr`${b} - 1`}`)),
  (n, own) => blas.axpy(n, b, own(Vector.zeros(144))),
  (n, own) => own(A.matvec(own(b.slice(undefined, undefined, -1)))),
  (n, own) => near(own(own(Matrix.identity(n)).matvec(new Float64Array(n).fill(2))).getSync(-1), 2),
  async (n, own) => near((await own(Vector.from([n, 1])).read())[0], n),
  (n, own) => kernel.launch({ global: 1 }, own(Vector.zeros(1)), n),
  (n, own) => own(context.record(() => blas.scal(1, b))).replay(2),
  (n, own) => assert.throws(() => b.add(own(Vector.zeros(n))), { name: 'ShapeError' }),
];

const solved = (result, own) => near(own(result).x.getSync(0), 1);
const rare = [
  async (n, own) => solved(await prater.solve(A, b), own),
  (n, own) => solved(prater.solveSync(A, b, { method: 'bicgstab', preconditioner: 'ilu0' }), own),
  async (n, own) => solved(await prater.solve(A, b, { method: 'gmres', preconditioner: 'amg' }), own),
  async (n, own) => solved(await prater.solve(A, b, { method: 'direct' }), own),
  async (n, own) => (A.setValues(values), solved(await solver.solve(b), own)),
  () => assert.rejects(prater.solve(A, b, { method: 'cg', maxIterations: 1 }), { name: 'ConvergenceError' }),
  (n, own) => near(own(own(SparseMatrix.identity(n)).matmul(own(SparseMatrix.identity(n)))).sum(), n),
  (n, own) => near(own(prater.lu(own(Matrix.identity(n)))).determinant(), 1),
  (n, own) => near(own(prater.fft(own(Vector.ones(64)))).getSync(0).re, 64),
  async (n, own) => near(own(await prater.eigh(own(Matrix.identity(8)))).values.max(), 1),
  () => {
    const { id } = prater.createContext({ devices: [context.device] });
    near(Vector.from([2], { context: id }).getSync(0), 2);
    prater.releaseContext(id);
  },
];

async function operate(step) {
  const operation = step % 20 === 0 ? rare[(step / 20) % rare.length] : common[step % common.length];
  const made = [];
  await operation(1 + ((step * 7919) % 61), (object) => (made.push(object), object));
  if (step % 7 !== 0) for (const object of made) object.dispose();
}

async function memory() {
  await context.finish();
  for (let round = 0; round < 3; round++) {
    global.gc();
    await setImmediate();
  }
  const { rss, heapUsed } = process.memoryUsage();
  return { device: context.stats.bytesInUse, heap: heapUsed, process: rss };
}

async function main() {
  const seen = [];
  for (let step = 1; step <= COUNT; step++) {
    await operate(step);
    if (step % (COUNT / CHECKPOINTS) !== 0) continue;
    seen.push(await memory());
    const figures = Object.entries(seen.at(-1)).map(([what, bytes]) => `${what} ${(bytes / MIB).toFixed(2)}`);
    console.log(`${step} operations, MiB in use: ${figures.join(', ')}`);
  }
  for (const [what, allowed] of Object.entries(ALLOWED_GROWTH)) {
    const peak = (checkpoints) => Math.max(...checkpoints.map((figures) => figures[what]));
    const growth = peak(seen.slice(-2)) - peak(seen.slice(2, 4));
    assert.ok(growth <= allowed, `The ${what}'s memory grew by ${growth} bytes.`);
  }
}

main();
