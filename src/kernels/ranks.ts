// Floats as integers of the same order. Compilers vectorize an integer minimum, but not one that must keep a NaN.
import { dtypes, isDouble, type DType } from '../dtype';

/** The signed integer type that is as wide as a real floating one. */
export const rankDType = (dtype: DType): DType => (isDouble(dtype) ? 'int64' : 'int32');

/** `rank_of` puts a NaN at the rank `nan`, which should be `LEAST_RANK` or `GREATEST_RANK`; `ranked` undoes it. */
export function ranks(dtype: DType): string {
  const [float, integer] = [dtypes[dtype].c, dtypes[rankDType(dtype)].c];
  return `
    #define LEAST_RANK ${integer.toUpperCase()}_MIN
    #define GREATEST_RANK ${integer.toUpperCase()}_MAX
    #define INFINITE_RANK ${isDouble(dtype) ? '0x7ff0000000000000L' : '0x7f800000'}
    static inline ${integer} mirrored(${integer} bits) { return bits < 0 ? bits ^ GREATEST_RANK : bits; }
    static inline ${float} ranked(${integer} rank) { return as_${float}(mirrored(rank)); }
    static inline ${integer} rank_of(${float} value, ${integer} nan) {
      const ${integer} bits = as_${integer}(value);
      return (bits & GREATEST_RANK) > INFINITE_RANK ? nan : mirrored(bits);
    }`;
}
