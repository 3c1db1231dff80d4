// Prater in the dense suite.
const { read, runPrater, sample, settings, time } = require('./protocol');

const [alpha, step, batch] = ['alpha', 'step', 'batch'].map((key) => Number(settings[key]));
const WARM_UP_MS = 200;
const everyStep = [undefined, undefined, step];

/** The pattern, repeated from the operand's own place. */
function repeated(length, operand) {
  const pattern = read('pattern', Float64Array);
  const values = new Float64Array(length);
  for (let k = 0; k < Math.min(length, pattern.length); k++)
    values[k] = pattern[(k + 1000 * operand) % pattern.length];
  for (let done = pattern.length; done < length; done *= 2) values.copyWithin(done, 0, done);
  return values;
}

const vectorOf = ({ Vector }, length, operand) =>
  Vector.zeros(step * length)
    .slice(...everyStep)
    .write(repeated(length, operand));

const matrixOf = ({ Matrix }, rows, columns, operand) =>
  Matrix.zeros(step * rows, step * columns)
    .slice(everyStep, everyStep)
    .write(repeated(rows * columns, operand));

// A task runs, and gives a number or leaves its result in `target`. That starts as a copy of `start`, or else as NaN.
function vectorTasks(prater, n) {
  const { blas, expr } = prater;
  const [x, y, z] = [0, 1, 1].map((operand) => vectorOf(prater, n, operand));
  return {
    axpy: { run: () => blas.axpy(alpha, x, z), target: z, start: y },
    fused: { run: () => z.assign(expr`${alpha} * ${x} + ${x} * ${y}`), target: z },
    sine: { run: () => z.assign(expr`${alpha} * ${x} + sin(${y})`), target: z },
    dot: { run: () => x.dot(y) },
    norm: { run: () => x.norm() },
    max: { run: () => x.max() },
    iamax: { run: () => blas.iamax(x) },
    scan: { run: () => blas.inclusiveScan(x, z), target: z },
  };
}

function matrixTasks(prater, m, n) {
  const { blas, expr } = prater;
  const [x, y, u, v] = [n, m, m, n].map((length, operand) => vectorOf(prater, length, operand));
  const [A, B, C] = [2, 3, 3].map((operand) => matrixOf(prater, m, n, operand));
  const [D, E] = [3, 3].map((operand) => matrixOf(prater, n, m, operand));
  const transpose = A.T;
  const sums = { run: () => (sums.target.dispose(), (sums.target = A.sum({ axis: 1 }))), target: u.clone() };
  return {
    gemv: { run: () => blas.gemv(1, A, x, 0, u), target: u },
    'gemv-t': { run: () => blas.gemv(1, transpose, y, 0, v), target: v },
    'row-sums': sums,
    ger: { run: () => blas.ger(alpha, y, x, C), target: C, start: B },
    add: { run: () => C.assign(expr`${A} + ${B}`), target: C },
    transpose: { run: () => E.assign(transpose), target: E },
    'add-t': { run: () => E.assign(expr`${transpose} + ${D}`), target: E },
  };
}

function runBatch(task, context) {
  for (let i = 0; i < batch; i++) task.run();
  context.finishSync();
}

runPrater((prater, context) => {
  const shape = settings.shape.split(',').map(Number);
  const tasks = (shape.length === 1 ? vectorTasks : matrixTasks)(prater, ...shape);
  return async (name) => {
    const task = tasks[name];
    task.target?.assign(task.start ?? NaN);
    const value = task.run();
    const result = task.target ? sample(task.target) : Float64Array.of(value);
    // Node takes thousands of calls to optimize the code that queues the work.
    for (const end = performance.now() + WARM_UP_MS; performance.now() < end;) runBatch(task, context);
    const seconds = await time(() => runBatch(task, context));
    return { seconds: seconds / batch, result };
  };
});
