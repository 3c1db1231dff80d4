import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, temporaryFolder } from '../../support/child';

export const folder = temporaryFolder();

/** Starts Node on several ranks, with the launcher that scripts/test-on has named. A job that hangs fails the test. */
export function launch(ranks, args, launcher = process.env.PRATER_TEST_MPIRUN) {
  const [program, ...flags] = launcher.split(' ');
  const options = { cwd: root, env: process.env, timeout: 100_000, encoding: 'utf8' };
  const { error, status, stdout, stderr } = spawnSync(
    program,
    [...flags, '-n', ranks, process.execPath, ...args],
    options,
  );
  if (error) throw error;
  return { status, stdout, stderr };
}

/** The rank's share of the Laplacian of a line of 60 points, which begins at row `start`. */
const prelude = `
  const prater = require(${JSON.stringify(root)});
  const world = prater.mpiWorld();
  const { rank, size } = world;
  const [start, end] = [rank, rank + 1].map((part) => (60 * part) / size);
  const rows = Array.from({ length: end - start }, (_, k) => [-1, 0, 1].map((step) => start + k + step));
  const line = () => prater.DistributedMatrix.fromLocalRows(world, {
    rowPointers: Array.from({ length: rows.length + 1 }, (_, row) => 3 * row),
    columnIndices: rows.flat().map((column) => Math.min(Math.max(column, 0), 59)),
    values: rows.flat().map((column, k) => (k % 3 === 1 ? 2 : column < 0 || column > 59 ? 0 : -1)),
  });
  const ones = Array(60).fill(1);
  const outcomeOf = (work) => Promise.resolve().then(work).then(
    () => 'returned',
    (error) => ({ name: error.name, message: error.message, isOurs: error instanceof prater.PraterError }),
  );`;

/** Runs the body of an async function on every rank. `results` has what each returned. */
export function onRanks(ranks, body, launcher?) {
  const place = mkdtempSync(join(folder, 'job-'));
  const script = join(place, 'job.js');
  writeFileSync(
    script,
    `${prelude}
    (async () => { ${body} })().then((result) => require('fs').writeFileSync(__dirname + '/' + rank, JSON.stringify(result ?? null)));`,
  );
  const job = launch(ranks, [script], launcher);
  const files = Array.from({ length: ranks }, (_, rank) => join(place, String(rank)));
  return {
    ...job,
    results: files.map((file) => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined)),
  };
}

export function expectSuccess(job) {
  if (job.status !== 0) throw new Error(`The job ended with status ${job.status}.\n${job.stderr}`);
  return job;
}
