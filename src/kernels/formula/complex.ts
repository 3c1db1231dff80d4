// Complex elementary functions on their principal branches, where the sign of a zero picks the side of a cut.
// The inverse functions and tanh follow Kahan, "Branch cuts for complex elementary functions" (1987).
import { dtypes, isDouble, type DType } from '../../dtype';
import { literal } from '../arithmetic';

/** For each of these names, `complex_NAME` takes and gives one `element`. */
export const complexFunctionNames =
  'sqrt exp log log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh'.split(' ');

export function complexFunctions(dtype: DType): string {
  const constant = (value: number): string => literal(dtype, value);
  return `
    #define HALF ${constant(0.5)}
    // Squares of numbers between 1 / BIG and BIG neither overflow nor underflow.
    #define BIG ${constant(isDouble(dtype) ? 2 ** 500 : 2 ** 60)}
    static inline element times_i(element z) { return (element)(-z.y, z.x); }
    static inline element over_i(element z) { return (element)(z.y, -z.x); }
    // A zero stays one when the other factor has overflowed.
    static inline real scaled(real a, real factor) { return a == 0 ? a * sign(factor) : a * factor; }
    static inline real range_scale(element z) { return peak(z) > BIG ? 1 / BIG : peak(z) < 1 / BIG ? BIG : 1; }

    static inline element complex_sqrt(element z) {
      if (isinf(z.y)) return (element)((real)INFINITY, z.y);
      if (z.x == 0 && z.y == 0) return (element)((real)0, z.y);
      const real scale = range_scale(z);
      const real larger = sqrt((fabs(z.x * scale) + magnitude(z * scale)) * HALF) / sqrt(scale);
      const real smaller = fabs(z.y) / (2 * larger);
      return z.x >= 0 ? (element)(larger, copysign(smaller, z.y)) : (element)(smaller, copysign(larger, z.y));
    }
    static inline element from_polar(real length, real cosine, real sine) {
      return length == 0 ? (element)0 : (element)(length * cosine, scaled(sine, length));
    }
    static inline element complex_exp(element z) { return from_polar(exp(z.x), cos(z.y), sin(z.y)); }
    static inline element complex_log(element z) {
      const real larger = peak(z), smaller = fmin(fabs(z.x), fabs(z.y)), scale = range_scale(z);
      const real length = larger > HALF && larger < 2 && !any(isnan(z))
        ? log1p((larger - 1) * (larger + 1) + smaller * smaller) * HALF
        : log(magnitude(z * scale)) - log(scale);
      return (element)(length, atan2(z.y, z.x));
    }
    static inline element complex_log2(element z) { return complex_log(z) * ${constant(Math.LOG2E)}; }
    static inline element complex_log10(element z) { return complex_log(z) * ${constant(Math.LOG10E)}; }
    // Small whole powers are products, so that i² is exactly -1.
    static inline element complex_pow(element base, element exponent) {
      if (exponent.y == 0 && fabs(exponent.x) <= 100 && exponent.x == trunc(exponent.x)) {
        element result = from_real(1);
        for (int bits = fabs(exponent.x); bits != 0; bits >>= 1, base = multiply(base, base)) {
          if (bits & 1) result = multiply(result, base);
        }
        return exponent.x < 0 ? divide(from_real(1), result) : result;
      }
      if (base.x == 0 && base.y == 0) return (element)(exponent.x > 0 ? 0 : NAN);
      return complex_exp(multiply(exponent, complex_log(base)));
    }
    static inline element complex_square(element z) { return multiply(z, z); }
    static inline real complex_angle(element z) { return atan2(z.y, z.x); }
    static inline element complex_sign(element z) { return z.x == 0 && z.y == 0 ? z : z / magnitude(z); }

    static inline element complex_sinh(element z) {
      return (element)(sinh(z.x) * cos(z.y), scaled(sin(z.y), cosh(z.x)));
    }
    static inline element complex_cosh(element z) {
      return (element)(cosh(z.x) * cos(z.y), scaled(sin(z.y), sinh(z.x)));
    }
    static inline element complex_tanh(element z) {
      if (fabs(z.x) > ${constant(-Math.log(dtypes[dtype].epsilon) / 2 + 1)}) {
        return (element)(sign(z.x), 4 * sin(z.y) * cos(z.y) * exp(-2 * fabs(z.x)));
      }
      const real tangent = tan(z.y), secant2 = 1 + tangent * tangent, sine = sinh(z.x);
      return (element)(secant2 * cosh(z.x) * sine, tangent) / (1 + secant2 * sine * sine);
    }
    static inline element complex_sin(element z) { return over_i(complex_sinh(times_i(z))); }
    static inline element complex_cos(element z) { return complex_cosh(times_i(z)); }
    static inline element complex_tan(element z) { return over_i(complex_tanh(times_i(z))); }

    // Far from 0, where the products below could overflow, the inverse functions grow like log(2z).
    static inline real far_growth(element z) { return complex_log(z).x + ${constant(Math.LN2)}; }
    static inline element complex_asin(element z) {
      if (peak(z) > BIG) return (element)(atan2(z.x, fabs(z.y)), copysign(far_growth(z), z.y));
      const element below = complex_sqrt((element)(1 - z.x, -z.y)), above = complex_sqrt((element)(1 + z.x, z.y));
      return (element)(atan2(z.x, multiply(below, above).x), asinh(multiply(conjugate(below), above).y));
    }
    static inline element complex_acos(element z) {
      if (peak(z) > BIG) return (element)(atan2(fabs(z.y), z.x), copysign(far_growth(z), -z.y));
      const element below = complex_sqrt((element)(1 - z.x, -z.y)), above = complex_sqrt((element)(1 + z.x, z.y));
      return (element)(2 * atan2(below.x, above.x), asinh(multiply(conjugate(above), below).y));
    }
    static inline element complex_atanh(element z) {
      const real x = fabs(z.x), distance = hypot(1 - x, z.y);
      if (peak(z) > BIG) {
        return (element)(any(isinf(z)) ? 0 : divide(from_real(1), z).x, copysign(${constant(Math.PI / 2)}, z.y));
      }
      const real growth = distance < HALF
        ? (log(hypot(1 + x, z.y)) - log(distance)) * HALF
        : log1p(4 * x / (distance * distance)) / 4;
      return (element)(copysign(growth, z.x), atan2(2 * z.y, (1 - x) * (1 + x) - z.y * z.y) * HALF);
    }
    static inline element complex_asinh(element z) { return over_i(complex_asin(times_i(z))); }
    static inline element complex_atan(element z) { return over_i(complex_atanh(times_i(z))); }
    static inline element complex_acosh(element z) {
      const element angle = complex_acos(z);
      return (element)(fabs(angle.y), copysign(angle.x, z.y));
    }`;
}
