import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

// The scripts run in a mock project whose PATH holds only stubs, so nothing real is installed.

let root;
beforeEach(() => {
  root = fs.mkdtempSync(path.join(os.tmpdir(), 'prater setup '));
});
afterEach(() => fs.rmSync(root, { recursive: true }));

const lock = (version) => JSON.stringify({ packages: { '': {}, 'node_modules/a': { version } } });
const logging = (name, rest = '') => `#!/bin/sh\necho "> ${name} $*" >&2\n${rest}`;
const printing = (text) => `#!/bin/sh\necho ${text}`;

const readyMachine = {
  'package.json': JSON.stringify({ engines: { node: '>=20.12' } }),
  'package-lock.json': lock('1.0.0'),
  'node_modules/.package-lock.json': lock('1.0.0'),
  'dist/index.js': 'exports.devices = () => [{}];',
  'dist/cli/main.js': 'console.log(process.argv.slice(2).join());',
  'vendors/gpu.icd': '',
  'bin/c++': '#!/bin/sh',
  'bin/cmake': '#!/bin/sh',
  'bin/make': '#!/bin/sh',
  'bin/ldconfig': printing('libOpenCL.so.1'),
  'bin/id': printing(0),
  'bin/npm': logging('npm'),
  'bin/apt-get': logging('apt-get'),
  'bin/sudo': logging('sudo'),
};

/** Runs a script on the ready machine with some files changed, or removed by null. */
function run(changes = {}, script = 'setup', ...args) {
  for (const [name, text] of Object.entries({ ...readyMachine, ...changes })) {
    if (text === null) continue;
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), text, { mode: 0o755 });
  }
  fs.cpSync(path.join(__dirname, '../../scripts'), path.join(root, 'scripts'), { recursive: true });
  const tools = execFileSync('bash', ['-c', 'type -P bash env dirname'], { encoding: 'utf8' })
    .trim()
    .split('\n');
  for (const tool of tools) fs.symlinkSync(tool, path.join(root, 'bin', path.basename(tool)));
  fs.symlinkSync(process.execPath, path.join(root, 'bin/node'));

  const env = { PATH: path.join(root, 'bin'), OCL_ICD_VENDORS: path.join(root, 'vendors') };
  const result = spawnSync(path.join(root, 'scripts', script), args, {
    env,
    cwd: os.tmpdir(),
    encoding: 'utf8',
  });
  return { ...result, commands: result.stderr.match(/(?<=^> ).*/gm) ?? [] };
}

const install = 'apt-get install --yes --no-install-recommends';

test('a ready machine only builds', () => {
  expect(run()).toMatchObject({ status: 0, commands: ['npm run build'] });
});

test('a bare machine is told what is missing, and then gets it', () => {
  const absent = ['bin/c++', 'bin/cmake', 'bin/make', 'vendors/gpu.icd', 'node_modules/.package-lock.json'];
  const result = run({
    ...Object.fromEntries(absent.map((name) => [name, null])),
    'bin/ldconfig': printing(''),
  });
  expect(result.stderr).toMatch(/^Prater needs these[^>]*compiler[^>]*PoCL[^>]*Installing/);
  expect(result.commands).toEqual([
    'apt-get update',
    `${install} g++ cmake make opencl-c-headers ocl-icd-libopencl1 pocl-opencl-icd`,
    'npm ci --include=dev --ignore-scripts --no-audit --no-fund',
    'npm run build',
  ]);
});

test('a user other than root goes through sudo', () => {
  const { commands } = run({ 'bin/cmake': null, 'bin/id': printing(1000) });
  expect(commands[1]).toBe(`sudo env DEBIAN_FRONTEND=noninteractive ${install} cmake`);
});

test('a driver with no device is joined by PoCL', () => {
  const { commands } = run({ 'dist/index.js': 'exports.devices = () => [];' });
  expect(commands).toEqual(['npm run build', 'apt-get update', `${install} pocl-opencl-icd`]);
});

test('modules that differ from the lock file are installed again', () => {
  expect(run({ 'package-lock.json': lock('1.0.1') }).commands[0]).toMatch(/^npm ci/);
});

test.each([
  [{ 'bin/make': null, 'bin/id': printing(1000), 'bin/sudo': null }, /As root, run: .* make/],
  [{ 'bin/make': null, 'bin/apt-get': null }, /Make[^]*its package manager/],
  [{ 'bin/make': null, 'bin/apt-get': logging('apt-get', 'exit 100') }, /installation failed/],
  [{ 'package.json': JSON.stringify({ engines: { node: '>=100.1' } }) }, /recent Node/],
])('set-up stops with advice (%#)', (changes, advice) => {
  const { status, stderr, commands } = run(changes);
  expect([status, stderr]).toEqual([1, expect.stringMatching(advice)]);
  expect(commands).not.toContain('npm run build');
});

test('demo prints only the demo to standard output', () => {
  expect(run({ 'bin/npm': printing('built') }, 'demo', '--json').stdout).toBe('demo,--json\n');
});

test('test passes on its arguments and its status', () => {
  const result = run({ 'bin/npm': logging('npm', '[ "$1" != test ] || exit 3') }, 'test', 'vector');
  expect(result).toMatchObject({ status: 3, commands: ['npm run build', 'npm test -- vector'] });
});
