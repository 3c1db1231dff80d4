import { createContext, deviceGroup, devices, distribute, gallery, solveSync } from '../../../src';
import { setProfile } from '../../../src/context/profile';
import { residualOf, sideFor } from '../../distributed/support';

test("one solve runs a CPU's kernels in one part, and a GPU's in the other", () => {
  setProfile(devices()[1], { style: 'gpu', groupSize: 32 });
  const group = deviceGroup(devices().map((device) => createContext({ devices: [device] }).id));
  // Both blocks are large enough to be stored by diagonals, whose two kernels take different parameters.
  using A = gallery.poisson([16, 16, 16]);
  using dA = distribute(A, group);
  const b = sideFor(A);
  expect(residualOf(A, solveSync(dA, b).x, b)).toBeLessThan(1e-8);
});
