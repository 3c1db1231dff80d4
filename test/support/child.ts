import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const root = join(__dirname, '../..');

/** Runs Node in the package's folder, where `require('prater')` loads dist/. */
export function runNode(args, env = {}, streams = {}) {
  const options = {
    cwd: root,
    env: { ...process.env, ...env },
    timeout: 150_000,
    killSignal: 'SIGKILL',
    ...streams,
  };
  const { status, signal, stdout, stderr, error } = spawnSync(process.execPath, args, options);
  if (status === null && signal === null) throw new Error(`Node did not start: ${error?.message}`);
  return { status, signal, stdout: String(stdout), stderr: String(stderr) };
}

/** Runs the body of an async function with `prater` in scope, in a process that must end well. Gives what it returns. */
export function inChild(body, env = {}) {
  const script = `const prater = require('prater');
    (async () => { ${body} })().then((result) => console.log(JSON.stringify(result ?? null)));`;
  const { status, signal, stdout, stderr } = runNode(['-e', script], env);
  if (status !== 0) throw new Error(`The process ended with ${signal ?? status}.\n${stderr}`);
  return JSON.parse(stdout.trim().split('\n').at(-1) || 'null');
}

/** A folder that is removed when the test file ends. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'prater-test-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  return folder;
}
