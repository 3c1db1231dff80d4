import { randomInt } from 'node:crypto';
import { checkInteger } from '../arguments';
import { partsOf, realOf } from '../dtype';
import { randomKernel } from '../kernels/random';
import { sizeOf, type Strided } from './layout';

/** Fills a new array in the order of its memory. */
export function randomize(values: Strided, seed = randomInt(2 ** 47), { isCentred = false } = {}): void {
  const { context } = values.storage;
  const count = sizeOf(values.shape) * partsOf(values.dtype);
  randomKernel(context, realOf(values.dtype)).launchOver(count, {
    values,
    count,
    seed: checkInteger(seed, 'seed'),
    is_centred: Number(isCentred),
  });
}
