// The cost model weighs methods by the device's size and style, so a test of one choice has to name its machine.
import { CostModel } from '../../src/solvers/auto/costs';

/** Until mocks are restored, methods are chosen as on a CPU with two cores. */
export function assumeSmallCpu() {
  const { of } = CostModel;
  jest.spyOn(CostModel, 'of').mockImplementation((system, ...rest) => {
    const context = { profile: { ...system.context.profile, style: 'cpu' }, device: { computeUnits: 2 } };
    return of({ A: system.A, dtype: system.dtype, distribution: system.distribution, context }, ...rest);
  });
}
