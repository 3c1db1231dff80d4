const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { readArray, writeArray } = require('./arrays');
const { parseOptions } = require('./options');
const { runPeer } = require('./peer-process');
const { SUBJECT, failureNotes } = require('./report');

/** Runs one process of a peer and checks its outputs. Each task of the job gets at least one result. */
function runJob({ suite, options, folder, about }, problem, peer, { label, ...job }) {
  const settings = { folder, device: options.device, seconds: options.seconds, ...job };
  const { lines, failure } = runPeer(suite.peers[peer], settings, options.timeout);
  about[peer] ??= lines.find((line) => line.about)?.about;

  const results = lines
    .filter((line) => line.task)
    .map(({ output, ...line }) => {
      if (line.error) return line;
      const verdict = problem.check(line.task, readArray(folder, output, Float64Array), peer);
      fs.rmSync(path.join(folder, output));
      return { ...line, ...verdict };
    });
  // A process that died may have had further variants of any task to come.
  const unfinished = job.tasks.filter((task) => failure || !results.some((result) => result.task === task));
  results.push(...unfinished.map((task) => ({ task, error: failure ?? 'gave no result' })));
  return results.map((result) => ({
    peer,
    ...result,
    variant: [label, result.variant].filter(Boolean).join(' '),
  }));
}

function runProblem(run, name) {
  const problem = run.suite.prepare(name, run.options);
  for (const [file, array] of Object.entries(problem.inputs)) writeArray(run.folder, file, array);
  run.notes.push(...problem.notes.map((note) => `${name}: ${note}`));

  return run.options.peers.flatMap((peer) => {
    const start = performance.now();
    const results = problem.jobs(peer).flatMap((job) => runJob(run, problem, peer, job));
    console.error(`${name}, ${peer}: ${((performance.now() - start) / 1000).toFixed(1)} s`);
    return results.map((result) => ({ problem: name, ...result }));
  });
}

function printReport({ suite, about, notes }, results) {
  const list = (title, items) =>
    items.length > 0 && [`## ${title}`, '', ...items.map((item) => `- ${item}`)].join('\n');
  const peers = Object.entries(about).map(([peer, text]) => `${peer}: ${text ?? 'did not start'}`);
  const sections = [
    list('Peers', peers),
    ...suite.tables(results),
    list('Notes', [...notes, ...failureNotes(results)]),
  ];
  console.log(sections.filter(Boolean).join('\n\n'));
}

/** Runs a suite, as bench/README.md describes it, with the flags on the command line. */
async function runSuite(suite) {
  const options = parseOptions(suite);
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'prater-bench-'));
  // The inputs can take gigabytes, so they must go after an interrupt too.
  process.on('exit', () => fs.rmSync(folder, { recursive: true }));
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.on(signal, () => process.exit(128 + os.constants.signals[signal]));

  const run = { suite, options, folder, about: {}, notes: [] };
  const results = [];
  for (const name of options.problems) {
    try {
      results.push(...runProblem(run, name));
    } catch (error) {
      console.error(`${name}: ${error.message}`);
      run.notes.push(`${name} was not run: ${error.message.split('\n')[0]}`);
      process.exitCode = 1;
    }
    // Written after each problem, so that a run that is cut short keeps its figures.
    const record = { options, peers: run.about, notes: run.notes, results };
    if (options.json) fs.writeFileSync(options.json, JSON.stringify(record, null, 2));
    await sleep(1); // Signal handlers run only while the event loop turns.
  }
  printReport(run, results);
  if (results.some((result) => result.peer === SUBJECT && result.error)) process.exitCode = 1;
}

module.exports = { runSuite };
