// A survey of the public operations: where Prater is furthest from its peer or from the memory's speed, and how cost grows.
const { SUBJECT, formatCheck, formatNumber, markdownTable } = require('./harness/report');
const { runSuite } = require('./harness/suite');
const catalogue = require('./operations/catalogue');
const { operationPeers } = require('./peers');
const { relativeError } = require('./problems/host');
const { mesh } = require('./problems/mesh');
const { Random } = require('./problems/random');

/** Wide enough for two iterative solutions with residuals of 1e-8. */
const TOLERANCE = 1e-4;
/** Growth is shown from this multiple of the job's, and from sizes that noise does not explain. */
const STEEP = { excess: 1.5, seconds: 1e-3, deviceBytes: 2 ** 20, hostBytes: 2 ** 25 };

function shuffled(length, random) {
  const order = new Int32Array(length);
  for (let k = 0; k < length; k++) {
    const other = Math.floor(random.uniform() * (k + 1));
    order[k] = order[other];
    order[other] = k;
  }
  return order;
}

function prepare(problem, options) {
  const size = Number(problem);
  if (!(Number.isInteger(size) && size >= 1000)) throw new Error('give a number of elements, from 1000');
  const random = new Random(size);
  const [S, T] = [15, 200].map((share) => mesh(Math.max(50, Math.floor(size / share)), random));
  const named = (name, matrix) => Object.entries(matrix).map(([part, array]) => [`${name}-${part}`, array]);
  const references = new Map();
  return {
    inputs: {
      numbers: random.array(2 * size, -1, 1),
      order: shuffled(S.rowPointers.length - 1, random),
      entryOrder: shuffled(S.values.length, random),
      ...Object.fromEntries([...named('S', S), ...named('T', T)]),
    },
    notes: [],
    jobs: () => [{ tasks: options.tasks, size, samples: 101 }],
    /** The first peer's result is the reference for the second's. */
    check(task, output) {
      if (output.length === 0) return {};
      if (!references.has(task)) references.set(task, output);
      const reference = references.get(task);
      const isSame = output.every((value, k) => value === reference[k]);
      const check = isSame ? 0 : relativeError(output, reference);
      return check <= TOLERANCE ? { check } : { check, error: `result off by ${formatCheck(check)}` };
    },
  };
}

const milliseconds = (seconds) => (seconds ? formatNumber(1000 * seconds) : '-');
const times = (ratio) => (ratio ? `${formatNumber(ratio)}×` : '-');

function gapTable(problem, results) {
  const ours = results.filter(({ peer }) => peer === SUBJECT);
  const streams = ours.filter(({ task }) => ['clone', 'add', 'axpy'].includes(task));
  const bandwidth = Math.max(0, ...streams.map(({ bytes, seconds }) => bytes / seconds));
  const rows = ours.map(({ task, seconds, first, bytes }) => {
    const twin = results.find((other) => other.task === task && other.peer !== SUBJECT);
    const [toPeer, toLimit] = [seconds / twin?.seconds, (seconds * bandwidth) / bytes];
    const cells = [task, ...[first, seconds, twin?.seconds].map(milliseconds), times(toPeer), times(toLimit)];
    return { toPeer: toPeer || 0, toLimit: toLimit || 0, cells };
  });
  return markdownTable(
    `${problem} elements, in ms${bandwidth ? `, with a limit of ${formatNumber(bandwidth / 1e9)} GB/s` : ''}`,
    ['', 'first call', 'Prater', 'peer', 'Prater / peer', 'Prater / limit'],
    rows.sort((a, b) => b.toPeer - a.toPeer || b.toLimit - a.toLimit).map(({ cells }) => cells),
  );
}

function growthTable(lesser, greater) {
  const rows = greater.flatMap((after) => {
    const before = lesser.find(({ task }) => task === after.task);
    if (!before) return [];
    const factor = after.problem / before.problem;
    const { growth } = catalogue[after.task];
    const allowed = { seconds: factor ** growth, deviceBytes: factor ** Math.min(growth, 4 / 3) };
    return Object.entries({ ...allowed, hostBytes: allowed.deviceBytes }).flatMap(([figure, job]) => {
      const ratio = after[figure] / Math.max(before[figure], STEEP[figure] / factor);
      return ratio > STEEP.excess * job ? [[after.task, figure, times(ratio), times(job)]] : [];
    });
  });
  const title = 'Growing faster than the job, between the last two sizes';
  return markdownTable(title, ['', 'figure', 'growth', 'the job'], rows) || `## ${title}\n\nNothing.`;
}

function tables(all) {
  const results = all.filter(({ error, absent }) => !error && !absent);
  const problems = [...new Set(results.map(({ problem }) => problem))];
  const at = (size) => results.filter(({ problem }) => problem === size);
  const ours = problems.map((size) => at(size).filter(({ peer }) => peer === SUBJECT));
  return [
    ...problems.map((size) => gapTable(size, at(size))),
    problems.length > 1 && growthTable(...ours.slice(-2)),
  ];
}

runSuite({
  description: 'Times the public operations beside SciPy or CuPy, and ranks them by how far behind they are.',
  peers: operationPeers,
  tasks: Object.keys(catalogue),
  defaults: {
    gpu: { problems: ['1237', '1000003', '10000019'], seconds: 0.02 },
    cpu: { problems: ['1237', '200003', '2000003'], seconds: 0.05 },
  },
  prepare,
  tables,
});
