// Work that is cut short: by a signal, by Ctrl-C or by a full disk.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import {
  createContext,
  currentDevice,
  eigs,
  eigsh,
  gallery,
  lobpcg,
  solve,
  SparseMatrix,
  svds,
  Vector,
} from '../../src';
import { root, temporaryFolder } from '../support/child';

const folder = temporaryFolder();

/** A file that holds "old", in a folder of its own. */
function oldFile(name) {
  const home = mkdtempSync(join(folder, 'home-'));
  const path = join(home, name);
  writeFileSync(path, 'old');
  const expectIntact = () => expect([readdirSync(home), readFileSync(path, 'utf8')]).toEqual([[name], 'old']);
  return { home, path, expectIntact };
}

describe('an abort at any moment rejects with its reason, and leaves no memory behind', () => {
  const context = createContext({ devices: [currentDevice()] });
  const A = gallery.poisson([60, 60], { context: context.id });
  const b = Vector.ones(3600, { context: context.id });
  const file = join(folder, 'poisson.mtx');
  A.saveSync(file);

  test.each(
    Object.entries({
      CG: (signal) => solve(A, b, { signal, method: 'cg', preconditioner: 'none' }),
      'GMRES with AMG': (signal) => solve(A, b, { signal, method: 'gmres', preconditioner: 'amg' }),
      'the direct method': (signal) => solve(A, b, { signal, method: 'direct' }),
      eigsh: (signal) => eigsh(A, { signal, k: 1, rtol: 1e-3 }),
      eigs: (signal) => eigs(A, { signal, k: 1, rtol: 1e-3 }),
      svds: (signal) => svds(A, { signal, k: 1, rtol: 1e-3 }),
      lobpcg: (signal) => lobpcg(A, { signal, k: 1, which: 'largest', rtol: 1e-2 }),
      load: (signal) => SparseMatrix.load(file, { signal, context: context.id }),
    }),
  )('%s', async (_, start) => {
    // The matrix keeps its packed form and its transpose.
    (await start()).dispose();
    const { bytesInUse } = context.stats;
    const ends = new Set();
    for (let turns = 0; !ends.has('finished'); turns = Math.ceil(1.5 * turns + 1)) {
      const controller = new AbortController();
      const end = start(controller.signal).then(
        (result) => (result.dispose(), 'finished'),
        (reason) => reason,
      );
      for (let turn = 0; turn < turns; turn++) await setImmediate();
      controller.abort('aborted');
      ends.add(await end);
      expect(context.stats.bytesInUse).toBe(bytesInUse);
    }
    expect([...ends]).toEqual(['aborted', 'finished']);
  });
});

test.each([
  ['vector', () => Vector.random(1e6)],
  ['sparse matrix', () => gallery.poisson([1e6])],
])('the old file survives an abort while a %s is saved', async (_, make) => {
  const { home, path, expectIntact } = oldFile('x.mtx');
  const controller = new AbortController();
  const watcher = watch(home, () => controller.abort('aborted'));
  await expect(make().save(path, { signal: controller.signal })).rejects.toBe('aborted');
  watcher.close();
  expectIntact();
});

test.each(['x.mtx', 'x.npy', 'x.mtx.gz'])('the old %s survives a disk that takes no more', (name) => {
  const { path, expectIntact } = oldFile(name);
  const script = `const x = require('prater').Vector.random(1e6), path = process.argv[1];
    try { x.saveSync(path); } catch (error) { console.log(error.name, error.code); }
    x.save(path).catch((error) => console.log(error.name, error.code));`;
  const limited = ['-c', 'ulimit -f 4096 && exec "$@"', 'bash', process.execPath, '-e', script, path];
  expect(String(spawnSync('bash', limited, { cwd: root, env: process.env }).stdout)).toBe(
    'FileError EFBIG\n'.repeat(2),
  );
  expectIntact();
});

test('a full device is named as such', async () => {
  await expect(Vector.ones(9).save('/dev/full')).rejects.toThrow(/no space left.*Free some space/);
});

describe('Ctrl-C', () => {
  const node = (...args) => spawn(process.execPath, args, { cwd: root, env: process.env });

  test.each([
    [
      'a blocking solve',
      `prater.solveSync(prater.gallery.poisson([1e7]), x, { method: 'cg', preconditioner: 'none' })`,
    ],
    ['queued work', `for (;;) x.assign(prater.expr\`sin(\${x})\`)`],
    [
      'the compiler',
      `for (let n = 0; ; n++) x.context.program(\`kernel void k(global int* x) { *x = \${n}; } // include\`).kernel('k')`,
    ],
  ])('ends %s', async (_, endless) => {
    const start = `const prater = require('prater'), x = prater.Vector.ones(1e7); console.log(x.sum());`;
    const child = node('-e', `${start} ${endless}`);
    await once(child.stdout, 'data');
    setTimeout(() => child.kill('SIGINT'), 200);
    expect(await once(child, 'exit')).toEqual([null, 'SIGINT']);
  });

  test('leaves the old output, and no other file, when the command line is saving', async () => {
    const { home, path, expectIntact } = oldFile('x.mtx.gz');
    const [matrix, rhs] = [join(folder, 'identity.mtx'), join(folder, 'b.npy')];
    SparseMatrix.identity(1e6).saveSync(matrix);
    Vector.random(1e6).saveSync(rhs);
    const child = node('dist/cli/main.js', 'solve', matrix, '-b', rhs, '-o', path, '-m', 'cg', '-p', 'none');
    const watcher = watch(home, () => (child.kill('SIGINT'), watcher.close()));
    expect(await once(child, 'exit')).toEqual([null, 'SIGINT']);
    expectIntact();
  });
});
