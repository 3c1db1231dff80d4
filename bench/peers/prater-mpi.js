// Prater's CG in the distributed suite. Each rank assembles an equal share of the rows.
const { createSolver, DistributedMatrix, mpiWorld, setContextDeviceType } = require('../../dist');
const { version } = require('../../package.json');
const { writeArray } = require('../harness/arrays');
const { median } = require('../harness/timing');
const { read, settings } = require('./protocol');

setContextDeviceType(0, settings.device);
const world = mpiWorld();
const print = (line) => world.rank === 0 && console.log(JSON.stringify(line));
print({ about: `Prater ${version} on ${world.context.device.name}` });

const pointers = read('rowPointers', Int32Array);
const [start, end] = [0, 1].map((next) =>
  Math.floor(((pointers.length - 1) * (world.rank + next)) / world.size),
);
const A = DistributedMatrix.fromLocalRows(world, {
  rowPointers: pointers.slice(start, end + 1).map((pointer) => pointer - pointers[start]),
  columnIndices: read('columnIndices', Int32Array).subarray(pointers[start], pointers[end]),
  values: read('values', Float64Array).subarray(pointers[start], pointers[end]),
});
const b = A.scatter(read('b', Float64Array));

for (const task of settings.tasks.split(',')) {
  const options = {
    method: 'cg',
    preconditioner: task === 'cg' ? 'none' : task,
    rtol: Number(settings.rtol),
  };
  // The first solver builds the kernels, and the second shows the set-up.
  const [first, solver] = [0, 1].map(() => createSolver(A, options));
  const [, setup] = [first, solver].map(
    (each) => each.solveSync(b, { maxIterations: 2, onFailure: 'return' }).timings.setup / 1000,
  );
  const samples = Array.from({ length: Number(settings.samples) }, () => {
    const began = performance.now();
    return { ...solver.solveSync(b), seconds: (performance.now() - began) / 1000 };
  });
  const [{ x, iterations }] = samples;
  const [output, solution] = [`output-${task}`, x.readSync()];
  if (world.rank === 0) writeArray(settings.folder, output, solution);
  print({ task, output, iterations, setup, seconds: median(samples.map(({ seconds }) => seconds)) });
  for (const used of [first, solver]) used.dispose();
}
