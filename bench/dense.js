// Dense work that is bound by memory or by latency: BLAS 1 and 2, fused expressions and transposition, in float64.
const { comparisonTable, formatCheck, formatNumber } = require('./harness/report');
const { runSuite } = require('./harness/suite');
const { densePeers } = require('./peers');
const { relativeError } = require('./problems/host');
const { Random } = require('./problems/random');

const ALPHA = 0.75;
const SAMPLES = 101;
const TOLERANCE = 1e-9;

// Every operand repeats this pattern from a place of its own, so that no peer needs gigabytes of input files.
const pattern = new Random(1).array(10007, -0.5, 1);
const [x, y, a, b] = [0, 1, 2, 3].map((operand) => (k) => pattern[(k + 1000 * operand) % pattern.length]);

function sum(count, term) {
  let total = 0;
  for (let k = 0; k < count; k++) total += term(k);
  return total;
}

const sampled = (length, element) =>
  Array.from({ length: SAMPLES }, (_, k) => element(Math.floor((k * (length - 1)) / (SAMPLES - 1))));
const period = (n) => Array.from({ length: Math.min(n, pattern.length) }, (_, k) => x(k));
const firstGreatest = (values) => values.indexOf(Math.max(...values));

/** For each task: the numbers that it must move for each element, and its result. */
const tasksByKind = {
  vector: {
    axpy: [3, (n) => sampled(n, (i) => ALPHA * x(i) + y(i))],
    fused: [3, (n) => sampled(n, (i) => ALPHA * x(i) + x(i) * y(i))],
    sine: [3, (n) => sampled(n, (i) => ALPHA * x(i) + Math.sin(y(i)))],
    dot: [2, (n) => [sum(n, (i) => x(i) * y(i))]],
    norm: [1, (n) => [Math.sqrt(sum(n, (i) => x(i) ** 2))]],
    max: [1, (n) => [Math.max(...period(n))]],
    iamax: [1, (n) => [firstGreatest(period(n).map(Math.abs))]],
    scan: [
      2,
      (n) =>
        sampled(
          n,
          (i) =>
            sum(pattern.length, x) * Math.floor((i + 1) / pattern.length) + sum((i + 1) % pattern.length, x),
        ),
    ],
  },
  matrix: {
    gemv: [1, (m, n) => sampled(m, (i) => sum(n, (j) => a(i * n + j) * x(j)))],
    'gemv-t': [1, (m, n) => sampled(n, (j) => sum(m, (i) => a(i * n + j) * y(i)))],
    'row-sums': [1, (m, n) => sampled(m, (i) => sum(n, (j) => a(i * n + j)))],
    ger: [2, (m, n) => sampled(m * n, (k) => b(k) + ALPHA * y(Math.floor(k / n)) * x(k % n))],
    add: [3, (m, n) => sampled(m * n, (k) => a(k) + b(k))],
    transpose: [2, (m, n) => sampled(m * n, (k) => a((k % m) * n + Math.floor(k / m)))],
    'add-t': [3, (m, n) => sampled(m * n, (k) => a((k % m) * n + Math.floor(k / m)) + b(k))],
  },
};

function parseProblem(name) {
  const [, strided, size] = /^(strided:)?([1-9]\d*(?:x[1-9]\d*)?)$/.exec(name) ?? [];
  if (!size) throw new Error('Give a length or ROWSxCOLUMNS, perhaps after "strided:".');
  const shape = size.split('x').map(Number);
  const tasks = shape.length === 1 ? tasksByKind.vector : tasksByKind.matrix;
  return { shape, tasks, step: strided ? 2 : 1, elements: shape[0] * (shape[1] ?? 1) };
}

function prepare(name, options) {
  const { shape, tasks, step, elements } = parseProblem(name);
  const batch = Math.min(Math.ceil(options.device === 'gpu' ? 3 + 5e7 / elements : 1e7 / elements), 200);
  const chosen = options.tasks.filter((task) => task in tasks);
  return {
    inputs: { pattern },
    notes: [],
    jobs: () =>
      chosen.length > 0 ? [{ tasks: chosen, shape, step, batch, alpha: ALPHA, samples: SAMPLES }] : [],
    check(task, output) {
      // Any of several equal magnitudes will do, as ViennaCL does not always give the first.
      if (task === 'iamax') output[0] %= pattern.length;
      const check = relativeError(output, tasks[task][1](...shape));
      return check <= TOLERANCE ? { check } : { check, error: `off by ${formatCheck(check)}` };
    },
  };
}

function bandwidth({ problem, task, seconds }) {
  const { tasks, elements } = parseProblem(problem);
  return formatNumber((8e-9 * tasks[task][0] * elements) / seconds);
}

const small = ['1000', '100003', '64x64', '1001x1001'];

runSuite({
  description: 'Times dense vector and matrix-vector operations in Prater and ViennaCL.',
  peers: densePeers,
  tasks: Object.values(tasksByKind).flatMap(Object.keys),
  defaults: {
    gpu: {
      problems: [
        ...small,
        '67108864',
        'strided:4000037',
        '8192x8192',
        '8191x8193',
        '250000x8',
        '8x250000',
        'strided:2001x2001',
      ],
    },
    cpu: {
      problems: [
        ...small,
        '16777216',
        'strided:1000003',
        '4096x4096',
        '100000x8',
        '8x100000',
        'strided:1001x1001',
      ],
    },
  },
  prepare,
  tables: (results) => [
    comparisonTable(results, {
      title: 'µs per call (GB/s of the data that must move)',
      rowOf: ({ problem, task }) => `${problem} ${task}`,
      valueOf: ({ seconds }) => 1e6 * seconds,
      detailsOf: (result) => [bandwidth(result)],
    }),
  ],
});
