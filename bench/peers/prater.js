// Prater in the sparse and solve suites. It runs in a process of its own, like every other peer.
const { readArray, writeArray } = require('../harness/arrays');
const { medianSeconds } = require('../harness/timing');
const { version } = require('../../package.json');

const settings = Object.fromEntries(process.argv.slice(2).map((pair) => pair.split(/=(.*)/s, 2)));
const read = (name, Type) => readArray(settings.folder, name, Type);
const time = (run) => medianSeconds(Number(settings.seconds), run);
const print = (line) => console.log(JSON.stringify(line));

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

async function main() {
  const prater = require('../../dist');
  prater.setContextDeviceType(0, settings.device);
  const context = prater.currentContext();
  print({ about: `Prater ${version} on ${context.device.name}` });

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

  for (const task of settings.tasks.split(',')) {
    try {
      const { result, ...measurement } = await tasks[task]({ prater, context, A, x, y, b }, task);
      const output = `output-${task}`;
      writeArray(settings.folder, output, result);
      print({ task, variant: A.format, setup, output, ...measurement });
    } catch (error) {
      print({ task, error: error.message.split('\n')[0] });
    }
  }
}

main().catch((error) => {
  // The harness reports the last line.
  console.error(`${error.stack}\n${error.message.split('\n')[0]}`);
  process.exitCode = 1;
});
