// How a solve on the 7-point Laplacian scales: over groups of devices or, under mpirun, over ranks.
const { Command } = require('commander');
const prater = require('../dist');
const { listOption, positiveNumber } = require('./harness/options');
const { formatCheck, formatNumber } = require('./harness/report');
const { median } = require('./harness/timing');

const options = new Command()
  .description(
    'Times CG on the Laplacian for each grid, team and preconditioner, and prints a row as it goes.',
  )
  .addOption(listOption('--grids <list>', 'sizes such as 128 or 512x512x8').default(['64']))
  .addOption(
    listOption(
      '--teams <list>',
      'mpi, a plain solve on gpu or cpu, or a group such as [gpu] or [gpu+cpu]',
    ).default(['cpu', '[cpu+cpu]']),
  )
  .addOption(listOption('--preconditioners <list>', 'what CG gets').default(['none']))
  .option('--iterations <count>', 'stop short of the tolerance of 1e-8', positiveNumber)
  .option('--samples <count>', 'timed solves for each figure', positiveNumber, 3)
  .parse()
  .opts();

const world = options.teams.includes('mpi') ? prater.mpiWorld() : undefined;
const print = (...cells) => (world?.rank ? undefined : console.log(`| ${cells.join(' | ')} |`));

const contexts = new Map();
function contextFor(type) {
  if (!contexts.has(type)) contexts.set(type, prater.createContext({ type }).id);
  return contexts.get(type);
}

/** Calls `visit(column, value)` for each entry of a row. */
function stencil([nx, ny, nz], row, visit) {
  const [x, y, z] = [row % nx, Math.floor(row / nx) % ny, Math.floor(row / nx / ny)];
  if (z > 0) visit(row - nx * ny, -1);
  if (y > 0) visit(row - nx, -1);
  if (x > 0) visit(row - 1, -1);
  visit(row, 6);
  if (x < nx - 1) visit(row + 1, -1);
  if (y < ny - 1) visit(row + nx, -1);
  if (z < nz - 1) visit(row + nx * ny, -1);
}

function ownRows(grid, order) {
  const [start, end] = [0, 1].map((next) => Math.floor((order * (world.rank + next)) / world.size));
  const rowPointers = new Int32Array(end - start + 1);
  const [columns, values] = [0, 1].map(() => new Float64Array(7 * (end - start)));
  let entries = 0;
  const add = (column, value) => {
    columns[entries] = column;
    values[entries++] = value;
  };
  for (let row = start; row < end; row++) {
    stencil(grid, row, add);
    rowPointers[row - start + 1] = entries;
  }
  return { rowPointers, columnIndices: columns.subarray(0, entries), values: values.subarray(0, entries) };
}

/** The matrix, and a b of ones. */
function systemFor(team, grid, order) {
  const split = (A) => [A, A.scatter(new Float64Array(order).fill(1))];
  if (team === 'mpi') return split(prater.DistributedMatrix.fromLocalRows(world, ownRows(grid, order)));
  const ids = team.match(/\w+/g).map(contextFor);
  const whole = prater.gallery.poisson(grid, { context: ids[0] });
  if (!team.startsWith('[')) return [whole, prater.Vector.ones(order, { context: ids[0] })];
  const A = prater.distribute(whole, prater.deviceGroup(ids));
  whole.dispose();
  return split(A);
}

function residualOnHost(grid, x) {
  let [squares, left] = [0, 0];
  const subtract = (column, value) => (left -= value * x[column]);
  for (let row = 0; row < x.length; row++) {
    left = 1;
    stencil(grid, row, subtract);
    squares += left ** 2;
  }
  return Math.sqrt(squares / x.length);
}

function measure(A, b, grid, preconditioner) {
  const solver = prater.createSolver(A, { method: 'cg', preconditioner, onFailure: 'return' });
  solver.solveSync(b, { maxIterations: Math.min(options.iterations ?? Infinity, 20) }).dispose();
  let result;
  const times = Array.from({ length: options.samples }, () => {
    result?.dispose();
    const began = performance.now();
    result = solver.solveSync(b, { maxIterations: options.iterations });
    return performance.now() - began;
  });
  const x = result.x.readSync();
  const residual = world?.rank ? result.residual : residualOnHost(grid, x);
  if (!(Math.abs(residual - result.residual) <= 0.01 * residual + 1e-12))
    throw new Error(`The host finds a residual of ${residual}, not ${result.residual}`);
  for (const used of [result, solver]) used.dispose();
  const time = median(times);
  return [
    result.iterations,
    formatNumber(time),
    formatNumber((1e3 * time) / result.iterations),
    formatCheck(residual),
  ];
}

const header = [
  'Grid',
  'Team',
  'Rows of the parts',
  'Preconditioner',
  'Iterations',
  'ms',
  'µs each',
  'Residual',
];
print(...header);
print(...header.map(() => '---'));
for (const size of options.grids) {
  const sides = size.split('x').map(positiveNumber);
  const grid = sides.length === 1 ? Array(3).fill(sides[0]) : sides;
  const order = grid[0] * grid[1] * grid[2];
  for (const team of options.teams) {
    const [A, b] = systemFor(team, grid, order);
    const starts = A.rowStarts ?? [0, order];
    const rows =
      team === 'mpi'
        ? `${world.size} × ${starts[1]}`
        : starts
            .slice(1)
            .map((end, part) => end - starts[part])
            .join(' ');
    for (const preconditioner of options.preconditioners)
      print(size, team, rows, preconditioner, ...measure(A, b, grid, preconditioner));
    for (const used of [A, b]) used.dispose();
  }
}
