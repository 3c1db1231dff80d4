// Reads, assigns and adds to the elements of a vector or matrix that lists of indices name.
import { checkOptions } from '../../arguments';
import { groupsFor, groupsForChains, plainGroupsFor } from '../../context/profile';
import type { DType } from '../../dtype';
import {
  CHUNK_KEYS,
  chunkedAxes,
  gatherCells,
  scatterInOrder,
  scatterSorted,
  sumChunks,
} from '../../kernels/indexing';
import type { Coverage, ScatterMode } from '../../kernels/indexing';
import { Resources } from '../../resources';
import { runSync } from '../../task';
import { allocateCells, DenseArray, type Elementwise } from '../array';
import { checkValue, isHostData } from '../host';
import { broadcast, isByColumn, mayOverlap, sizeOf, transposed, type Strided } from '../layout';
import { packedIndices, type IndexList, type IndexLists } from './indices';
import { sortedKeys } from './sort';

/** What a subarray takes of one axis of its array. */
interface Axis {
  readonly coverage: Coverage;
  readonly list?: DenseArray;
  /** The subarray's extent, and the array's. */
  readonly count: number;
  readonly extent: number;
  readonly stride: number;
}

/** Kernels take a vector as a matrix with one row or column. */
const ONLY: Axis = { coverage: 'only', count: 1, extent: 1, stride: 0 };

/** Some elements of an array. It borrows the array, and owns the checked lists. */
class Subarray<A extends DenseArray> extends Resources {
  readonly shape: readonly number[];

  private constructor(
    private readonly array: A,
    private readonly axes: readonly Axis[],
    lists: Resources,
  ) {
    super(lists);
    this.shape = axes.map(({ count }) => count);
  }

  /** A plain list names the elements of a vector, or the rows of a matrix. */
  static of<A extends DenseArray>(array: A, given: IndexList | IndexLists): Subarray<A> {
    const { shape, strides, storage } = array;
    const isList = shape.length === 1 || isHostData(given) || given instanceof DenseArray;
    const lists = isList ? undefined : checkOptions(given, ['rows', 'columns']);
    using memory = new Resources();
    const axes = shape.map((extent, axis): Axis => {
      const name = axis > 0 ? 'columns' : isList ? 'indices' : 'rows';
      const indices = name === 'indices' ? (given as IndexList) : lists?.[name];
      const stride = strides[axis];
      if (indices === undefined && name !== 'indices')
        return { coverage: 'all', count: extent, extent, stride };
      const list = memory.own(runSync(packedIndices(indices as IndexList, name, extent, storage.context)));
      return { coverage: 'listed', list, count: list.shape[0], extent, stride };
    });
    return new Subarray(array, axes, memory.share());
  }

  /** A copy of the elements, stored in the order of the array. */
  gather(): A {
    const { array, axes, shape } = this;
    const { context, dtype } = array;
    const isTurned = isByColumn(array);
    const [rows, columns] = axes.length === 1 ? [ONLY, ...axes] : isTurned ? axes.toReversed() : axes;
    const count = sizeOf(shape);
    using target = array.blank(dtype, context, isTurned ? shape.toReversed() : shape);
    const kernel = gatherCells(context, dtype, rows.coverage, columns.coverage, array.conjugated);
    kernel.launch(plainGroupsFor(context.profile, count), {
      count,
      columns: columns.count,
      row_list: rows.list ?? array,
      column_list: columns.list ?? array,
      source: array,
      row_stride: rows.stride,
      column_stride: columns.stride,
      target,
    });
    return isTurned ? target.withAxesSwapped() : target.share();
  }

