import { dtypes, isComplex, isDouble, isFloat, realOf, type DType } from '../dtype';

/**
 * The types `element` and `real`, and arithmetic that reads the same for real and complex elements.
 * Addition, subtraction and scaling by a `real` are C's own.
 */
export function arithmetic(dtype: DType): string {
  const types = `
    typedef ${dtypes[dtype].c} element;
    typedef ${dtypes[realOf(dtype)].c} real;`;
  return types + (isComplex(dtype) ? complexArithmetic : realArithmetic(dtype));
}

const realArithmetic = (dtype: DType): string => `
  #define from_real(a) (a)
  #define real_part(a) (a)
  #define conjugate(a) (a)
  #define magnitude(a) ${isFloat(dtype) ? 'fabs(a)' : '(real)abs(a)'}
  #define peak(a) magnitude(a)
  #define multiply(a, b) ((a) * (b))
  #define divide(a, b) ((a) / (b))
  static inline real squared(element a) { return a * a; }`;

const complexArithmetic = `
  static inline element from_real(real a) { return (element)(a, (real)0); }
  static inline real real_part(element a) { return a.x; }
  static inline element conjugate(element a) { return (element)(a.x, -a.y); }
  static inline real magnitude(element a) { return hypot(a.x, a.y); }
  static inline real peak(element a) { return fmax(fabs(a.x), fabs(a.y)); }
  static inline real squared(element a) { return a.x * a.x + a.y * a.y; }
  static inline element multiply(element a, element b) {
    return (element)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
  }
  // Smith's method, which never squares the divisor.
  static inline element divide(element a, element b) {
    if (b.y == 0) return a / b.x;
    if (fabs(b.x) >= fabs(b.y)) {
      const real ratio = b.y / b.x;
      return (element)(a.x + a.y * ratio, a.y - a.x * ratio) / (b.x + b.y * ratio);
    }
    const real ratio = b.x / b.y;
    return (element)(a.x * ratio + a.y, a.y * ratio - a.x) / (b.x * ratio + b.y);
  }`;

/** A constant of the real type of `dtype`, written so that a device without doubles accepts it. */
export function literal(dtype: DType, value: number): string {
  if (!isFloat(dtype)) return `(real)${BigInt(value)}${value >= 2 ** 63 ? 'UL' : ''}`;
  if (!Number.isFinite(value))
    return Number.isNaN(value) ? '(real)NAN' : value > 0 ? '(real)INFINITY' : '(real)-INFINITY';
  return (
    value.toExponential().replace('e+0', Number.isInteger(value) ? 'e0' : '') + (isDouble(dtype) ? '' : 'f')
  );
}

/** Converts a C expression between element types. A float that does not fit an integer saturates. */
export function converted(code: string, from: DType, to: DType): string {
  const { c } = dtypes[to];
  if (from === to) return code;
  if (isComplex(from)) return `convert_${c}(${code})`;
  if (isComplex(to)) return `(${c})(${converted(code, from, realOf(to))}, (${dtypes[realOf(to)].c})0)`;
  return isFloat(from) && !isFloat(to) ? `convert_${c}_sat(${code})` : `(${c})(${code})`;
}

/** A load from, or a value to store in, a view that may be `conjugated`. */
export const conjugatedIf = (conjugated: boolean | undefined, code: string, dtype: DType): string =>
  conjugated ? `(${code} * (${dtypes[dtype].c})(1, -1))` : code;
