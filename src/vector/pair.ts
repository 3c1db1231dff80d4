import type { Resources } from '../resources';
import { checkVector } from './checks';
import { isHostData, type HostData } from './host';
import type { FactoryOptions } from './placement';
import { Vector } from './vector';

/**
 * Two operands as vectors of one dtype and context. Host data follows the other operand if that is on the device, and
 * else `options`. What is uploaded goes to `owner`.
 */
export function vectorPair(
  x: Vector | HostData,
  y: Vector | HostData,
  owner: Resources,
  options: FactoryOptions = {},
): [Vector, Vector] {
  const onDevice = (operand: Vector | HostData, placement: FactoryOptions): Vector =>
    isHostData(operand) ? owner.own(Vector.from(operand, placement)) : checkVector(operand, 'Each operand');
  const model = onDevice(isHostData(y) ? x : y, options);
  const other = model.checkCompanion(
    onDevice(isHostData(y) ? y : x, { dtype: model.dtype, context: model.context.id }),
  );
  return isHostData(y) ? [model, other] : [other, model];
}
