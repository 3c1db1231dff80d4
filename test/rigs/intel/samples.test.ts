import { runNode } from '../../support/child';

// No other rig takes the branch of the sample that enqueues from the device.
test('the samples of custom kernels run', () => {
  expect(runNode(['scripts/check-samples.js', 'docs/kernels.md'])).toMatchObject({ status: 0 });
});
