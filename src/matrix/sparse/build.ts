// Makes sparse matrices from the user's arrays.
import { checkOptions, type Shape } from '../../arguments';
import type { Context } from '../../context/context';
import {
  checkDType,
  checkFloatDType,
  complexOf,
  isComplex,
  realOf,
  type DType,
  type FloatDType,
} from '../../dtype';
import { DTypeError, ShapeError } from '../../errors';
import type { Task } from '../../task';
import { placement, type FactoryOptions } from '../../vector/array';
import { dtypeOfHostData, isHostData, type HostData } from '../../vector/host';
import { checkIndices } from '../../vector/indexing/indices';
import { packedCopy } from '../../vector/operator/checks';
import { Vector } from '../../vector/vector';
import { Assembly, assembleDeviceEntries, assembleDeviceRows } from './algebra/assemble';
import { checkedIndices, type Indices } from './algebra/rows';
import {
  assembleEntries,
  assembleRows,
  checkRowPointers,
  checkSparseShape,
  type HostAssembly,
} from './assemble';
import { Contents } from './contents';
import { SparseData } from './data';
import { EntryOrder } from './entry-order';
import { Pattern } from './pattern';

/** Compressed sparse rows. Columns may come in any order, and repeated ones are summed. */
export interface CSRData<D extends FloatDType = FloatDType> {
  shape: Shape;
  rowPointers: HostData | Vector;
  columnIndices: HostData | Vector;
  values: HostData | Vector;
  /** How to read `values`. */
  dtype?: D;
}

/** Entries by row and column, counted from 0. They may come in any order, and repeated ones are summed. */
export interface COOData<D extends FloatDType = FloatDType> {
  shape: Shape;
  rows: HostData | Vector;
  columns: HostData | Vector;
  values: HostData | Vector;
  /** How to read `values`. */
  dtype?: D;
}

type Given = HostData | Vector;

/** From this many entries on, the device's speed makes up for its launches and waits. */
export const DEVICE_ENTRIES = 2 ** 20;

const suitsHost = (indices: Given): indices is HostData =>
  !(indices instanceof Vector || (isHostData(indices) && indices.length >= DEVICE_ENTRIES));

export function buildFromCSR(data: CSRData, options: FactoryOptions): Task<Contents> {
  checkOptions(data, ['shape', 'rowPointers', 'columnIndices', 'values', 'dtype']);
  const { rowPointers, columnIndices } = data;
  return build(data, [columnIndices, rowPointers], options, function* (shape, context) {
    if (suitsHost(rowPointers) && suitsHost(columnIndices)) {
      const columns = checkIndices(columnIndices, 'columnIndices', shape[1]);
      const pointers = checkRowPointers(rowPointers, shape, columns.length);
      return yield* uploaded(shape, assembleRows(pointers, columns), context);
    }
    using columns = yield* deviceIndices(columnIndices, 'columnIndices', shape[1], context);
    using pointers = yield* deviceIndices(rowPointers, 'rowPointers', columns.length + 1, context);
    return yield* assembleDeviceRows(shape, pointers, columns);
  });
}

export function buildFromCOO(data: COOData, options: FactoryOptions): Task<Contents> {
  const { rows, columns } = checkOptions(data, ['shape', 'rows', 'columns', 'values', 'dtype']);
  return build(data, [rows, columns], options, function* (shape, context) {
    // With many rows, even a few entries are assembled on the device, so that the host never holds the pointers.
    if (shape[0] < DEVICE_ENTRIES && suitsHost(rows) && suitsHost(columns)) {
      const pair = checkPaired(
        checkIndices(rows, 'rows', shape[0]),
        checkIndices(columns, 'columns', shape[1]),
      );
      return yield* uploaded(shape, assembleEntries(shape, ...pair), context);
    }
    using rowIndices = yield* deviceIndices(rows, 'rows', shape[0], context);
    using columnIndices = yield* deviceIndices(columns, 'columns', shape[1], context);
    return yield* assembleDeviceEntries(shape, ...checkPaired(rowIndices, columnIndices));
  });
}

/** The entries alone, for a matrix that will never get new values. */
export function* buildData(data: CSRData | COOData, options: FactoryOptions): Task<SparseData> {
  using contents = yield* 'rows' in data ? buildFromCOO(data, options) : buildFromCSR(data, options);
  return contents.snapshot.share();
}

function* build(
  data: CSRData | COOData,
  indices: Given[],
  options: FactoryOptions,
  assemble: (shape: Shape, context: Context) => Task<Assembly>,
): Task<Contents> {
  const shape = checkSparseShape(data.shape);
  const given = data.values;
  const natural = checkDType(data.dtype ?? (given instanceof Vector ? given.dtype : dtypeOfHostData(given)));
  const [wanted, chosen] = placement(options, natural);
  const dtype = checkFloatDType(wanted, 'A sparse matrix');
  const resident = [given, ...indices].find((part) => part instanceof Vector);
  const context = options.context === undefined && resident ? resident.context : chosen;
  using values =
    given instanceof Vector
      ? packedCopy(given, { context, dtype })
      : uploadValues(given, data.dtype ?? dtype, dtype, context);

  using assembled = yield* assemble(shape, context);
  const { pattern, order } = assembled;
  const entries = order?.length ?? pattern.nnz;
  if (values.length !== entries) {
    throw new ShapeError(
      `There are ${entries} entries but ${values.length} values. Give one value for each.`,
    );
  }
  const canonical = assembled.canonical(values);
  return new Contents(new SparseData(pattern.share(), canonical), order?.share());
}

function checkPaired<T extends { length: number }>(rows: T, columns: T): [T, T] {
  if (rows.length === columns.length) return [rows, columns];
  throw new ShapeError(
    `There are ${rows.length} rows and ${columns.length} columns. Give one of each for every entry.`,
  );
}

function* uploaded(shape: Shape, assembling: Task<HostAssembly>, context: Context): Task<Assembly> {
  // The device is asked first, so that a matrix too large for it is refused before any long work.
  using rowPointers = Vector.allocate(shape[0] + 1, 'int32', context);
  const { origins, ...assembly } = yield* assembling;
  const columnIndices = Vector.upload(assembly.columnIndices, 'int32', context);
  using pattern = new Pattern(shape, rowPointers.write(assembly.rowPointers).share(), columnIndices);
  const order = origins && EntryOrder.upload(origins, context);
  return new Assembly(pattern.share(), order);
}

/** A checked, private copy. */
function* deviceIndices(given: Given, name: string, limit: number, context: Context): Task<Indices> {
  using indices = yield* checkedIndices(given, name, limit, context);
  return given instanceof Vector && given.storage === indices.storage ? indices.clone() : indices.share();
}

function uploadValues(
  values: HostData,
  given: DType,
  dtype: FloatDType,
  context: Context,
): Vector<FloatDType> {
  if (isComplex(given) === isComplex(dtype)) return Vector.upload(values, dtype, context);
  if (isComplex(given))
    throw new DTypeError(`The data is complex, and does not fit ${dtype}. Ask for '${complexOf(dtype)}'.`);
  using real = Vector.upload(values, realOf(dtype), context);
  return real.astype(dtype);
}