  /** Assigns or adds the values in a fixed order, so that repeated indices give the same bits on every run. */
  scatter(mode: ScatterMode, given: Elementwise): void {
    const { array, axes, shape } = this;
    using source = this.#onDevice(given);
    const values = broadcast(source, shape);
    if (sizeOf(shape) === 0) return;
    // With one list, each element gets its values in the same order whichever way the array is swept.
    const isTurned = isByColumn(array) && axes.some(({ list }) => !list);
    const [rows, columns = ONLY] = isTurned ? axes.toReversed() : axes;
    launchScatter(mode, array, rows, columns, isTurned ? transposed(values) : values);
  }

  /** Values of the array's own dtype, which do not change while it is written. */
  #onDevice(given: Elementwise): DenseArray {
    const { array, shape } = this;
    const { dtype, context } = array;
    if (isHostData(given)) return array.uploaded(given, shape);
    if (!(given instanceof DenseArray))
      return allocateCells([], dtype, context).filled((value) => value.assign(checkValue(given, dtype)));
    if (array.checkCompatible(given).dtype === dtype && !mayOverlap(array, given)) return given.share();
    return given.blank(dtype).copyFrom(given);
  }
}

function launchScatter(
  mode: ScatterMode,
  target: DenseArray,
  rows: Axis,
  columns: Axis,
  values: Strided,
): void {
  const { context } = target;
  const { profile, device } = context;
  const isInOrder = profile.style === 'cpu';
  const prepared = (list: DenseArray): DenseArray =>
    isInOrder ? (mayOverlap(list, target) ? list.clone() : list.share()) : sortedKeys(list);
  using rowList = rows.list && prepared(rows.list);
  using columnList = columns.list && prepared(columns.list);
  // Unsigned sums wrap as signed ones should, and C defines them.
  const dtype = target.dtype.replace(/^int/, 'uint') as DType;
  const conjugates = target.conjugated !== (values.conjugated ?? false);
  const count = rows.count * columns.count;
  const groups = isInOrder
    ? Math.min(groupsFor(profile, count), device.computeUnits)
    : plainGroupsFor(profile, count);
  const keys = !isInOrder && chunkedAxes(mode, rows.coverage, columns.coverage) && (rowList ?? columnList);
  using chunkSums = keys
    ? summedChunks(keys, rowList ? values : transposed(values), dtype, conjugates)
    : undefined;
  const scatter = isInOrder ? scatterInOrder : scatterSorted;
  scatter(context, dtype, mode, rows.coverage, columns.coverage, conjugates).launch(groups, {
    rows: rows.count,
    columns: columns.count,
    row_list: rowList ?? values,
    column_list: columnList ?? values,
    chunk_sums: chunkSums ?? values,
    values,
    values_row_stride: values.strides[0],
    values_column_stride: values.strides.at(1) ?? 0,
    target,
    height: rows.extent,
    row_stride: rows.stride,
    column_stride: columns.stride,
  });
}

/** The sums of `sumChunks`, for values with a row for each key. There are none without a whole chunk. */
function summedChunks(
  keys: DenseArray,
  values: Strided,
  dtype: DType,
  conjugates: boolean,
): DenseArray | undefined {
  const [rows, columns = 1] = values.shape;
  const count = Math.floor(rows / CHUNK_KEYS) * columns;
  if (count === 0) return undefined;
  const { context } = keys;
  return allocateCells([count], dtype, context).filled((sums) =>
    sumChunks(context, dtype, conjugates).launch(groupsForChains(context.profile, count), {
      count,
      columns,
      keys,
      values,
      values_row_stride: values.strides[0],
      values_column_stride: values.strides.at(1) ?? 0,
      chunk_sums: sums,
    }),
  );
}

export function selectFrom<A extends DenseArray>(array: A, lists: IndexList | IndexLists): A {
  using subarray = Subarray.of(array, lists);
  return subarray.gather();
}

export function scatterInto<A extends DenseArray>(
  array: A,
  lists: IndexList | IndexLists,
  mode: ScatterMode,
  values: Elementwise,
): A {
  using subarray = Subarray.of(array, lists);
  subarray.scatter(mode, values);
  return array;
}
