// Loads and saves sparse matrices.
import { checkOptions } from '../../arguments';
import {
  compressedIfSorted,
  freeArray,
  toEntries,
  type FileArray,
  type HostCompressed,
} from '../../files/arrays';
import { formatOfTarget } from '../../files/extensions';
import { printMarket } from '../../files/market/print';
import { printNpz } from '../../files/numpy/npz';
import { reading, readOptionNames, type FileSource, type ReadOptions } from '../../files/read';
import { freeWritten, writing, type FileTarget, type WriteOptions } from '../../files/write';
import type { Task } from '../../task';
import type { FactoryOptions } from '../../vector/array';
import { Transposition } from './algebra/transpose';
import { DEVICE_ENTRIES, buildData } from './build';
import { SparseData } from './data';
import type { HostCOO } from './host';

export function* readEntries(source: FileSource, options: ReadOptions): Task<HostCOO> {
  return yield* toEntries(yield* reading(source, { kind: 'sparse' }, options));
}

function* buildCompressed(array: HostCompressed, options: FactoryOptions): Task<SparseData> {
  const { shape, order, pointers: rowPointers, indices: columnIndices, values, dtype } = array;
  const lines = { rowPointers, columnIndices, values, dtype };
  if (order === 'row') return yield* buildData({ ...lines, shape }, options);
  using transpose = yield* buildData({ ...lines, shape: [shape[1], shape[0]] }, options);
  using transposition = yield* Transposition.plan(transpose.pattern);
  return new SparseData(transposition.pattern.share(), transposition.values(transpose.values));
}

export function* buildFromArray(array: FileArray, options: FactoryOptions): Task<SparseData> {
  const given = array.layout === 'compressed' ? array : yield* toEntries(array);
  const compressed = 'pointers' in given ? given : yield* compressedIfSorted(given);
  // A few columns are sooner sorted into rows on the host.
  if (compressed && (compressed.order === 'row' || compressed.indices.length >= DEVICE_ENTRIES))
    return yield* buildCompressed(compressed, options);
  const { shape, rows, columns, values, dtype } = 'pointers' in given ? yield* toEntries(array) : given;
  return yield* buildData({ shape, rows, columns, values, dtype }, options);
}

export function* buildFromFile(source: FileSource, options: FactoryOptions & ReadOptions): Task<SparseData> {
  const { dtype, context, ...rest } = checkOptions(options, ['dtype', 'context', ...readOptionNames]);
  const array = yield* reading(source, { kind: 'sparse' }, rest);
  const data = yield* buildFromArray(array, { dtype, context });
  freeArray(array);
  return data;
}

export function* saving(data: SparseData, target: FileTarget, options?: WriteOptions): Task<void> {
  const format = formatOfTarget(target, 'sparse');
  const host = yield* data.toHost();
  yield* writing(target, format === 'npz' ? yield* printNpz(host) : printMarket(host), options);
  freeWritten(target, host.rowPointers, host.columnIndices, host.values);
}
