import { complexOf, type FloatDType } from '../../dtype';
import type { DenseArray } from '../array';
import { Formula } from '../formula';
import { broadcast, copyResized, scratch } from './lines';
import { radicesOf, Stockham } from './stockham';

const weigh = new Formula('y = y * spectrum');
const weighAdjoint = new Formula('y = y * conj(spectrum)');

/** Cyclic convolution with a fixed filter: the product with the circulant matrix whose first column it is. */
export class CyclicFilter implements Disposable {
  readonly length: number;
  private readonly plan: Stockham;
  /** Divided by the length, on behalf of the inverse transform. */
  private readonly spectrum: DenseArray;

  /** Pads `weights` with zeros to `length`, which has no prime factor above 7. */
  constructor(weights: DenseArray, length: number) {
    const { context } = weights;
    const dtype = complexOf(weights.dtype as FloatDType);
    this.length = length;
    using padded = scratch([length], dtype, context);
    copyResized(weights, padded, 0);
    this.plan = new Stockham(radicesOf(length) as number[], dtype, context);
    try {
      this.spectrum = padded
        .blank()
        .filled((spectrum) => this.plan.run(padded, spectrum, 0, 'forward', 1 / length));
    } catch (error) {
      this.plan[Symbol.dispose]();
      throw error;
    }
  }

  /** Filters the lines of a packed complex array, in place. */
  filter(lines: DenseArray, axis: number, isAdjoint = false): void {
    using y = lines.blank();
    using spectrum = broadcast(this.spectrum, lines.shape, axis);
    this.plan.run(lines, y, axis, 'forward');
    (isAdjoint ? weighAdjoint : weigh).run(y.dtype, { y, spectrum });
    this.plan.run(y, lines, axis, 'inverse');
  }

  /** The filtered lines of `x`, padded with zeros, as a new complex array. */
  applyTo(x: DenseArray, axis: number, isAdjoint = false): DenseArray {
    return scratch(x.shape.with(axis, this.length), this.spectrum.dtype, x.context).filled((lines) => {
      copyResized(x, lines, axis);
      this.filter(lines, axis, isAdjoint);
    });
  }

  [Symbol.dispose](): void {
    this.spectrum.dispose();
    this.plan[Symbol.dispose]();
  }
}
