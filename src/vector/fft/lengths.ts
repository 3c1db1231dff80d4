// Which lengths transform quickly.
import { UnsupportedError } from '../../errors';

/** Kernels index with 32 bits, because a GPU works on those much faster. */
const MAX_ELEMENTS = 2 ** 31;
const PRIMES = [13, 11, 7, 5, 3, 2];

/** From the largest down, or nothing if one is above 13. */
export function primeFactors(length: number): number[] | undefined {
  const factors: number[] = [];
  let rest = length;
  for (const prime of PRIMES) for (; rest > 1 && rest % prime === 0; rest /= prime) factors.push(prime);
  return rest === 1 ? factors : undefined;
}

/** Whether butterflies alone can transform it. */
export const isSmooth = (length: number): boolean =>
  (length > 0 && (length & (length - 1)) === 0) || primeFactors(length) !== undefined;

/** A quick length to pad to: 1, 3, 5 or 7 times a power of two, which adds under a quarter. */
export function paddedLength(least: number): number {
  const power = 2 ** Math.ceil(Math.log2(Math.max(least, 1)));
  const eighths = Math.ceil((8 * least) / power);
  return power < 8 ? power : (power / 8) * eighths;
}

export function checkTransformSize(elements: number): void {
  if (elements <= MAX_ELEMENTS) return;
  throw new UnsupportedError(
    `A transform takes at most 2³¹ elements, padding included; this one needs ${elements}. Split the data.`,
  );
}
