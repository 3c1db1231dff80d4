// Dense work that is bound by arithmetic: matrix products, triangular solves and factorizations.
const { comparisonTable, formatCheck, formatNumber } = require('./harness/report');
const { runSuite } = require('./harness/suite');
const { gemmPeers } = require('./peers');
const { relativeError } = require('./problems/host');
const { Random } = require('./problems/random');

const SAMPLES = 101;

// Stored element (i, j) of an operand is the pattern's at i·pitch + j + 1000·operand, so no peer needs large files.
const pattern = new Random(1).array(10007, -0.5, 0.5);
const stored = (operand, pitch) => (i, j) => pattern[(i * pitch + j + 1000 * operand) % pattern.length];
const operandOf = (operand, rows, columns, isTransposed) =>
  isTransposed ? (i, j) => stored(operand, rows)(j, i) : stored(operand, columns);

const sampled = (length) =>
  Array.from({ length: SAMPLES }, (_, k) => Math.floor((k * (length - 1)) / (SAMPLES - 1)));

function sum(count, term) {
  let total = 0;
  for (let k = 0; k < count; k++) total += term(k);
  return total;
}

/** A peer gives evenly spaced elements of the product. */
function productError({ m, n, k, form }, output) {
  const [a, b] = [operandOf(0, m, k, form[0] === 't'), operandOf(1, k, n, ['nt', 'tt'].includes(form))];
  const expected = sampled(m * n).map((at) => sum(k, (p) => a(Math.floor(at / n), p) * b(p, at % n)));
  return relativeError(output, expected);
}

/** A peer gives the solution for the last right-hand side. This is its backward error in evenly spaced rows. */
const solutionError =
  (entryOf) =>
  ({ m, n }, x) => {
    const [entry, b] = [entryOf(m), stored(1, n)];
    const errors = sampled(m).map(
      (i) =>
        Math.abs(sum(m, (j) => entry(i, j) * x[j]) - b(i, n - 1)) /
        sum(m, (j) => Math.abs(entry(i, j) * x[j])),
    );
    return Math.max(...errors);
  };

const general = (m) => stored(0, m);
const lower = (m) => (i, j) => (j > i ? 0 : general(m)(i, j) + (i === j) * m);
const definite = (m) => (i, j) => stored(0, 1)(i, j) + (i === j) * m;

const productFlops = ({ m, n, k }) => 2 * m * n * k;
const operations = {
  dgemm: { flops: productFlops, error: productError, tolerance: 1e-11 },
  sgemm: { flops: productFlops, error: productError, tolerance: 1e-4 },
  trsm: { flops: ({ m, n }) => m * m * n, error: solutionError(lower), tolerance: 1e-12 },
  // The margin is for ViennaCL, which does not pivot.
  lu: { flops: ({ m }) => (2 / 3) * m ** 3, error: solutionError(general), tolerance: 1e-8 },
  cholesky: { flops: ({ m }) => m ** 3 / 3, error: solutionError(definite), tolerance: 1e-12 },
  qr: { flops: ({ m }) => (4 / 3) * m ** 3, error: solutionError(general), tolerance: 1e-12 },
};

const canRun = {
  'viennacl-opencl': ({ operation }) => !['cholesky', 'qr'].includes(operation),
  clblast: ({ operation, form }) => operation.endsWith('gemm') && form !== 'strided',
};

const shapes = [
  ...['16', '64', '127', '256', '512', '1000:tn', '1000:nt', '1000:tt', '1000:strided', '100:strided'],
  ...['100000x8x8', '100000x32x32', '8x100000x8', '8x8x100000:tn', '64x64x20000:tn'],
  ...['2000x2000x8', '2000x4x2000', '4x2000x2000'],
];

function sets(device) {
  const [even, odd, factored] = device === 'gpu' ? [4096, 4001, 8192] : [1024, 1001, 2048];
  return {
    square: ['dgemm', 'sgemm'].flatMap((name) => [`${name}:${even}`, `${name}:${odd}`]),
    shapes: [
      ...shapes.map((shape) => `dgemm:${shape}`),
      ...['64x1', '2000x1', '64x64', '1000x1000'].map((shape) => `trsm:${shape}`),
      ...[64, 256, 1000].map((size) => `lu:${size}`),
    ],
    factors: ['lu', 'cholesky', 'qr'].map((name) => `${name}:${factored}`),
  };
}

/** A task is a case in full, as `operation:m:n:k:form:batch`, so that peers need only split it. */
function taskOf(name, device) {
  const [, operation, sizes, form = 'nn'] =
    /^(\w+):(\d+(?:x\d+){0,2})(?::(tn|nt|tt|strided))?$/.exec(name) ?? [];
  if (!Object.hasOwn(operations, operation)) throw new Error(`${name} is no case; see bench/README.md`);
  const [m, n = operation.endsWith('gemm') ? m : 1, k = m] = sizes.split('x').map(Number);
  const isQueued = operation.endsWith('gemm') || operation === 'trsm';
  const work = operations[operation].flops({ m, n, k }) * (operation === 'trsm' ? 1000 : 1);
  const batch = isQueued ? Math.min(50, Math.ceil((device === 'gpu' ? 1e10 : 1e7) / work)) : 1;
  return [operation, m, n, k, form, batch].join(':');
}

function caseOf(task) {
  const [operation, m, n, k, form] = task.split(':');
  return { operation, m: Number(m), n: Number(n), k: Number(k), form };
}

function prepare(problem, options) {
  const names = problem.split('+').flatMap((name) => sets(options.device)[name] ?? name);
  const tasks = names
    .map((name) => taskOf(name, options.device))
    .filter((task) => options.tasks.includes(caseOf(task).operation));
  return {
    inputs: { pattern },
    notes: [],
    jobs(peer) {
      const own = tasks.filter((task) => canRun[peer]?.(caseOf(task)) ?? true);
      return own.length > 0 ? [{ tasks: own, samples: SAMPLES }] : [];
    },
    check(task, output) {
      const { error, tolerance } = operations[caseOf(task).operation];
      const check = error(caseOf(task), output);
      return check <= tolerance ? { check } : { check, error: `result off by ${formatCheck(check)}` };
    },
  };
}

function rowOf({ task }) {
  const { operation, m, n, k, form } = caseOf(task);
  const sizes = operation.endsWith('gemm') ? [m, n, k] : operation === 'trsm' ? [m, n] : [m];
  return `${operation} ${sizes.join('×')}${form === 'nn' ? '' : ` ${form}`}`;
}

function rate({ task, seconds }) {
  const { flops } = operations[caseOf(task).operation];
  return formatNumber(flops(caseOf(task)) / seconds / 1e9);
}

const problems = ['square', 'shapes', 'factors'];

runSuite({
  description: 'Times matrix products, triangular solves and factorizations in Prater and its peers.',
  peers: gemmPeers,
  tasks: Object.keys(operations),
  defaults: { gpu: { problems }, cpu: { problems } },
  prepare,
  tables: (results) =>
    [
      ['OpenCL libraries', ({ peer }) => !['scipy', 'cupy'].includes(peer)],
      ['native libraries', ({ peer }) => ['prater', 'scipy', 'cupy'].includes(peer)],
    ].map(([kind, isShown]) =>
      comparisonTable(results.filter(isShown), {
        title: `Beside ${kind}: µs per call (GFLOP/s)`,
        rowOf,
        valueOf: ({ seconds }) => 1e6 * seconds,
        detailsOf: (result) => [rate(result)],
      }),
    ),
});
