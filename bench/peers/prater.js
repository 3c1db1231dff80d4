// Prater in the sparse and solve suites. It runs in a process of its own, like every other peer.
const { read, runPrater, settings, time } = require('./protocol');

/** Times `make`, to completion. Gives the last thing made, and disposes the earlier ones. */
async function timeMaking(context, make, prepare) {
  let made;
  const seconds = await time(async () => {
    made?.dispose();
    made = await make();
    context.finishSync();
  }, prepare);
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

async function solve({ prater, context, A, b, csr }) {
  const { seconds, made: solution } = await timeMaking(context, () => prater.solve(A, b));
  const { iterations, method, preconditioner, timings, x } = solution;
  return {
    seconds,
    iterations,
    timings,
    memory: peakMemory({ prater, csr }),
    variant: `${method} ${preconditioner} ${A.format}`,
    result: x.readSync(),
  };
}

/** Every figure starts from new values, so that it includes all that a solver learns about a matrix. */
async function multigrid({ prater, context, A, b, csr }) {
  const values = prater.Vector.from(csr.values);
  const renew = () => {
    A.setValues(values);
    context.finishSync();
  };
  const grid = settings.elasticGrid?.split('x').map(Number);
  const options = grid ? { blockSize: 3, nearNullSpace: prater.gallery.rigidBodyModes(grid) } : {};
  const solveAnew = async () => {
    const preconditioner = prater.amg(A, options);
    return prater.solve(A, b, { preconditioner }).finally(() => preconditioner.dispose());
  };
  const { seconds, made: solution } = await timeMaking(context, solveAnew, renew);
  const { seconds: amgSetup, made: M } = await timeMaking(
    context,
    () => prater.amg(A, options).setUp(),
    renew,
  );
  const refresh = await time(() => M.setUp().then(() => context.finishSync()), renew);
  const { iterations, method, x } = solution;
  const plain = await timeMaking(context, () =>
    prater.solve(A, b, { method, preconditioner: 'jacobi', onFailure: 'return' }),
  );
  const jacobi = plain.made.converged ? plain.seconds : undefined;
  const levels = M.levels.length;
  return { seconds, amgSetup, refresh, jacobi, iterations, levels, variant: method, result: x.readSync() };
}

/** The most device memory that the matrix, b and a solve take together, over the size of the CSR arrays. */
function peakMemory({ prater, csr }) {
  const { id } = prater.createContext({ type: settings.device });
  const A = prater.SparseMatrix.fromCSR(csr, { context: id });
  prater.solveSync(A, prater.Vector.from(read('b', Float64Array), { context: id }));
  const { peakBytesInUse } = A.context.stats;
  prater.releaseContext(id);
  return peakBytesInUse / (csr.rowPointers.byteLength + csr.columnIndices.byteLength + csr.values.byteLength);
}

const tasks = {
  spmv: multiply,
  square,
  solve,
  amg: multigrid,
  cg: iterate,
  bicgstab: iterate,
  gmres: iterate,
};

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
    ...(await tasks[task]({ prater, context, A, x, y, b, csr }, task)),
  });
});
