import { setImmediate } from 'node:timers/promises';
import { expr, pinnedArray, pipeline } from '../../src';
import { CLQueue } from '../../src/opencl';
import { scratchContexts } from '../context/support';
import { failure } from '../support/numbers';

const newContext = scratchContexts();
const LENGTH = 2 ** 17;
const double = (input, output) => output.assign(expr`2 * ${input}`);
const distinct = (values) => [...new Set(values)];
const upTo = (count) => Array.from({ length: count }, (_, index) => index);

test('chunks of any length and kind come back in order', async () => {
  expect(await pipeline([[1, 2], new Float32Array([3]), [], [4]], double)).toEqual([
    new Float64Array([2, 4]),
    new Float32Array([6]),
    new Float64Array(),
    new Float64Array([8]),
  ]);
  expect(await pipeline([], double)).toEqual([]);
});

test.each([
  ['ordinary', 6, (length) => new Float64Array(length)],
  ['pinned', 6, pinnedArray],
  ['ordinary', 2, (length) => new Float64Array(length)],
])('one reused %s array streams through a device with room for %i chunks', async (_, room, make) => {
  const context = newContext({ memoryLimit: room * 8 * LENGTH });
  const [source, ...targets] = upTo(4).map(() => make(LENGTH, { context: context.id }));
  async function* chunks() {
    for (const value of upTo(20)) yield source.fill(value);
  }
  const seen = [];
  const collected = await pipeline(chunks(), double, {
    context: context.id,
    out: (index) => targets[index % 3],
    onResult: async (result, index) => {
      await setImmediate();
      seen.push([index, ...distinct(result)]);
    },
  });
  expect([seen, collected]).toEqual([upTo(20).map((index) => [index, 2 * index]), []]);
  expect(context.stats.bytesInUse).toBe(0);
});

test('each stage has its own queue, and an output may differ in length and dtype', async () => {
  const context = newContext();
  const chunks = upTo(3).map((value) => new Float64Array(2 * LENGTH).fill(value));
  const options = {
    context: context.id,
    outputDType: 'int32',
    out: (_, length) => new Int32Array(length / 2),
  };
  let results;
  const { entries } = await context.trace(async () => {
    results = await pipeline(
      chunks,
      (input, output) => output.assign(input.slice(LENGTH).astype('int32')),
      options,
    );
  });
  expect(results.map((result) => [result.length, ...distinct(result)])).toEqual(
    upTo(3).map((value) => [LENGTH, value]),
  );
  expect(distinct(entries.map(({ queue }) => queue)).sort()).toEqual(['compute 0', 'download', 'upload']);
});

test("transfer queues get no markers, which would hold up NVIDIA's kernels", async () => {
  const context = newContext();
  const marker = jest.spyOn(CLQueue.prototype, 'marker');
  await pipeline(Array(6).fill(new Float64Array(LENGTH)), double, { context: context.id });
  expect(distinct(marker.mock.contexts)).toEqual([context.queue.cl]);
  marker.mockRestore();
});

test('a failure closes the source and frees the device', async () => {
  const context = newContext();
  const closed = jest.fn();
  function* endless() {
    try {
      for (;;) yield [1];
    } finally {
      closed();
    }
  }
  const compute = (input, output, index) => (index < 5 ? double(input, output) : output.assign([1, 2]));
  await expect(pipeline(endless(), compute, { context: context.id })).rejects.toEqual(failure('ShapeError'));
  expect([closed.mock.calls.length, context.stats.bytesInUse]).toEqual([1, 0]);
});

test('bad arguments are named', async () => {
  await expect(pipeline(3, double)).rejects.toEqual(failure('ArgumentError', /iterable/));
  await expect(pipeline(new Float64Array(2), double)).rejects.toEqual(failure('ArgumentError', /array/));
  await expect(pipeline([[1]])).rejects.toEqual(failure('ArgumentError', /function/));
  await expect(pipeline([[1]], double, { depth: 2 })).rejects.toEqual(failure('ArgumentError', /depth/));
  await expect(pipeline([[1]], double, { out: () => new Int8Array(1) })).rejects.toEqual(
    failure('DTypeError'),
  );
});
