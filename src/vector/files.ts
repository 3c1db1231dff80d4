// Loads and saves vectors and dense matrices.
import { checkChoice, checkOptions } from '../arguments';
import type { Context } from '../context/context';
import type { Storage } from '../context/memory/storage';
import { upload, uploadFromSlot } from '../context/memory/transfer';
import { dtypes, hostArray, isComplex, realOf, type DType } from '../dtype';
import { DTypeError } from '../errors';
import {
  freeArray,
  toDense,
  type DenseForm,
  type FileArray,
  type HostDense,
  type RawDense,
} from '../files/arrays';
import { denseFormats, formatOfTarget, type FileFormat } from '../files/extensions';
import { printMarket } from '../files/market/print';
import { printNpy } from '../files/numpy/npy';
import { printNpz } from '../files/numpy/npz';
import { readOptionNames, selecting, type FileSource, type ReadOptions } from '../files/read';
import type { Candidate } from '../files/selection';
import { printTable } from '../files/table/print';
import { freeWritten, writing, type FileTarget, type WriteOptions } from '../files/write';
import { Holder } from '../resources';
import type { Task } from '../task';
import { placement, type DenseArray, type FactoryOptions } from './array';
import { toHostArray } from './host';
import { isByColumn, sizeOf } from './layout';

/** Where a loaded array lives, what it is converted to, and ways to watch and to stop the reading. */
export interface LoadOptions<D extends DType = DType> extends FactoryOptions<D>, ReadOptions {}

/** How an array is saved. */
export interface SaveOptions extends WriteOptions {
  /** By default, what the name's extension says. With this option, any name is taken. */
  format?: 'market' | 'npy' | 'npz' | 'csv' | 'tsv';
}

/** Makes an array without gaps for a file's elements, or refuses their shape. */
type Allocate<A> = (form: DenseForm, context: Context) => A;

const SLOT_BYTES = 2 ** 21;

export const fits = {
  vector: (shape: readonly number[]): boolean => shape.filter((extent) => extent !== 1).length <= 1,
  matrix: (shape: readonly number[]): boolean => shape.length <= 2,
};

function converted(data: HostDense, dtype: DType, context: Context): HostDense {
  if (dtype === data.dtype) return data;
  if (isComplex(data.dtype) && !isComplex(dtype))
    throw new DTypeError(
      `The file holds complex numbers, which do not fit ${dtype}. Load it with a complex dtype.`,
    );
  // The device is asked first, so that an array too large for it is refused before any long work.
  context.runtime.pool.allocate(bytesOf({ ...data, dtype })).release();
  const parts = toHostArray(data.values, realOf(dtype));
  if (isComplex(data.dtype) === isComplex(dtype)) return { ...data, dtype, values: parts };
  const values = hostArray(dtype, parts.length);
  for (let i = 0; i < parts.length; i++) values[2 * i] = parts[i];
  return { ...data, dtype, values };
}

export function* uploading<A extends DenseArray>(
  array: FileArray,
  dtype: DType,
  context: Context,
  allocate: Allocate<A>,
): Task<A> {
  const data = converted(yield* toDense(array), dtype, context);
  return allocate(data, context).filled(({ storage }) => upload(storage, 0, data.values));
}

const bytesOf = ({ shape, dtype }: DenseForm): number => sizeOf(shape) * dtypes[dtype].bytes;

const isWorthStreaming = (raw: RawDense, dtype = raw.dtype, { runtime }: Context): boolean =>
  dtype === raw.dtype && bytesOf(raw) > SLOT_BYTES && !runtime.dispatcher.isRecording;

/** The file is read straight into staging memory. The device empties one slot while the next is filled. */
function* streamInto(storage: Storage, bytes: number, fill: RawDense['fill']): Task<void> {
  const { staging } = storage.context.runtime;
  for (let offset = 0; offset < bytes; offset += SLOT_BYTES) {
    const slot = staging.borrow(Math.min(SLOT_BYTES, bytes - offset));
    try {
      yield* fill(Buffer.from(slot.buffer, 0, slot.length));
      uploadFromSlot(storage, offset, slot);
    } catch (error) {
      staging.giveBack(slot);
      throw error;
    }
  }
}

/** Checks the options and picks the context before any reading. */
export function* loading<A extends DenseArray>(
  source: FileSource,
  options: LoadOptions,
  kind: 'vector' | 'matrix',
  allocate: Allocate<A>,
): Task<A> {
  const [, context] = placement(options, 'float64', ...readOptionNames);
  const { dtype, name, signal, onProgress } = options;
  using copied = new Holder<A>();
  function* take(candidate: Candidate): Task<A | FileArray> {
    const { raw } = candidate;
    copied.replace(undefined);
    if (!raw || !isWorthStreaming(raw, dtype, context) || !fits[kind](raw.shape))
      return yield* candidate.read();
    const array = allocate(raw, context);
    copied.replace(array);
    yield* streamInto(array.storage, bytesOf(raw), raw.fill);
    return array;
  }
  const found = yield* selecting(source, { kind, dtype }, { name, signal, onProgress }, take);
  if (!('layout' in found)) return found.share();
  const array = yield* uploading(found, dtype ?? found.dtype, context, allocate);
  freeArray(found);
  return array;
}

/** NumPy's formats take either order, and keep the array's own. */
const fixedOrders: Partial<Record<FileFormat, HostDense['order']>> = {
  market: 'column',
  csv: 'row',
  tsv: 'row',
};

function* printed(data: HostDense, format: FileFormat): Task<Iterable<Buffer>> {
  if (format === 'npz') return yield* printNpz(data);
  if (format === 'npy') return printNpy(data);
  return format === 'market' ? printMarket(data) : printTable(data, format === 'csv' ? ',' : '\t');
}

/** Writes the array as it is at the call. */
export function* saving(array: DenseArray, target: FileTarget, options: SaveOptions): Task<void> {
  const { format = formatOfTarget(target, 'dense'), signal } = checkOptions(options, ['format', 'signal']);
  const { shape, dtype } = array;
  const order =
    fixedOrders[checkChoice(format, denseFormats, 'format')] ??
    (isByColumn(array) && shape[1] > 1 ? 'column' : 'row');
  using columns = order === 'column' ? array.withAxesSwapped() : undefined;
  const values = yield* (columns ?? array).reading();
  yield* writing(target, yield* printed({ shape, dtype, order, values }, format), { signal });
  freeWritten(target, values);
}
