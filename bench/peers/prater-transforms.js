// Prater in the transforms suite.
const { pattern, sampled } = require('../problems/transforms');
const { runPrater, settings, time } = require('./protocol');

const WARM_UP_MS = 100;

function numbers(operand, count) {
  const values = new Float64Array(count + 1000 * operand);
  for (let at = 0; at < values.length; at += pattern.length)
    values.set(pattern.subarray(0, values.length - at), at);
  return values.subarray(1000 * operand);
}

function sample(array) {
  const [rows, columns = 1] = array.shape;
  const values = sampled(rows * columns).map((at) => array.getSync(Math.floor(at / columns), at % columns));
  return Float64Array.from(
    values.flatMap((value) => (typeof value === 'number' ? value : [value.re, value.im])),
  );
}

/** The call to time, which gives a new array. */
function callFor(prater, operation, m, n) {
  const vector = (operand, length) => prater.Vector.from(numbers(operand, length));
  if (operation.includes('fft')) {
    const [dtype, parts] = operation === 'rfft' ? ['float64', 1] : ['complex128', 2];
    const values = numbers(0, parts * m * n);
    const x =
      m > 1 ? prater.Matrix.from(values, { dtype, shape: [m, n] }) : prater.Vector.from(values, { dtype });
    return () => prater[operation](x);
  }
  if (operation === 'convolve') {
    const [x, y] = [vector(0, m), vector(1, n)];
    return () => prater.convolve(x, y);
  }
  const A = {
    circulant: () => prater.circulant(vector(1, n)),
    toeplitz: () => prater.toeplitz(vector(1, n), vector(2, n)),
    hankel: () => prater.hankel(vector(1, n), vector(2, n)),
    vandermonde: () => prater.vandermonde(vector(1, m).div(100).add(0.995), { columns: n }),
  }[operation]();
  const x = vector(0, n);
  return () => A.matvec(x);
}

/** Untimed calls first find how many iterations reach the goal. */
async function factorization({ Matrix, nmfSync }, m, n, k) {
  const matrix = (operand, shape) => Matrix.from(numbers(operand, shape[0] * shape[1]), { shape }).add(0.5);
  const A = matrix(0, [m, k])
    .pow(2)
    .matmul(matrix(1, [k, n]).pow(2));
  const options = { k, w0: matrix(2, [m, k]), h0: matrix(3, [k, n]), rtol: 0, onFailure: 'return' };
  let [iterations, factors] = [0];
  const run = () => {
    factors?.dispose();
    factors = nmfSync(A, { ...options, maxIterations: iterations });
  };
  do {
    iterations += 10;
    run();
  } while (factors.residual > Number(settings.goal));
  const seconds = await time(run);
  return {
    seconds,
    iterations,
    result: Float64Array.from([...factors.w.readSync(), ...factors.h.readSync()]),
  };
}

runPrater((prater, context) => async (task) => {
  const [operation, m, n, k, batch] = task.split(':').map((field) => Number(field) || field);
  if (operation === 'nmf') return factorization(prater, m, n, k);
  const call = callFor(prater, operation, m, n);
  const repeat = () => {
    for (let i = 0; i < batch; i++) call().dispose();
    context.finishSync();
  };
  repeat();
  // V8 optimizes the host's side of a call only once it is hot.
  for (const start = performance.now(); performance.now() - start < WARM_UP_MS;) repeat();
  return { seconds: (await time(repeat)) / batch, result: sample(call()) };
});
