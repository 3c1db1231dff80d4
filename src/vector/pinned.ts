import { checkExtent } from '../arguments';
import { dtypes, type DType, type HostArrays } from '../dtype';
import { placement, type FactoryOptions } from './array';

/**
 * A zeroed host array that the context's devices read and write directly, at the full speed of their link.
 * It is slow to make and only the garbage collector frees it, so make few and reuse them.
 */
export function pinnedArray<D extends DType = 'float64'>(
  length: number,
  options: FactoryOptions<D> = {},
): HostArrays[D] {
  const [dtype, context] = placement(options, 'float64');
  const { bytes, array } = dtypes[dtype];
  const memory = context.runtime.staging.allocate(checkExtent(length, 'A length') * bytes);
  new Uint8Array(memory).fill(0);
  return new array(memory) as HostArrays[D];
}
