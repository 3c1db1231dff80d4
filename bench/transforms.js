// Fourier transforms, convolution, structured products and non-negative matrix factorization.
const { comparisonTable, formatCheck } = require('./harness/report');
const { runSuite } = require('./harness/suite');
const { transformPeers } = require('./peers');
const { relativeError } = require('./problems/host');
const { SAMPLES, expectedSamples, factorError, pattern } = require('./problems/transforms');

const TOLERANCE = 1e-9;
/** A factorization is timed until ‖A − WH‖ is this part of ‖A‖. */
const NMF_GOAL = 0.03;
/** ViennaCL transforms any length but a power of two in O(n²), and is spared more than so many terms. */
const MOST_SLOW_TERMS = 2.5e7;
/** ViennaCL's result in two dimensions is wrong for longer columns, which it reorders as if they were rows. */
const LONGEST_SIDE = 512;

const operations = [
  'fft',
  'rfft',
  'fft2',
  'convolve',
  'circulant',
  'toeplitz',
  'hankel',
  'vandermonde',
  'nmf',
];

function sets(device) {
  const [large, side, factored] =
    device === 'gpu' ? [2 ** 24, 4096, '2000x2000x16'] : [2 ** 22, 1024, '500x400x10'];
  const each = (operation, sizes) => sizes.map((size) => `${operation}:${size}`);
  return {
    fourier: [
      ...each('fft', [64, 512, 1000, 1009, 1024, 2 ** 16, 2 ** 20, 10 ** 6, 1000003, large]),
      ...each('fft', ['16384x64', `${side}x1024`, `${side}x1023`, `${side}x1009`]),
      ...each('rfft', [2 ** 20, `${side}x1024`]),
      ...each('fft2', ['256x256', '512x512', '1000x1000', `${side}x${side}`]),
    ],
    products: [
      ...each('convolve', ['1000000x32', '1000000x1000', '500000x500000']),
      ...['circulant', 'toeplitz', 'hankel'].flatMap((operation) => each(operation, [1024, 2 ** 18])),
      ...each('vandermonde', ['256x256', '4096x4096', '1000000x8']),
    ],
    nmf: [`nmf:${factored}`],
  };
}

/** A task is a case in full, as `operation:m:n:k:batch`, so that peers need only split it. */
function taskOf(name, device) {
  const [, operation, text] = /^(\w+):(\d+(?:x\d+){0,2})$/.exec(name) ?? [];
  if (!operations.includes(operation)) throw new Error(`${name} is no case; see bench/README.md`);
  const sizes = text.split('x').map(Number);
  const [m, n, k = 1] = sizes.length > 1 ? sizes : [1, ...sizes];
  const work = operation === 'convolve' ? m + n : m * n;
  const batch = operation === 'nmf' ? 1 : Math.min(50, Math.ceil((device === 'gpu' ? 1e7 : 5e4) / work));
  return [operation, m, n, k, batch].join(':');
}

function caseOf(task) {
  const [operation, m, n, k] = task.split(':').map((field) => Number(field) || field);
  return { operation, m, n, k };
}

const isQuick = (m, n) => m * n * n <= MOST_SLOW_TERMS || Number.isInteger(Math.log2(n));

function canRun(peer, { operation, m, n }) {
  if (peer !== 'viennacl-opencl') return peer === 'prater' || operation !== 'nmf';
  if (operation === 'fft2') return Math.max(m, n) <= LONGEST_SIDE;
  if (operation === 'vandermonde') return m === n;
  return ['convolve', 'nmf'].includes(operation) || isQuick(m, n);
}

function prepare(problem, options) {
  const tasks = problem
    .split('+')
    .flatMap((name) => sets(options.device)[name] ?? name)
    .map((name) => taskOf(name, options.device))
    .filter((task) => options.tasks.includes(caseOf(task).operation));
  const expected = {};
  return {
    inputs: { pattern },
    notes: [],
    jobs(peer) {
      const own = tasks.filter((task) => canRun(peer, caseOf(task)));
      return own.length > 0 ? [{ tasks: own, samples: SAMPLES, goal: NMF_GOAL }] : [];
    },
    check(task, output) {
      const given = caseOf(task);
      const [check, tolerance] =
        given.operation === 'nmf'
          ? [factorError(given, output), NMF_GOAL]
          : [relativeError(output, (expected[task] ??= expectedSamples(given))), TOLERANCE];
      return check <= tolerance ? { check } : { check, error: `result off by ${formatCheck(check)}` };
    },
  };
}

function rowOf({ task }) {
  const { operation, m, n, k } = caseOf(task);
  return `${operation} ${[m, n, k].filter((size) => size > 1).join('×')}`;
}

const problems = ['fourier+products+nmf'];

runSuite({
  description:
    'Times transforms, structured products and non-negative factorization in Prater and its peers.',
  peers: transformPeers,
  tasks: operations,
  defaults: { gpu: { problems }, cpu: { problems } },
  prepare,
  tables: (results) =>
    [
      ['ViennaCL', ({ peer }) => !['scipy', 'cupy'].includes(peer)],
      ['native libraries', ({ peer }) => peer !== 'viennacl-opencl'],
    ].map(([kind, isShown]) =>
      comparisonTable(results.filter(isShown), {
        title: `Beside ${kind}: µs per call`,
        rowOf,
        valueOf: ({ seconds }) => 1e6 * seconds,
        detailsOf: ({ iterations }) => [iterations && `${iterations} iterations`],
      }),
    ),
});
