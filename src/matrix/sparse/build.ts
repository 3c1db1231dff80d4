// Brings sparse data from the host to a device.
import { checkOptions, checkShape, type Shape } from '../../arguments';
import type { Context } from '../../context/context';
import { checkFloatDType, complexOf, isComplex, realOf, type DType, type FloatDType } from '../../dtype';
import { DTypeError, ShapeError } from '../../errors';
import { marketToCOO, readMarket, readMarketSync } from '../../files/market';
import type { MarketData, MarketSource, ReadOptions } from '../../files/market';
import { wait, type Task } from '../../task';
import { placement, type FactoryOptions } from '../../vector/array';
import { dtypeOfHostData, type HostData } from '../../vector/host';
import { Vector } from '../../vector/vector';
import {
  assembleEntries,
  assembleRows,
  checkIndices,
  checkRowPointers,
  checkSparseSize,
  type Assembly,
} from './assemble';
import { SparseData } from './data';
import { EntryOrder } from './entry-order';
import { Pattern } from './pattern';

/** Compressed sparse rows. Columns may come in any order, and repeated ones are summed. */
export interface CSRData<D extends FloatDType = FloatDType> {
  shape: Shape;
  rowPointers: HostData;
  columnIndices: HostData;
  values: HostData;
  /** How to read `values`. */
  dtype?: D;
}

/** Entries by row and column, counted from 0. They may come in any order, and repeated ones are summed. */
export interface COOData<D extends FloatDType = FloatDType> {
  shape: Shape;
  rows: HostData;
  columns: HostData;
  values: HostData;
  /** How to read `values`. */
  dtype?: D;
}

/** A matrix, and the order that its entries were given in if that was not the canonical one. */
type Built = [SparseData, EntryOrder | undefined];

export function buildFromCSR(data: CSRData, options: FactoryOptions): Task<Built> {
  checkOptions(data, ['shape', 'rowPointers', 'columnIndices', 'values', 'dtype']);
  const columns = checkIndices(data.columnIndices, 'columnIndices', checkSparseShape(data.shape)[1]);
  const pointers = checkRowPointers(data.rowPointers, data.shape, columns.length);
  return build(data, columns.length, options, assembleRows(pointers, columns));
}

export function buildFromCOO(data: COOData, options: FactoryOptions): Task<Built> {
  checkOptions(data, ['shape', 'rows', 'columns', 'values', 'dtype']);
  const shape = checkSparseShape(data.shape);
  const rows = checkIndices(data.rows, 'rows', shape[0]);
  const columns = checkIndices(data.columns, 'columns', shape[1]);
  if (rows.length !== columns.length) {
    throw new ShapeError(
      `There are ${rows.length} rows and ${columns.length} columns. Give one of each for every entry.`,
    );
  }
  return build(data, rows.length, options, assembleEntries(shape, rows, columns));
}

export function* buildFromFile(
  source: MarketSource,
  options: FactoryOptions & ReadOptions,
): Task<SparseData> {
  const { dtype, context, ...reading } = checkOptions(options, ['dtype', 'context', 'signal', 'onProgress']);
  const data = yield* marketToCOO(
    yield* wait<MarketData>({
      sync: () => readMarketSync(source as string | URL, reading),
      async: () => readMarket(source, reading),
    }),
  );
  const assembly = assembleEntries(data.shape, data.rows, data.columns);
  const [matrix, order] = yield* build(data, data.rows.length, { dtype, context }, assembly);
  order?.[Symbol.dispose]();
  return matrix;
}

export function checkSparseShape(given: Shape): Shape {
  const shape = checkShape(given);
  checkSparseSize(shape[0], 'rows');
  checkSparseSize(shape[1], 'columns');
  return shape;
}

function* build(
  data: CSRData | COOData,
  entries: number,
  options: FactoryOptions,
  assembling: Task<Assembly>,
): Task<Built> {
  const shape = checkSparseShape(data.shape);
  const [dtype, context] = placement(options, data.dtype ?? dtypeOfHostData(data.values));
  // The device is asked first, so that a matrix too large for it is refused before any long work.
  using rowPointers = Vector.allocate(shape[0] + 1, 'int32', context);
  using values = uploadValues(
    data.values,
    data.dtype ?? dtype,
    checkFloatDType(dtype, 'A sparse matrix'),
    context,
  );
  if (values.length !== entries) {
    throw new ShapeError(
      `There are ${entries} entries but ${values.length} values. Give one value for each.`,
    );
  }
  const assembly = yield* assembling;
  const columnIndices = Vector.upload(assembly.columnIndices, 'int32', context);
  using pattern = new Pattern(shape, rowPointers.write(assembly.rowPointers).slice(), columnIndices);
  using order = assembly.origins && EntryOrder.upload(assembly.origins, context);
  const canonical = order?.canonical(values) ?? values.slice();
  return [new SparseData(pattern.retain(), canonical), order?.retain()];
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
