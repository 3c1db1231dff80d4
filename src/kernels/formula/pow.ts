// `pow` without calls, tables or branches, in double precision. PoCL's own keeps a loop out of the SIMD lanes, and
// takes 25 times as long.

const factorial = (n: number): number => (n < 2 ? 1 : n * factorial(n - 1));

/** The first terms of a power series, by Horner's rule. */
const series = (x: string, terms: number, coefficient: (power: number) => number): string =>
  Array.from({ length: terms }, (_, power) => coefficient(power).toExponential()).reduceRight(
    (inner, next) => `fma(${inner}, ${x}, ${next})`,
  );

/** Twice the precision, as the sum of two doubles. That is what keeps 10³ exact. */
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
  #define WIDE_TWO_THIRDS wide_of(2.0 / 3, 3.700743415417188e-17)`;

const logarithm = `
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
  }`;

const exponential = `
  INLINED double power_of_two(int k) { return as_double((long)(k + 1023) << 52); }
  // 2^k exp(r), with |r| at most half of log 2. Beyond ±800 the result is out of range anyway.
  INLINED double wide_exp(wide x) {
    const bool is_far = !(fabs(x.high) < 800);
    const double near = is_far ? copysign(800.0, x.high) : x.high, k = rint(near * M_LOG2E);
    const double r = fma(-k, M_LN2, near), low = is_far ? 0 : fma(-k, WIDE_LN2.low, x.low);
    const double higher_powers = r * r * ${series('r', 13, (power) => 1 / factorial(power + 2))};
    const wide rest = wide_of(r, fma(low, 1 + r + higher_powers, higher_powers));
    // Two factors, since one may not be representable.
    const int half_k = (int)k >> 1;
    const double value = narrowed(wide_sum(wide_of(1, 0), rest)) * power_of_two(half_k) * power_of_two((int)k - half_k);
    return x.high != x.high ? x.high : value;
  }`;

export const branchlessPow = `
  #define INLINED static inline __attribute__((always_inline))
  ${wideArithmetic}${logarithm}${exponential}
  // The special cases are those of C99's Annex F.
  INLINED double branchless_pow(double x, double y) {
    const double size = fabs(x);
    const wide logarithm = wide_log(size);
    const double high = narrowed(logarithm), low = (logarithm.high - high) + logarithm.low;
    const double in_range = size == 0 ? -INFINITY : size < INFINITY ? high : size;
    const double power = wide_exp(wide_product(wide_of(in_range, low), wide_of(y, 0)));
    const bool is_whole = y == rint(y), is_odd = is_whole & (0.5 * y != rint(0.5 * y));
    const bool is_one = (y == 0) | (x == 1) | ((size == 1) & (fabs(y) == INFINITY));
    const bool is_complex = (x < 0) & (x > -INFINITY) & !is_whole;
    return is_one ? 1 : is_complex ? NAN : is_odd ? copysign(power, x) : power;
  }`;
