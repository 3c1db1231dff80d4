import { dtypes, isComplex, isDouble, isFloat, realOf, type DType } from '../dtype';

/**
 * The types `element` and `real`, and arithmetic that reads the same for real and complex elements.
 * Addition, subtraction and scaling by a `real` are C's own.
 */
export function arithmetic(dtype: DType): string {
  const types = `
    typedef ${dtypes[dtype].c} element;
    typedef ${dtypes[realOf(dtype)].c} real;`;
  return types + (isComplex(dtype) ? magnitudeOf(dtype) + complexArithmetic : realArithmetic(dtype));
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

/** A CPU driver's `hypot` takes ten times as long as scaling by a power of two, which also keeps the squares in range. */
function magnitudeOf(dtype: DType): string {
  const [big, shrink, grow] = isDouble(dtype) ? [500, -600, 700] : [50, -70, 90];
  const power = (exponent: number): string => literal(dtype, 2 ** exponent);
  return `
    static inline real magnitude(element a) {
      #if defined(__x86_64__) || defined(__aarch64__)
      const real x = fabs(a.x), y = fabs(a.y), larger = x > y ? x : y;
      if (x + y < ${power(big)} && larger > ${power(-big)}) return sqrt(x * x + y * y);
      const real scale = larger > 1 ? ${power(shrink)} : ${power(grow)};
      return isinf(x) || isinf(y) ? INFINITY : sqrt((x * scale) * (x * scale) + (y * scale) * (y * scale)) / scale;
      #else
      return hypot(a.x, a.y);
      #endif
    }`;
}

const complexArithmetic = `
  static inline element from_real(real a) { return (element)(a, (real)0); }
  static inline real real_part(element a) { return a.x; }
  static inline element conjugate(element a) { return (element)(a.x, -a.y); }
  static inline real peak(element a) { return fmax(fabs(a.x), fabs(a.y)); }
  static inline real squared(element a) { return a.x * a.x + a.y * a.y; }
  static inline element multiply(element a, element b) {
    return (element)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
  }
  // Smith's method, which never squares the divisor.
  static inline element divide(element a, element b) {
    if (b.y == 0) return a / b.x;
    // Turning both by a right angle makes the divisor's real part the larger, with no branch to mispredict.
    const element turn = (element)(1, -1);
    a = select(a.yx * turn, a, (element)fabs(b.x) >= fabs(b.y));
    b = select(b.yx * turn, b, (element)fabs(b.x) >= fabs(b.y));
    const real ratio = b.y / b.x;
    return (element)(a.x + a.y * ratio, a.y - a.x * ratio) / (b.x + b.y * ratio);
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
