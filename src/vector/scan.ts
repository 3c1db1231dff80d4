import { groupsFor, JOINED_GRAINS } from '../context/profile';
import { dtypes } from '../dtype';
import { chunkSumsKernel, scanKernel } from '../kernels/scan';
import { isPacked, mayOverlap } from './layout';
import { withShortcut } from './shortcut';
import type { Vector } from './vector';

/**
 * Queues the prefix sums of `x` into `y`, computed in the dtype of `y`. They may be any views, and may overlap.
 * An exclusive scan may have one more element in `y`, which gets the total: that turns counts into row pointers.
 */
export const scan = withShortcut((kind: 'inclusive' | 'exclusive', x: Vector, y: Vector): void => {
  if (!isPacked(y)) {
    using packed = y.blank();
    scan(kind, x, packed);
    y.copyFrom(packed);
    return;
  }
  const { context, dtype } = y;
  const isInPlace = isPacked(x) && x.storage === y.storage && x.offset === y.offset && x.dtype === dtype;
  using copy = isInPlace || (isPacked(x) && !mayOverlap(x, y)) ? undefined : x.clone();

  const count = x.length;
  const { profile } = context;
  const wanted = count <= JOINED_GRAINS * profile.grain ? 1 : groupsFor(profile, count);
  const share = Math.ceil(count / wanted / 64) * 64;
  const groups = count > 0 ? Math.ceil(count / share) : 1;
  using storage = context.runtime.pool.allocate(groups * dtypes[dtype].bytes);
  const common = { x: copy ?? x, totals: { storage, offset: 0 }, count, share };
  // No chunk comes after the last, so nobody needs its sum.
  if (groups > 1) chunkSumsKernel(context, x.dtype, dtype).launch(groups - 1, common);
  scanKernel(context, isInPlace ? undefined : x.dtype, dtype, kind === 'exclusive').launch(groups, {
    ...common,
    y,
    keeps_total: Number(y.length > count),
  });
});
