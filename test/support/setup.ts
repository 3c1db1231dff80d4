// PRATER_TEST_STYLE=gpu runs the GPU form of every kernel on whatever device the tests use.
import { setProfile } from '../../src/context/profile';
import { devices } from '../../src/opencl/device';
import fc from 'fast-check';

fc.configureGlobal({ seed: 20270102, numRuns: 25 });

if (process.env.PRATER_TEST_STYLE === 'gpu') {
  for (const device of devices()) setProfile(device, { style: 'gpu', groupSize: 32 });
}
