// Permutations. An order lists old indices by new position.
import { checkChoice, checkOptions } from '../../../arguments';
import type { Context } from '../../../context/context';
import type { FloatDType } from '../../../dtype';
import { ShapeError } from '../../../errors';
import type { Task } from '../../../task';
import { isHostData, type HostData } from '../../../vector/host';
import { checkIndices } from '../../../vector/indexing/indices';
import { Vector } from '../../../vector/vector';
import { SparseData } from '../data';
import { cuthillMcKee, gibbsPooleStockmeyer, reverseCuthillMcKee } from '../ordering/bandwidth';
import { fillReducingOrder, type FillReducingMethod } from '../ordering/fill-reducing';
import { graphOf, type Graph } from '../ordering/graph';
import { identityOrder, NONE, positionsIn } from '../../../permutation';
import { Pattern } from '../pattern';
import { assembleDeviceEntries } from './assemble';
import { gathered, rowIndicesOf, type Indices } from './rows';

/** Old indices by new position: `order[k]` is the row or column that comes k-th. */
export type Permutation = HostData | Vector;

/** An order for each side of a matrix. A side that has none stays as it is. */
export interface Permutations {
  rows?: Permutation;
  columns?: Permutation;
}

/** The order may serve many factorizations on an unknown device, so it gets the effort that a slow one earns. */
const forLittleFill = (method: FillReducingMethod) =>
  function* (graph: Graph): Task<Int32Array> {
    return (yield* fillReducingOrder(graph, { method, flopRate: 1e9 })).order;
  };

const orderings = {
  'reverse-cuthill-mckee': reverseCuthillMcKee,
  'cuthill-mckee': cuthillMcKee,
  'gibbs-poole-stockmeyer': gibbsPooleStockmeyer,
  'nested-dissection': forLittleFill('nested-dissection'),
  'minimum-degree': forLittleFill('minimum-degree'),
};

/** A way to find an order. The first three narrow a matrix's band, and the last two make its factors sparse. */
export type OrderingMethod =
  | 'reverse-cuthill-mckee'
  | 'cuthill-mckee'
  | 'gibbs-poole-stockmeyer'
  | 'nested-dissection'
  | 'minimum-degree';

export function* findOrdering(
  source: Pattern,
  method: OrderingMethod = 'reverse-cuthill-mckee',
): Task<Int32Array> {
  const find = orderings[checkChoice(method, Object.keys(orderings) as OrderingMethod[], 'ordering')];
  using pattern = source.share();
  const rowPointers = yield* pattern.rowPointers.reading();
  const columnIndices = yield* pattern.columnIndices.reading();
  return yield* find(yield* graphOf({ shape: pattern.shape, rowPointers, columnIndices }));
}

/** Refuses a list that does not hold each index below `size` once. */
export function checkPermutation(given: Permutation, size?: number): Int32Array {
  const listed = given instanceof Vector ? given.readSync() : given;
  if (size !== undefined && isHostData(listed) && listed.length !== size)
    throw new ShapeError(`The order must list ${size} indices; got ${listed.length}.`);
  const order = checkIndices(listed, 'order', isHostData(listed) ? listed.length : 0);
  const missing = positionsIn(order).indexOf(NONE);
  if (missing < 0) return order;
  throw new ShapeError(`The order leaves out ${missing}. It must list each index exactly once.`);
}

export function* permute(A: SparseData, orders: Permutation | Permutations): Task<SparseData> {
  const { pattern, shape } = A;
  const { rows, columns } =
    orders instanceof Vector || isHostData(orders)
      ? { rows: orders, columns: orders }
      : checkOptions(orders, ['rows', 'columns']);
  using oldRows = rowIndicesOf(pattern);
  using newRows = relabelled(oldRows, rows, shape[0]);
  using newColumns = relabelled(pattern.columnIndices, columns, shape[1]);
  using moved = yield* assembleDeviceEntries(shape, newRows, newColumns);
  const values = moved.canonical(A.values);
  return new SparseData(moved.pattern.share(), values);
}

function relabelled(indices: Indices, order: Permutation | undefined, size: number): Indices {
  if (order === undefined) return indices.share();
  using labels = Vector.upload(positionsIn(checkPermutation(order, size)), 'int32', indices.context);
  return gathered(labels, indices);
}

/** The matrix with a packed vector on its diagonal. It shares the vector. */
export function diagonalMatrix(diagonal: Vector): SparseData {
  using identity = permutationMatrix(diagonal.length, diagonal.dtype as FloatDType, diagonal.context);
  return identity.withValues((diagonal as Vector<FloatDType>).share());
}

/** The matrix whose row k has a 1 in column `order[k]`; without an order, in column k. */
export function permutationMatrix(
  size: number,
  dtype: FloatDType,
  context: Context,
  order?: Int32Array,
): SparseData {
  using ones = Vector.allocate(size, dtype, context).assign(1);
  using pointers = Vector.upload(identityOrder(size + 1), 'int32', context);
  const columns = order ? Vector.upload(order, 'int32', context) : pointers.slice(0, size);
  return new SparseData(new Pattern([size, size], pointers.share(), columns), ones.share());
}
