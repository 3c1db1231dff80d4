import type { Context } from '../../context/context';
import { plainGroupsFor } from '../../context/profile';
import { dtypes, type FloatDType } from '../../dtype';
import { UnsupportedError } from '../../errors';
import { passKernel } from '../../kernels/fft/pass';
import type { DenseArray } from '../array';
import { sizeOf } from '../layout';
import { tabulateRoots, type Roots } from './roots';

/** Whether a transform uses the roots exp(−2πijk/n) or their conjugates. */
export type Direction = 'forward' | 'inverse';

/** Even ones come first, so that the strides of later passes are whole packs. */
const RADICES = [16, 8, 4, 2, 7, 5, 3];
/** A CPU moves a cache line at a time. */
const PACK_BYTES = 64;
/** Passes index with 32 bits, because a GPU divides those much faster. */
const MAX_ELEMENTS = 2 ** 31;

/** The passes for a length, unless it has a prime factor above 7. */
export function radicesOf(length: number): number[] | undefined {
  const radices: number[] = [];
  let rest = length;
  for (const radix of RADICES) for (; rest > 1 && rest % radix === 0; rest /= radix) radices.push(radix);
  return rest === 1 ? radices : undefined;
}

/** A quick length to pad to: 1, 3, 5 or 7 times a power of two, which adds under a quarter. */
export function paddedLength(least: number): number {
  return Math.min(...[1, 3, 5, 7].map((odd) => odd * 2 ** Math.max(0, Math.ceil(Math.log2(least / odd)))));
}

export function checkTransformSize(elements: number): void {
  if (elements <= MAX_ELEMENTS) return;
  throw new UnsupportedError(
    `A transform takes at most 2³¹ elements, padding included; this one needs ${elements}. Split the data.`,
  );
}

/** The transform of a length that is the product of `radices`, in one kernel for each. */
export class Stockham implements Disposable {
  private readonly table: Roots;

  constructor(
    private readonly radices: readonly number[],
    private readonly dtype: FloatDType,
    private readonly context: Context,
  ) {
    this.table = tabulateRoots(sizeOf(radices), dtype, context);
  }

  /** Sets `target` to `scale` times the transform of the lines along `axis`. Both are packed, and do not overlap. */
  run(source: DenseArray, target: DenseArray, axis: number, direction: Direction, scale = 1): void {
    const { radices, dtype, context } = this;
    const { profile } = context;
    const size = sizeOf(source.shape);
    checkTransformSize(size);
    // A line of one element is its own transform, and every norm scales it by 1.
    if (radices.length === 0) return void target.copyFrom(source);

    using spare = radices.length > 1 ? target.blank() : undefined;
    const packWidth = profile.style === 'cpu' ? PACK_BYTES / dtypes[dtype].bytes : 1;
    const inner = sizeOf(source.shape.slice(axis + 1));
    let [from, done] = [source, 1];
    radices.forEach((radix, pass) => {
      const passesLeft = radices.length - 1 - pass;
      const to = spare && passesLeft % 2 === 1 ? spare : target;
      const width = (inner * done) % packWidth === 0 ? packWidth : 1;
      const work = profile.style === 'cpu' ? size : (size / radix) * profile.unroll;
      passKernel(context, dtype, radix, width).launch(plainGroupsFor(profile, work), {
        count: size / radix / width,
        span: source.shape[axis] / done / radix,
        stride: (inner * done) / width,
        root_step: done,
        direction: direction === 'forward' ? 1 : -1,
        // Scaling first keeps the sums of an inverse from overflowing.
        scale: pass === 0 ? scale : 1,
        ...this.table,
        source: from,
        target: to,
      });
      [from, done] = [to, done * radix];
    });
  }

  [Symbol.dispose](): void {
    this.table[Symbol.dispose]();
  }
}
