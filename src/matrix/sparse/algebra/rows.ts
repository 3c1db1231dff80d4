// The steps that build compressed rows on the device.
import type { Shape } from '../../../arguments';
import type { Context } from '../../../context/context';
import type { DType } from '../../../dtype';
import type { Arguments } from '../../../kernels/kernel';
import { entryGroups, expandRows } from '../../../kernels/sparse/entries';
import type { factorParameters } from '../../../kernels/sparse/product-pattern';
import * as kernels from '../../../kernels/sparse/sort';
import { Resources } from '../../../resources';
import type { Task } from '../../../task';
import { gatherInto } from '../../../vector/gather';
import {
  packedIndices,
  summarize,
  type CountSummary,
  type IndexList,
} from '../../../vector/indexing/indices';
import { sortRows } from '../../../vector/indexing/sort';
import { scan } from '../../../vector/blas/scan';
import { Vector } from '../../../vector/vector';
import { checkSparseSize } from '../assemble';
import { Pattern } from '../pattern';

export type Indices = Vector<'int32'>;

/** `packedIndices` as a vector. */
export function* checkedIndices(
  given: IndexList,
  name: string,
  extent: number,
  context: Context,
): Task<Indices> {
  using list = yield* packedIndices(given, name, extent, context);
  return new Vector(list.viewing(0, list.shape, list.strides));
}

/** Turns the rows' lengths, in all but the last element, into row pointers. It refuses too many entries. */
export function* accumulateLengths(pointers: Indices): Task<CountSummary> {
  using lengths = pointers.slice(0, -1);
  const counted = yield* summarize(lengths);
  checkSparseSize(counted.total, 'entries');
  scan('exclusive', lengths, pointers);
  return counted;
}

/** A pattern with the row lengths that `count` writes. The caller must fill in its column indices. */
export function* allocatePattern(
  shape: Shape,
  context: Context,
  count: (lengths: Indices) => void,
): Task<Pattern> {
  using pointers = Vector.allocate(shape[0] + 1, 'int32', context);
  count(pointers);
  const columns = Vector.allocate((yield* accumulateLengths(pointers)).total, 'int32', context);
  return new Pattern(shape, pointers.share(), columns);
}

/** `source[positions[i]]` for each i. Both are packed. */
export function gathered<D extends DType>(source: Vector<D>, positions: Indices): Vector<D> {
  return gatherInto(Vector.allocate(positions.length, source.dtype, source.context), source, positions);
}

/** The arguments of kernels that take two patterns. */
export const sideBySide = (left: Pattern, right: Pattern): Arguments<typeof factorParameters> => ({
  rows: left.shape[0],
  left_pointers: left.rowPointers,
  left_columns: left.columnIndices,
  right_pointers: right.rowPointers,
  right_columns: right.columnIndices,
});

/** The row of each entry. */
export function rowIndicesOf({ context, nnz, args }: Pattern): Indices {
  return Vector.allocate(nnz, 'int32', context).filled((rowIndices) =>
    expandRows(context).launch(entryGroups(context.profile, nnz), { ...args, row_indices: rowIndices }),
  );
}

/** `sortRows` for vectors. */
export function sortedRows<D extends kernels.KeyDType>(
  pointers: Indices,
  counted: CountSummary,
  dtype: D,
  write: (keys: Vector<D>) => void,
): Vector<D> {
  using sorted = sortRows<Vector>(pointers, counted, dtype, (keys) => write(keys as Vector<D>));
  return sorted.slice(0, counted.total) as Vector<D>;
}

/** Items listed key by key: those of key j are `order[pointers[j]]` up to `order[pointers[j + 1]]`, and ascend. */
export interface Grouping extends Disposable {
  readonly pointers: Indices;
  readonly order: Indices;
  readonly counted: CountSummary;
}

/** Groups the indices of packed `keys`, each from 0 to `keyCount` - 1. */
export function* groupByKey(keys: Indices, keyCount: number): Task<Grouping> {
  const { context, length: count } = keys;
  const { profile, device } = context;
  const isInOrder = profile.style === 'cpu';
  const groups = Math.min(entryGroups(profile, count), isInOrder ? device.computeUnits : Infinity);
  const args = { count, key_count: keyCount, keys };

  // The cursors are the pointers shifted by one. Listing moves each cursor to its key's end, which is the next key's start.
  using counters = Vector.allocate(keyCount + 2, 'int32', context).assign(0);
  using pointers = counters.slice(0, -1);
  using cursors = counters.slice(1);
  kernels.countKeys(context).launch(groups, { ...args, cursors });
  const counted = yield* accumulateLengths(cursors);
  const list = (order: Indices): void =>
    kernels.listByKey(context).launch(groups, { ...args, cursors, order });
  const order = isInOrder
    ? Vector.allocate(count, 'int32', context).filled(list)
    : sortedRows(pointers, counted, 'int32', list);
  const kept = pointers.share();
  return Object.assign(new Resources(kept, order), { pointers: kept, order, counted });
}
