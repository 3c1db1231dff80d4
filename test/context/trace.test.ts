import { expr, Vector } from '../../src';
import { failure } from '../support/numbers';
import { list, scratchContexts } from './support';

const newContext = scratchContexts();

test('a trace holds every command in order, and exports in the Trace Event Format', async () => {
  const context = newContext();
  const x = Vector.zeros(100_000, { context: context.id });
  const trace = await context.trace(async () => {
    await x
      .write(new Float64Array(x.length))
      .assign(expr`${x} + 1`)
      .read();
  });
  expect(trace.entries.map(({ name, queue, bytes }) => [name, queue, bytes])).toEqual([
    ['upload', 'upload', 800_000],
    ['fused', 'compute 0', undefined],
    ['download', 'download', 800_000],
  ]);

  const { traceEvents } = JSON.parse(JSON.stringify(trace.toChromeTrace()));
  const label = (name, where) => traceEvents.find((event) => event.name === name && where(event)).args.name;
  const spans = traceEvents.filter(({ ph }) => ph === 'X');
  expect(
    spans.map(({ name, ts, dur, pid, tid }) => ({
      name,
      start: ts,
      duration: dur,
      device: { name: label('process_name', (event) => event.pid === pid) },
      queue: label('thread_name', (event) => event.tid === tid),
    })),
  ).toEqual(
    trace.entries.map((entry) => ({ ...entry, bytes: undefined, device: { name: entry.device.name } })),
  );
});

test('a long trace is complete, and work around it keeps its order', () => {
  const context = newContext();
  const x = Vector.zeros(1, { context: context.id });
  const count = context.record(() => x.assign(expr`${x} + 1`));
  count.replay(1000);
  expect(context.traceSync(() => count.replay(2500)).entries).toHaveLength(2500);
  count.replay(1000);
  expect([list(x), context.queue.cl.profiling]).toEqual([[4500], false]);
});

test('a trace that cannot be taken says why', async () => {
  const context = newContext();
  await expect(context.trace(() => context.traceSync(() => 0))).rejects.toEqual(
    failure('ContextError', /being traced/),
  );
  expect(context.traceSync(() => 0).entries).toEqual([]);
  expect(context.queue.handle).toBeGreaterThan(0n);
  expect(() => context.traceSync(() => 0)).toThrow(failure('ContextError', /profiling/));
});
