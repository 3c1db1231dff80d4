import type { Context } from '../../context/context';
import { groupsForChains } from '../../context/profile';
import type { FloatDType } from '../../dtype';
import { rootsKernel } from '../../kernels/fft/roots';
import { Vector } from '../vector';

/** The roots of unity of one order, as the arguments of a kernel that looks them up. */
export interface Roots extends Disposable {
  readonly roots: Vector;
  readonly fine_bits: number;
}

/** The table is so short that it is made on the device whenever it is needed. */
export function tabulateRoots(order: number, dtype: FloatDType, context: Context): Roots {
  const fine_bits = Math.floor(Math.log2(order) / 2);
  const count = 2 ** fine_bits + Math.ceil(order / 2 ** fine_bits);
  const groups = groupsForChains(context.profile, count);
  const table = Vector.allocate(count, dtype, context).filled((roots) =>
    rootsKernel(context, dtype).launch(groups, { count, order, fine_bits, roots }),
  );
  return { roots: table, fine_bits, [Symbol.dispose]: () => table.dispose() };
}
