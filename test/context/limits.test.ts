// The default device, made to report the limits of others.
import { failure } from '../support/numbers';

const DEVICE = {
  MAX_WORK_GROUP_SIZE: 0x1004,
  MAX_WORK_ITEM_SIZES: 0x1005,
  LOCAL_MEM_TYPE: 0x1022,
  LOCAL_MEM_SIZE: 0x1023,
};
const KERNEL = { WORK_GROUP_SIZE: 0x11b0 };

function override(binding, name, parameterAt, answers) {
  const ask = binding[name];
  binding[name] = (...args) => {
    const answer = answers[args[parameterAt]];
    return answer === undefined ? ask(...args) : BigUint64Array.from([answer].flat(), BigInt).buffer;
  };
}

/** A fresh copy of the library, and the sizes of the work-groups that it launches. */
function withLimits({ group, items = [group, group, group], kernel = group, localMemory }) {
  jest.resetModules();
  const binding = jest.requireActual('../../src/opencl/addon').addon();
  override(binding, 'info', 1, {
    [DEVICE.MAX_WORK_GROUP_SIZE]: group,
    [DEVICE.MAX_WORK_ITEM_SIZES]: items,
    [DEVICE.LOCAL_MEM_TYPE]: 1,
    [DEVICE.LOCAL_MEM_SIZE]: localMemory,
  });
  override(binding, 'workGroupInfo', 2, { [KERNEL.WORK_GROUP_SIZE]: kernel });
  const { CommandList } = jest.requireActual('../../src/opencl');
  const { launchGroups } = CommandList.prototype;
  const sizes = new Set();
  CommandList.prototype.launchGroups = function (kernel, groups, size) {
    sizes.add(size);
    return launchGroups.call(this, kernel, groups, size);
  };
  return { ...jest.requireActual('../../src'), sizes };
}

const oneToThousand = Array.from({ length: 1000 }, (_, i) => i + 1);

test.each([
  [{ group: 1 }, 1],
  [{ group: 12 }, 8],
  [{ group: 64 }, 64],
  [{ group: 1024, items: [8, 8, 8] }, 8],
  [{ group: 64, kernel: 12 }, 8],
])('limits %j give groups of %i', (limits, size) => {
  const { Vector, sizes, releaseContext } = withLimits(limits);
  expect(Vector.from(oneToThousand).sum()).toBe(500500);
  expect(sizes).toEqual(new Set([size]));
  releaseContext(0);
});

test("an Apple CPU's limits hold for generated and custom kernels", () => {
  const { Vector, sizes, releaseContext } = withLimits({ group: 1024, items: [1024, 1, 1], kernel: 128 });
  const x = Vector.from(oneToThousand);
  expect([x.sum(), sizes]).toEqual([500500, new Set([128])]);
  const kernel = x.context.program('kernel void idle(int unused) {}').kernel('idle');
  expect(() => kernel.launch({ global: 256, local: 256 }, 0)).toThrow(
    failure('ArgumentError', /at most 128/),
  );
  expect(() => kernel.launch({ global: [2, 2], local: [2, 2] }, 0)).toThrow(
    failure('ArgumentError', /1024×1×1/),
  );
  releaseContext(0);
});

test('groups shrink until they fit in local memory', () => {
  const { Vector, sizes, releaseContext } = withLimits({ group: 64, localMemory: 400 });
  expect([Vector.from(oneToThousand).sum(), sizes]).toEqual([500500, new Set([32])]);
  releaseContext(0);
});
