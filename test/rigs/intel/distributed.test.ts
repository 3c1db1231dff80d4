import { deviceGroup, devices, distribute, gallery, Matrix, solve } from '../../../src';
import { scratchContexts } from '../../context/support';
import { residualOf, sideFor } from '../../distributed/support';

const newContext = scratchContexts();
const onTwoPlatforms = () => {
  const group = deviceGroup(devices().map((device) => newContext({ devices: [device] }).id));
  expect(new Set(group.contexts.map(({ device }) => device.platform)).size).toBe(2);
  return group;
};

test('one solve runs on two platforms, weighted by their speeds', async () => {
  using A = gallery.poisson([20, 20]);
  const b = sideFor(A);
  using dA = distribute(A, onTwoPlatforms());
  expect(dA.rowStarts[1]).toBeGreaterThan(0);
  expect(dA.rowStarts[1]).toBeLessThan(400);
  using result = await solve(dA, b);
  expect(residualOf(A, result.x, b)).toBeLessThan(1e-8);
});

test('so does one dense product', async () => {
  using A = Matrix.from([
    [1, 2],
    [3, 4],
  ]);
  using product = await onTwoPlatforms().matmul(A, A, { weights: [1, 1] });
  expect([...product.readSync()]).toEqual([7, 10, 15, 22]);
});
