import { currentDevice } from '../../src';
import {
  CLBuffer,
  CLContext,
  CLEvent,
  CLQueue,
  CommandList,
  Device,
  devices,
  platforms,
} from '../../src/opencl';
import { addon } from '../../src/opencl/addon';
import { errorFor } from '../../src/opencl/status';
import { failure } from '../support/numbers';

const device = currentDevice();
const context = CLContext.create([device]);
const queue = context.createQueue(device, { profiling: true });

afterAll(() => [queue, context].forEach((object) => object.dispose()));

test('platforms and devices are described, and compare by identity', () => {
  expect(platforms()[device.platform.index].devices(device.type)).toContain(device);
  expect(devices({ type: device.type })).toContain(device);
  expect(Device.adopt(device.handle)).toBe(device);
  expect(device.name).toMatch(/^\S[^\0]*\S$/);
  expect(device.limits.maxWorkItemSizes.length).toBeGreaterThanOrEqual(3);
  expect(device.limits.maxAllocation).toBeLessThanOrEqual(device.limits.globalMemory);
  for (const how of [{}, { equally: 0 }, { counts: null }, { affinity: 'l9' }, { equally: 1, counts: [1] }])
    expect(() => device.partition(how)).toThrow(failure('ArgumentError'));
});

test('a command list fills, launches and copies, as often as asked', async () => {
  using program = context.createProgram(
    'kernel void add(global int* x, int step) { x[get_global_id(0)] += step; }',
  );
  await program.build([device]);
  using kernel = program.createKernel('add');
  using a = context.createBuffer(16);
  using b = context.createBuffer(16);
  queue.submit(new CommandList().fill(a, 0, 16, 'int32', -1).fill(b, 0, 16, 'int8', 0));
  const commands = new CommandList();
  for (let step = 1; step <= 20; step++)
    commands
      .launch(kernel, { global: [2], offset: [1] })
      .buffer(a)
      .scalar('int32', step);
  using end = queue.submitWithEvent(commands.copy(a, 0, b, 4, 12), 3);
  await end.wait();
  const values = new Int32Array(4);
  queue.read(b, values).dispose();
  expect([...values]).toEqual([0, -1, 629, 629]);

  using again = CLEvent.adopt(end.handle);
  expect([again.done, again.times]).toEqual([true, end.times]);
  expect(() => program.createKernel('sub')).toThrow(
    expect.objectContaining({
      name: 'OpenCLError',
      call: 'clCreateKernel',
      status: 'CL_INVALID_KERNEL_NAME',
    }),
  );
});

test('an adopted reference outlives the first, and a disposed one is an error', () => {
  const first = context.createBuffer(8);
  using second = CLBuffer.adopt(first.handle);
  using sameQueue = CLQueue.adopt(queue.handle);
  first.dispose();
  first.dispose();
  sameQueue.write(second, Float64Array.of(1)).dispose();
  expect([second.bytes, second.contextHandle, sameQueue.device]).toEqual([8, context.handle, device]);
  expect(() => first.handle).toThrow(failure('DisposedError'));
  expect(() => queue.read(first, new Uint8Array(1))).toThrow(failure('DisposedError'));
});

test('a transfer must fit, and one that does not block needs pinned memory', async () => {
  using buffer = context.createBuffer(8);
  expect(() => queue.write(buffer, new Uint8Array(8), { offset: 1 })).toThrow(failure('ShapeError'));
  expect(() => queue.write(buffer, new Uint8Array(1), { offset: -1 })).toThrow(failure('ArgumentError'));
  expect(() => queue.write(buffer, [1])).toThrow(failure('ArgumentError', /typed array/));
  expect(() => queue.read(buffer, new Uint8Array(8), { blocking: false })).toThrow(
    failure('ArgumentError', /pinned/),
  );
  const pinned = new Int32Array(context.allocatePinned(queue, 8));
  queue.write(buffer, Int32Array.of(4, 5)).dispose();
  queue.read(buffer, pinned, { blocking: false }).dispose();
  await queue.finish();
  expect([...pinned]).toEqual([4, 5]);
});

test('a malformed command list is refused', () => {
  using buffer = context.createBuffer(64);
  const { words, length } = new CommandList().fill(buffer, 0, 8, 'int32', 1);
  const submit = (list, count) => () => addon().submit(queue.id, Float64Array.from(list), count, 1, false);
  for (let count = 1; count < length; count++)
    expect(submit(words, count)).toThrow(failure('ArgumentError', /ends inside/));
  expect(submit([9], 1)).toThrow(failure('ArgumentError', /unknown operation/));
  expect(submit([2], 2)).toThrow(failure('ArgumentError'));
  expect(submit([0, buffer.id], 2)).toThrow(failure('ArgumentError', /another kind/));
  expect(() => queue.submit(new CommandList().fill(buffer, 64, 8, 'int32', 1))).toThrow(
    failure('OpenCLError'),
  );
});

test.each([
  [-1, 'CL_DEVICE_NOT_FOUND'],
  [-11, 'CL_BUILD_PROGRAM_FAILURE'],
  [-19, 'CL_KERNEL_ARG_INFO_NOT_AVAILABLE'],
  [-30, 'CL_INVALID_VALUE'],
  [-54, 'CL_INVALID_WORK_GROUP_SIZE'],
  [-70, 'CL_INVALID_DEVICE_QUEUE'],
  [-1001, 'CL_PLATFORM_NOT_FOUND_KHR'],
  [-9999, 'status -9999'],
])('status %i is named %s', (code, status) => {
  expect(errorFor('call', code)).toMatchObject({ status });
});
