// Logarithms, powers and their kin without calls, tables or branches. PoCL's own keep a loop out of the SIMD lanes,
// and take 4 to 70 times as long. All work in double precision.
import { isDouble, type DType } from '../../dtype';

const realNames = new Set('log log2 log10 log1p exp2 expm1 pow sinh cosh hypot'.split(' '));

/** Whether `branchless_NAME` stands in for the built-in function. In single precision, PoCL's own tanh is the faster. */
export function hasBranchlessForm(name: string, domain: string, dtype: DType): boolean {
  return domain === 'float' && (realNames.has(name) || (name === 'tanh' && isDouble(dtype)));
}

const factorial = (n: number): number => (n < 2 ? 1 : n * factorial(n - 1));

/** The first terms of a power series, by Horner's rule. */
const series = (x: string, terms: number, coefficient: (power: number) => number): string =>
  Array.from({ length: terms }, (_, power) => coefficient(power).toExponential()).reduceRight(
    (inner, next) => `fma(${inner}, ${x}, ${next})`,
  );

/** Twice the precision, as the sum of two doubles. That is what keeps 10³ and log₁₀ 1000 exact. */
const wideArithmetic = `
  typedef struct { double high, low; } wide;
  INLINED wide wide_of(double high, double low) { return (wide){high, low}; }
  // The first has the greater exponent, or is 0.
  INLINED wide wide_sum(wide a, wide b) {
    const double high = a.high + b.high;
    return wide_of(high, (a.high - high) + b.high + (a.low + b.low));
  }
  INLINED wide wide_product(wide a, wide b) {
    const double high = a.high * b.high;
    return wide_of(high, fma(a.high, b.high, -high) + fma(a.high, b.low, a.low * b.high));
  }
  INLINED double narrowed(wide a) { return a.high + a.low; }
  #define WIDE_LN2 wide_of(M_LN2, 2.3190468138462996e-17)
  #define WIDE_LOG2E wide_of(M_LOG2E, 2.0355273740931033e-17)
  #define WIDE_LOG10E wide_of(M_LOG10E, 1.098319650216765e-17)
  #define WIDE_TWO_THIRDS wide_of(2.0 / 3, 3.700743415417188e-17)`;

const logarithms = `
  // For a finite x = m·2^k > 0 with m within √2 of 1: k log 2 + 2 atanh(s), where s = (m - 1) / (m + 1).
  INLINED wide wide_log(double x) {
    const bool is_subnormal = x < DBL_MIN;
    const long bits = as_long(is_subnormal ? x * 0x1p54 : x);
    const long exponent = (bits - as_long(M_SQRT1_2)) >> 52;
    const double m = as_double(bits - (exponent << 52)), k = (int)exponent - (is_subnormal ? 54 : 0);
    const double divisor = m + 1, reciprocal = 1 / divisor, ratio = (m - 1) * reciprocal;
    const wide s = wide_of(ratio, (fma(-ratio, divisor, m - 1) - ratio * (m - (divisor - 1))) * reciprocal);
    const wide square = wide_product(s, s);
    const double z = square.high, rest = z * ${series('z', 11, (power) => 2 / (2 * power + 5))};
    const wide odd_powers = wide_product(wide_product(square, s), wide_sum(WIDE_TWO_THIRDS, wide_of(rest, 0)));
    const wide of_m = wide_sum(wide_of(2 * s.high, 2 * s.low), odd_powers);
    return wide_sum(wide_product(wide_of(k, 0), WIDE_LN2), of_m);
  }
  INLINED double log_in_range(double x, double value) {
    return x > 0 ? (x < INFINITY ? value : x) : x == 0 ? -INFINITY : NAN;
  }
  INLINED double branchless_log(double x) { return log_in_range(x, narrowed(wide_log(x))); }
  INLINED double branchless_log2(double x) { return log_in_range(x, narrowed(wide_product(wide_log(x), WIDE_LOG2E))); }
  INLINED double branchless_log10(double x) { return log_in_range(x, narrowed(wide_product(wide_log(x), WIDE_LOG10E))); }
  INLINED double branchless_log1p(double x) {
    const double sum = 1 + x, lost = x > 1 ? 1 - (sum - x) : x - (sum - 1);
    const wide value = wide_log(sum);
    return sum == 1 ? x : log_in_range(sum, value.high + (value.low + lost / sum));
  }`;

