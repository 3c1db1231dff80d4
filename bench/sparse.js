// Sparse products, and the time per iteration of unpreconditioned Krylov methods, in float64.
const { comparisonTable, formatCheck } = require('./harness/report');
const { runSuite } = require('./harness/suite');
const { sparsePeers } = require('./peers');
const { makeProblem } = require('./problems');
const { multiply, productsInSquare, relativeError } = require('./problems/host');

const METHODS = ['cg', 'bicgstab', 'gmres'];
const RTOL = 1e-10;
const RESTART = 30;
const PRODUCT_TOLERANCE = 1e-12;

const grids = (sizes) => ['constant', 'variable'].flatMap((kind) => sizes.map((size) => `${kind}:${size}`));

/** Long enough that the fixed cost of a call is a few percent, and no longer. GMRES gets whole cycles. */
function runLengths({ rows, entries }, device) {
  const [iterations, cycles] = rows < 500_000 ? [300, 4] : [120, 2];
  const entriesPerBatch = device === 'gpu' ? 2e9 : 5e7;
  return {
    batch: Math.min(Math.ceil(entriesPerBatch / entries), 200),
    cgIterations: iterations,
    bicgstabIterations: iterations,
    gmresIterations: cycles * RESTART,
  };
}

function reasonToSkip(task, { matrix, singular }) {
  if (METHODS.includes(task) && singular) return 'the matrix is singular';
  if (task === 'square' && productsInSquare(matrix) >= 2 ** 31) return 'it takes 2^31 products or more';
  return undefined;
}

function prepare(name, options) {
  const problem = makeProblem(name);
  const { matrix, x } = problem;
  const b = multiply(matrix, x);
  const tasks = options.tasks.filter((task) => !reasonToSkip(task, problem));
  const skipped = options.tasks.filter((task) => !tasks.includes(task));
  // ViennaCL's sparse product crashes on PoCL. In a process of its own, it takes no other task with it.
  const groups = [tasks.filter((task) => task !== 'square'), tasks.filter((task) => task === 'square')];
  const settings = {
    preconditioner: 'none',
    rtol: RTOL,
    restart: RESTART,
    ...runLengths(problem, options.device),
  };

  return {
    inputs: { ...matrix, x, b },
    notes: skipped.map((task) => `no ${task}, as ${reasonToSkip(task, problem)}`),
    jobs: () => groups.filter((group) => group.length > 0).map((group) => ({ tasks: group, ...settings })),
    check(task, output) {
      if (METHODS.includes(task)) {
        const check = relativeError(multiply(matrix, output), b);
        return check < 1 ? { check } : { check, error: `true residual ${formatCheck(check)}` };
      }
      const check = relativeError(output, task === 'square' ? multiply(matrix, b) : b);
      return check <= PRODUCT_TOLERANCE
        ? { check }
        : { check, error: `product off by ${formatCheck(check)}` };
    },
  };
}

function tables(results) {
  const rowOf = ({ problem, task }) => `${problem} ${task}`;
  return [
    comparisonTable(results, {
      title: 'µs per product or iteration (format, iterations, true residual or error)',
      rowOf,
      valueOf: ({ seconds, iterations = 1 }) => (1e6 * seconds) / iterations,
      detailsOf: ({ variant, iterations, check }) => [variant, iterations, formatCheck(check)],
    }),
    comparisonTable(results, {
      title: 'Set-up, from host arrays to the first product, ms',
      rowOf: ({ problem }) => problem,
      valueOf: ({ setup }) => 1e3 * setup,
    }),
    comparisonTable(
      results.filter(({ task }) => task !== 'spmv'),
      {
        title: 'Set-up plus one whole call, ms',
        rowOf,
        valueOf: ({ setup, seconds }) => 1e3 * (setup + seconds),
      },
    ),
  ];
}

const usualTasks = ['spmv', ...METHODS];
const irregular = ['mesh:1000000', 'powerlaw:1048576'];

runSuite({
  description: 'Times sparse products and unpreconditioned Krylov iterations in Prater and its peers.',
  peers: sparsePeers,
  tasks: [...usualTasks, 'square'],
  defaults: {
    gpu: { tasks: usualTasks, problems: [...grids([16, 32, 64, 128, 256]), ...irregular] },
    cpu: { tasks: usualTasks, problems: [...grids([32, 64, 100]), ...irregular] },
  },
  prepare,
  tables,
});
