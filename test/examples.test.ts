import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runNode, temporaryFolder } from './support/child';

const folder = temporaryFolder();

test('contexts.js doubles a vector on each platform', () => {
  const { status, stdout } = runNode(['examples/contexts.js']);
  const sums = stdout.match(/\d+$/gm).map(Number);
  expect([status, sums]).toEqual([0, sums.map((_, index) => 2000 * 2 ** index)]);
});

test('pipeline.js streams 32 chunks and saves their timeline', () => {
  const file = join(folder, 'trace.json');
  const total = Array.from({ length: 32 }, (_, x) => 2 * x * x + x).reduce((a, b) => a + b);
  expect(runNode(['examples/pipeline.js', file])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(` ${total}.`),
  });
  const { traceEvents } = JSON.parse(readFileSync(file, 'utf8'));
  expect(traceEvents.filter(({ name }) => name === 'polynomial')).toHaveLength(32);
});

test('deblur.js recovers every bar', () => {
  const { status, stdout } = runNode(['examples/deblur.js', '2048']);
  expect(status).toBe(0);
  expect(stdout).toMatch(/Blurred: [1-9]\d+ of 256 .*\nRestored .*: 0 misread/);
});
