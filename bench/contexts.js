// What Prater adds to the driver, or saves: queuing, transfers, the pipeline, and hops between contexts.
const { comparisonTable, formatNumber, markdownTable, SUBJECT } = require('./harness/report');
const { runSuite } = require('./harness/suite');
const { contextPeers } = require('./peers');

const BATCH = 200;
const CHUNKS = 32;
const SAMPLES = 101;
const ELEMENTS_PER_MIB = 2 ** 17;

// Every input holds its own indices.
const indices = (length) =>
  Array.from({ length: SAMPLES }, (_, k) => Math.floor((k * (length - 1)) / (SAMPLES - 1)));

/** For each kind of problem: the elements in a unit of its size, and what each task multiplies its input by. */
const kinds = {
  queue: { unit: 1, factors: { add: 2, axpy: 2 * BATCH, expr: 2 * BATCH } },
  transfer: {
    unit: ELEMENTS_PER_MIB,
    factors: { upload: 1, download: 1, 'upload-pinned': 1, 'download-pinned': 1 },
  },
  pipeline: { unit: ELEMENTS_PER_MIB, factors: { pinned: 1, reused: 1, fresh: 1 }, isPraterOnly: true },
  alternate: { unit: 1, factors: { alternate: 4 }, isPraterOnly: true },
};

function parseProblem(name) {
  const [, kind, size] = /^(\w+):([1-9]\d*)$/.exec(name) ?? [];
  if (!Object.hasOwn(kinds, kind))
    throw new Error(`Give KIND:SIZE, with one of ${Object.keys(kinds).join(', ')}.`);
  return { kind, length: size * kinds[kind].unit, ...kinds[kind] };
}

function prepare(name, options) {
  const { kind, length, factors, isPraterOnly } = parseProblem(name);
  const tasks = options.tasks.filter((task) => task in factors);
  const job = { tasks, kind, length, batch: BATCH, chunks: CHUNKS, samples: SAMPLES };
  return {
    inputs: {},
    notes: [],
    jobs: (peer) => (tasks.length > 0 && (peer === SUBJECT || !isPraterOnly) ? [job] : []),
    check(task, output) {
      const wrong = indices(length).filter((index, k) => output[k] !== factors[task] * index).length;
      return wrong === 0 ? { check: 0 } : { check: wrong, error: `${wrong} of ${SAMPLES} samples are wrong` };
    },
  };
}

function tables(results) {
  const rowOf = ({ problem, task }) => `${problem} ${task}`;
  const of = (kind) => results.filter(({ problem }) => problem.startsWith(`${kind}:`));
  const milliseconds = (...times) => times.map((seconds) => formatNumber(1e3 * seconds));
  const rows = (kind, cells) =>
    of(kind).map((result) => [rowOf(result), ...(result.error ? ['failed'] : cells(result))]);
  return [
    comparisonTable(of('queue'), {
      title: 'µs to queue one operation (and µs each, to completion)',
      rowOf,
      valueOf: ({ seconds }) => 1e6 * seconds,
      detailsOf: ({ completed }) => [formatNumber(1e6 * completed)],
    }),
    comparisonTable(of('transfer'), {
      title: 'ms per transfer (GB/s)',
      rowOf,
      valueOf: ({ seconds }) => 1e3 * seconds,
      detailsOf: ({ problem, seconds }) => [formatNumber((8e-9 * parseProblem(problem).length) / seconds)],
    }),
    markdownTable(
      `ms for ${CHUNKS} chunks`,
      ['', 'upload', 'compute', 'download', 'in turn', 'pipeline', 'in turn / pipeline'],
      rows('pipeline', ({ upload, compute, download, inTurn, seconds }) => [
        ...milliseconds(upload, compute, download, inTurn, seconds),
        `${(inTurn / seconds).toFixed(2)}×`,
      ]),
    ),
    markdownTable(
      'ms to double a vector on the device, then on the CPU, and bring it back',
      ['', 'ms', 'CPU context'],
      rows('alternate', ({ seconds, variant }) => [...milliseconds(seconds), variant]),
    ),
  ];
}

runSuite({
  description: 'Times queuing, transfers and the pipeline in Prater and in plain OpenCL calls.',
  peers: contextPeers,
  tasks: Object.values(kinds).flatMap(({ factors }) => Object.keys(factors)),
  defaults: {
    gpu: { problems: ['queue:100', 'transfer:1024', 'pipeline:32', 'alternate:1000000'], seconds: 0.3 },
    cpu: { problems: ['queue:100', 'transfer:256', 'pipeline:4', 'alternate:1000000'] },
  },
  prepare,
  tables,
});
