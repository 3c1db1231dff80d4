// Sorts integer keys on the device.
import { makeKeys } from '../../kernels/sparse/assemble';
import { entryGroups } from '../../kernels/sparse/entries';
import * as kernels from '../../kernels/sparse/sort';
import { allocateCells, cellsOver, type DenseArray } from '../array';
import { packed } from '../layout';
import type { CountSummary } from './indices';
import { memoOf } from './list-memo';

/**
 * The keys that `write` gives each row, in ascending order. They must not be negative, nor repeat within a row.
 * The keys are arrays of the same class as the pointers.
 */
export function sortRows<A extends DenseArray>(
  pointers: A,
  { total, longest }: Omit<CountSummary, 'least'>,
  dtype: kernels.KeyDType,
  write: (keys: A) => void,
): A {
  const { context } = pointers;
  const groups = entryGroups(context.profile, total);
  const layout = { rows: pointers.shape[0] - 1, row_pointers: pointers };
  using first = pointers.blank(dtype, context, [total + kernels.SORT_OVERHANG]);
  using second = first.blank();
  let [keys, sorted] = [first, second];
  write(keys);
  const isByRow = context.profile.style === 'cpu';
  (isByRow ? kernels.sortWholeRows : kernels.sortRuns)(context, dtype).launch(groups, {
    ...layout,
    keys,
    sorted,
  });
  for (let length = kernels.SORTED_RUN; !isByRow && length < longest; length *= 2) {
    [keys, sorted] = [sorted, keys];
    kernels.mergeRuns(context, dtype).launch(groups, { ...layout, keys, sorted, length });
  }
  return sorted.share();
}

function sortList(list: DenseArray): DenseArray {
  const { context } = list;
  const [count] = list.shape;
  using pointers = allocateCells([2], 'int32', context).write([0, count]);
  return sortRows(pointers, { total: count, longest: count }, 'int64', (keys) =>
    makeKeys(context).launchOver(count, { count, is_listed: 0, order: list, columns: list, keys }),
  );
}

/**
 * A key for each index of a packed list, in ascending order: the index in its upper half, and its position below. The
 * keys of a list that comes a second time are cached.
 */
export function sortedKeys(list: DenseArray): DenseArray {
  const { pool } = list.context.runtime;
  const known = memoOf(list);
  const cached = known && pool.cached(known.tableName);
  if (cached) return cellsOver(packed(cached, list.shape, 'int64'));
  const keys = sortList(list);
  if (known?.wasSorted) pool.cache(known.tableName, keys.storage);
  else if (known) known.wasSorted = true;
  return keys;
}
