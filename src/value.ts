// Single values from the host.
import { show } from './arguments';
import { dtypes, isComplex, isFloat, type Complex, type DType, type Numeric } from './dtype';
import { ArgumentError, DTypeError } from './errors';

export const isComplexNumber = (value: unknown): value is Complex =>
  typeof value === 'object' &&
  typeof (value as Complex | null)?.re === 'number' &&
  typeof (value as Complex).im === 'number';

/** Refuses a value that `dtype` cannot hold, rounding of floats aside. */
export function checkValue(value: unknown, dtype: DType): Numeric {
  if (typeof value === 'number' && dtype === 'float64') return value;
  if (isComplexNumber(value)) {
    // A copy, since a recording reads it later.
    if (isComplex(dtype)) return { re: value.re, im: value.im };
    throw new DTypeError(
      `The complex number ${show(value)} does not fit ${dtype}. Use a complex dtype, or .astype().`,
    );
  }
  if (typeof value !== 'number' && typeof value !== 'bigint')
    throw new ArgumentError(`Expected a number; got ${show(value)}.`);
  if (isFloat(dtype)) return Number(value);
  const { bytes, kind } = dtypes[dtype];
  const [low, high] =
    kind === 'signed' ? [-(2 ** (8 * bytes - 1)), 2 ** (8 * bytes - 1)] : [0, 2 ** (8 * bytes)];
  if ((typeof value === 'number' && !Number.isInteger(value)) || value < low || value >= high) {
    throw new DTypeError(`${value} does not fit ${dtype}. Use a wider or a floating dtype, or .astype().`);
  }
  return bytes === 8 ? BigInt(value) : Number(value);
}
