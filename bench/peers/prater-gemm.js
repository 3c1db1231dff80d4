// Prater in the gemm suite.
const { read, runPrater, sample, time } = require('./protocol');

const WARM_UP_MS = 150;

const pattern = read('pattern', Float64Array);

function patterned(
  { Matrix },
  operand,
  [rows, columns],
  { dtype = 'float64', step = 1, pitch = columns } = {},
) {
  const values = new Float64Array(rows * columns);
  for (let i = 0; i < rows; i++) {
    for (let j = 0, at = (i * pitch + 1000 * operand) % pattern.length; j < columns; j++) {
      values[i * columns + j] = pattern[at];
      if (++at === pattern.length) at = 0;
    }
  }
  const everyStep = [undefined, undefined, step];
  return Matrix.zeros(step * rows, step * columns, { dtype })
    .slice(everyStep, everyStep)
    .write(dtype === 'float64' ? values : new Float32Array(values));
}

function shifted(A) {
  A.diagonal().assign(A.diagonal().add(A.shape[0]));
  return A;
}

function product(prater, { operation, m, n, k, form }) {
  const options = { dtype: operation === 'dgemm' ? 'float64' : 'float32', step: form === 'strided' ? 2 : 1 };
  const operand = (index, shape, isTransposed) =>
    isTransposed
      ? patterned(prater, index, shape.toReversed(), options).T
      : patterned(prater, index, shape, options);
  const A = operand(0, [m, k], ['tn', 'tt'].includes(form));
  const B = operand(1, [k, n], ['nt', 'tt'].includes(form));
  const C = operand(2, [m, n]);
  return { run: () => prater.blas.gemm(1, A, B, 0, C), result: () => sample(C) };
}

function substitution(prater, { m, n }) {
  const A = shifted(patterned(prater, 0, [m, m]));
  const B = patterned(prater, 1, [m, n]);
  const X = B.clone();
  return {
    run: () => prater.blas.trsm(A, X.assign(B), { triangle: 'lower' }),
    result: () => X.column(-1).readSync(),
  };
}

function factorization(prater, { operation, m }) {
  const A =
    operation === 'cholesky'
      ? shifted(patterned(prater, 0, [m, m], { pitch: 1 }))
      : patterned(prater, 0, [m, m]);
  let factored;
  return {
    run() {
      factored?.dispose();
      factored = prater[operation](A);
    },
    result: () => factored.solve(patterned(prater, 1, [m, 1])).readSync(),
  };
}

runPrater((prater, context) => async (task) => {
  const [operation, m, n, k, form, batch] = task.split(':').map((field) => Number(field) || field);
  const prepare = { dgemm: product, sgemm: product, trsm: substitution }[operation] ?? factorization;
  const { run, result } = prepare(prater, { operation, m, n, k, form });
  const repeat = () => {
    for (let i = 0; i < batch; i++) run();
    context.finishSync();
  };
  repeat();
  // V8 optimizes the host's side of a call only once it is hot.
  for (const start = performance.now(); performance.now() - start < WARM_UP_MS;) repeat();
  const seconds = await time(repeat);
  return { seconds: seconds / batch, result: result() };
});