const exponentials = `
  // The value 2^k (1 + rest). Beyond ±800 the exponential is out of range anyway.
  typedef struct { int k; wide rest; } exponential;
  INLINED exponential exponential_of(wide x) {
    const bool is_far = !(fabs(x.high) < 800);
    const double near = is_far ? copysign(800.0, x.high) : x.high, k = rint(near * M_LOG2E);
    const double r = fma(-k, M_LN2, near), low = is_far ? 0 : fma(-k, WIDE_LN2.low, x.low);
    const double higher_powers = r * r * ${series('r', 13, (power) => 1 / factorial(power + 2))};
    return (exponential){(int)k, wide_of(r, fma(low, 1 + r + higher_powers, higher_powers))};
  }
  INLINED double power_of_two(int k) { return as_double((long)(k + 1023) << 52); }
  // Two factors, since one may not be representable.
  INLINED double times_power_of_two(double x, int k) { return x * power_of_two(k >> 1) * power_of_two(k - (k >> 1)); }
  INLINED double wide_exp(wide x, int doublings) {
    const exponential e = exponential_of(x);
    const double value = times_power_of_two(narrowed(wide_sum(wide_of(1, 0), e.rest)), e.k + doublings);
    return x.high != x.high ? x.high : value;
  }
  INLINED double branchless_exp2(double x) { return wide_exp(wide_product(wide_of(x, 0), WIDE_LN2), 0); }
  INLINED double branchless_expm1(double x) {
    const exponential e = exponential_of(wide_of(x, 0));
    const double scale = power_of_two(e.k), near = fma(scale, e.rest.low, fma(scale, e.rest.high, scale - 1));
    return x == 0 ? x : fabs(x) < 40 ? near : wide_exp(wide_of(x, 0), 0) - 1;
  }
  INLINED double branchless_cosh(double x) {
    const double half_exp = wide_exp(wide_of(fabs(x), 0), -1);
    return half_exp + 0.25 / half_exp;
  }
  INLINED double branchless_sinh(double x) {
    const double t = branchless_expm1(fabs(x));
    return copysign(fabs(x) < 40 ? 0.5 * (t + t / (t + 1)) : wide_exp(wide_of(fabs(x), 0), -1), x);
  }
  INLINED double branchless_tanh(double x) {
    const double t = branchless_expm1(2 * fabs(x));
    return copysign(fabs(x) > 19.5 ? 1 : t / (t + 2), x);
  }
  // The special cases are those of C99's Annex F.
  INLINED double branchless_pow(double x, double y) {
    const double size = fabs(x);
    const wide logarithm = wide_log(size);
    const double high = narrowed(logarithm), low = (logarithm.high - high) + logarithm.low;
    const double power = wide_exp(wide_product(wide_of(log_in_range(size, high), low), wide_of(y, 0)), 0);
    const bool is_whole = y == rint(y), is_odd = is_whole & (0.5 * y != rint(0.5 * y));
    const bool is_one = (y == 0) | (x == 1) | ((size == 1) & (fabs(y) == INFINITY));
    const bool is_complex = (x < 0) & (x > -INFINITY) & !is_whole;
    return is_one ? 1 : is_complex ? NAN : is_odd ? copysign(power, x) : power;
  }`;

const lengths = `
  INLINED double branchless_hypot(double x, double y) {
    const double size = fabs(x) + fabs(y);
    const double scale = size > 0x1p500 ? 0x1p-600 : size < 0x1p-500 ? 0x1p600 : 1;
    const double unscale = size > 0x1p500 ? 0x1p600 : size < 0x1p-500 ? 0x1p-600 : 1;
    const double a = x * scale, b = y * scale, length = sqrt(fma(a, a, b * b)) * unscale;
    return (fabs(x) == INFINITY) | (fabs(y) == INFINITY) ? INFINITY : length;
  }`;

export const branchlessFunctions = `
  #define INLINED static inline __attribute__((always_inline))
  ${wideArithmetic}${logarithms}${exponentials}${lengths}`;
