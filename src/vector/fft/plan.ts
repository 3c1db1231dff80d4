// Which lengths have a direct transform, and how one is cut into stages and butterflies.
import type { Context } from '../../context/context';
import { floorPowerOfTwo } from '../../context/profile';
import { dtypes, type FloatDType } from '../../dtype';
import { UnsupportedError } from '../../errors';
import { packWidth } from '../../kernels/fft/pack';
import { encodeRadices, type StageShape } from '../../kernels/fft/stage';
import { memo } from '../../memo';
import { RootTable, stageTable } from './roots';

/** Kernels index with 32 bits, because a GPU works on those much faster. */
const MAX_ELEMENTS = 2 ** 31;
const MAX_PLANS = 256;
/** A kernel has the butterflies for one of these sets, since each that it does not need costs time and registers. */
const ODD_RADICES = [[], [7, 5, 3], [13, 11, 7, 5, 3]];
const PRIMES = [13, 11, 7, 5, 3, 2];

export const tilings = {
  gpu: { groupSize: 256, radixBits: 3, bytes: 32768, longest: 512 },
  cpu: { groupSize: 1, radixBits: 3, bytes: 2 ** 19, longest: 1024 },
};

/** One sweep over memory, which transforms lines of `length` that are `span` apart. */
export interface Stage {
  readonly length: number;
  readonly span: number;
  readonly radices: number;
  readonly roots: RootTable;
  readonly tableKey: string;
  readonly table: () => ArrayBufferView;
}

export interface Plan {
  readonly shape: StageShape;
  readonly stages: readonly Stage[];
}

/** From the largest down, or nothing if one is above 13. */
function primeFactors(length: number): number[] | undefined {
  const factors: number[] = [];
  let rest = length;
  for (const prime of PRIMES) for (; rest > 1 && rest % prime === 0; rest /= prime) factors.push(prime);
  return rest === 1 ? factors : undefined;
}

export const hasPlan = (length: number): boolean => primeFactors(length) !== undefined;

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

/** As few factors as stay within `longest`, and about equal. */
function split(primes: readonly number[], longest: number): number[] {
  for (let count = 1; ; count++) {
    const factors = Array<number>(count).fill(1);
    for (const prime of primes) factors[factors.indexOf(Math.min(...factors))] *= prime;
    if (Math.max(...factors) <= longest) return factors.sort((a, b) => b - a);
  }
}

function stageOf(length: number, span: number, largestRadix: number, dtype: FloatDType): Stage {
  const primes = primeFactors(length) as number[];
  const twos = primes.filter((prime) => prime === 2);
  const radices = [...primes.filter((prime) => prime > 2), ...split(twos, largestRadix).reverse()].filter(
    (radix) => radix > 1,
  );
  const roots = span > 1 ? new RootTable(length * span, length) : new RootTable(1);
  return {
    length,
    span,
    radices: encodeRadices(radices),
    roots,
    tableKey: `stage ${dtype} ${radices.join()} ${span}`,
    table: () => stageTable(roots, length, radices, dtype),
  };
}

/** How many packs a tile holds, which is also the longest row that one stage can transform. */
export function tileCapacity({ profile, device }: Context, dtype: FloatDType): number {
  const { bytes } = tilings[profile.style];
  return floorPowerOfTwo(
    Math.min(bytes, device.limits.localMemory) / dtypes[dtype].bytes / packWidth(profile),
  );
}

function newPlan(context: Context, dtype: FloatDType, length: number, longest: number): Plan {
  const { groupSize, radixBits } = tilings[context.profile.style];
  const primes = primeFactors(length) as number[];
  const capacity = tileCapacity(context, dtype);
  const odd = ODD_RADICES.find(([largest = 2]) => primes.every((prime) => prime <= largest)) as number[];
  const radices = [...Array.from({ length: radixBits }, (_, bit) => 2 << bit), ...odd];
  const lengths =
    length <= longest ? [length] : split(primes, Math.min(longest, longestAcross(context, capacity)));
  let span = length;
  return {
    shape: { key: `${dtype} ${radices.join()}`, dtype, radices, capacity, groupSize },
    stages: lengths.map((part) => stageOf(part, (span /= part), 2 ** radixBits, dtype)),
  };
}

/** Where memory runs across the lines, a tile must be wide enough to use what each access brings. */
const longestAcross = ({ profile }: Context, capacity: number): number =>
  Math.min(capacity, tilings[profile.style].longest);

const plans = new WeakMap<object, Map<string, Plan>>();

/** For a length that `hasPlan`, in the array [blocks][length][inner]. */
export function planFor(
  context: Context,
  dtype: FloatDType,
  blocks: number,
  length: number,
  inner: number,
): Plan {
  const capacity = tileCapacity(context, dtype);
  // One stage would leave most of a CPU's vector lanes idle if there are few rows.
  const isSparse = context.profile.style === 'cpu' && blocks * inner < 4;
  const longest =
    inner > 1
      ? longestAcross(context, capacity)
      : isSparse && length <= capacity
        ? Math.min(256, capacity)
        : capacity;
  const known = memo(plans, context.profile, () => new Map<string, Plan>());
  if (known.size > MAX_PLANS) known.clear();
  return memo(known, `${dtype} ${length} ${longest}`, () => newPlan(context, dtype, length, longest));
}
