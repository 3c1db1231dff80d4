// Prater in the sparse and solve suites. It runs in a process of its own, like every other peer.
const { read, runPrater, settings, time } = require('./protocol');

/** Times `make`, to completion. Gives the last thing made, and disposes the earlier ones. */
async function timeMaking(context, make) {
  let made;
  const seconds = await time(async () => {
    made?.dispose();
    made = await make();
    context.finishSync();
  });
  return { seconds, made };
}

async function multiply({ context, A, x, y }) {
  const batch = Number(settings.batch);
  y.write(new Float64Array(y.length).fill(NaN)); // Or the set-up's product could pass the check.
  const seconds = await time(() => {
    for (let i = 0; i < batch; i++) A.apply(x, y);
    context.finishSync();
  });
  return { seconds: seconds / batch, result: y.readSync() };
}

async function square({ context, A, x, y }) {
  const { seconds, made: product } = await timeMaking(context, () => A.matmul(A));
  product.apply(x, y);
  product.dispose();
  return { seconds, result: y.readSync() };
}

async function iterate({ prater, context, A, b }, method) {
  const solver = prater.createSolver(A, {
    method,
    preconditioner: 'none',
    rtol: Number(settings.rtol),
    maxIterations: Number(settings[`${method}Iterations`]),
    ...(method === 'gmres' && { restart: Number(settings.restart) }),
    onFailure: 'return',
  });
  const { seconds, made: solution } = await timeMaking(context, () => solver.solve(b));
  const measurement = { seconds, iterations: solution.iterations, result: solution.x.readSync() };
  solution.dispose();
  solver.dispose();
  return measurement;
}

async function solve({ prater, context, A, b }) {
  const { seconds, made: solution } = await timeMaking(context, () => prater.solve(A, b));
  const { iterations, method, preconditioner, timings, x } = solution;
  return {
    seconds,
    iterations,
    timings,
    variant: `${method} ${preconditioner} ${A.format}`,
    result: x.readSync(),
  };
}

const tasks = { spmv: multiply, square, solve, cg: iterate, bicgstab: iterate, gmres: iterate };

runPrater(async (prater, context) => {
  const [x, b] = ['x', 'b'].map((name) => prater.Vector.from(read(name, Float64Array)));
  const y = prater.Vector.zeros(x.length);
  const csr = {
    shape: [x.length, x.length],
    rowPointers: read('rowPointers', Int32Array),
    columnIndices: read('columnIndices', Int32Array),
    values: read('values', Float64Array),
  };
  const { seconds: setup, made: A } = await timeMaking(context, () => {
    const matrix = prater.SparseMatrix.fromCSR(csr);
    matrix.apply(x, y);
    return matrix;
  });

  return async (task) => ({
    variant: A.format,
    setup,
    ...(await tasks[task]({ prater, context, A, x, y, b }, task)),
  });
});
