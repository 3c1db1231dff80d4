// Checks the user's lists of indices, on the host or on the device.
import { types } from 'node:util';
import { show } from '../../arguments';
import type { Context } from '../../context/context';
import { isFloat } from '../../dtype';
import { ArgumentError, DTypeError, ShapeError } from '../../errors';
import type { Task } from '../../task';
import { allocateCells, DenseArray, mismatch } from '../array';
import { Formula } from '../formula';
import { checkAttached, isHostData, type HostData } from '../host';
import { isPacked } from '../layout';
import { memoOf } from './list-memo';

/** Indices, counted from 0, in any order and with repeats: host data, or a `Vector` of an integer dtype. */
export type IndexList = HostData | DenseArray;

/** The rows and columns of a submatrix, in any order and with repeats. A side that has no list is kept whole. */
export interface IndexLists {
  rows?: IndexList;
  columns?: IndexList;
}

/** Indices have 32 bits. They, and the length of a list, stay below this. */
const INDEX_LIMIT = 2 ** 31 - 1;

/** The host takes longer to check this many indices than to wait for the device to do it. */
const DEVICE_CHECKED_INDICES = 2 ** 17;

/** The sum and the extremes of some counts. */
export interface CountSummary {
  readonly total: number;
  readonly least: number;
  readonly longest: number;
}

const totals = new Formula(`
  total = sum(counts)
  least = min(counts)
  longest = max(counts)`);

export function* summarize(counts: DenseArray): Task<CountSummary> {
  if (counts.shape[0] === 0) return { total: 0, least: 0, longest: 0 };
  using results = allocateCells([3], 'int64', counts.context);
  using total = results.cells(0, [], []);
  using least = results.cells(1, [], []);
  using longest = results.cells(2, [], []);
  totals.run('int64', { counts, total, least, longest });
  const found = Array.from(yield* results.reading(), Number);
  return { total: found[0], least: found[1], longest: found[2] };
}

function checkListLength(length: number, name: string): void {
  if (length >= INDEX_LIMIT)
    throw new ShapeError(`${name} must have fewer than ${INDEX_LIMIT} elements, not ${length}. Split it.`);
}

/** The indices as `int32`, all from 0 to `limit` - 1. The result may be the user's own array. */
export function checkIndices(data: HostData, name: string, limit: number): Int32Array {
  if (!isHostData(data))
    throw new ArgumentError(`${name} must be an array or a typed array; got ${show(data)}.`);
  checkAttached(data);
  checkListLength(data.length, name);
  const refuse = (k: number): never => {
    throw new ShapeError(
      `${name}[${k}] is ${show(data[k])}, but must be a whole number from 0 to ${limit - 1}.`,
    );
  };
  if (types.isInt32Array(data)) {
    for (let k = 0; k < data.length; k++) if (data[k] < 0 || data[k] >= limit) refuse(k);
    return data;
  }
  const indices = new Int32Array(data.length);
  for (let k = 0; k < data.length; k++) {
    const index = typeof data[k] === 'bigint' ? Number(data[k]) : data[k];
    if (typeof index === 'number' && Number.isInteger(index) && index >= 0 && index < limit)
      indices[k] = index;
    else refuse(k);
  }
  return indices;
}

/** Refuses all but whole numbers from 0 to `limit` - 1. On a fault, the host's check runs to word the error. */
export function* checkDeviceIndices(
  indices: DenseArray,
  name: string,
  limit: number,
  context: Context,
): Task<void> {
  if (indices.storage.context !== context) throw mismatch(context, indices.context);
  if (indices.shape.length !== 1)
    throw new ShapeError(`${name} must be a Vector, not an array of shape ${show(indices.shape)}.`);
  if (isFloat(indices.dtype))
    throw new DTypeError(`${name} must be integers, not ${indices.dtype}. Convert with .astype('int32').`);
  checkListLength(indices.shape[0], name);
  const known = memoOf(indices);
  if (indices.shape[0] === 0 || (known?.largest ?? Infinity) < limit) return;
  const { least, longest } = yield* summarize(indices);
  if (least < 0 || longest >= limit) checkIndices(yield* indices.reading(), name, limit);
  if (known) known.largest = longest;
}

/** A list of indices below `extent`, checked and packed. It may share the user's memory, and then the check waits. */
export function* packedIndices(
  given: IndexList,
  name: string,
  extent: number,
  context: Context,
): Task<DenseArray<'int32'>> {
  const limit = Math.min(extent, INDEX_LIMIT);
  if (!(given instanceof DenseArray)) {
    const isLong = types.isInt32Array(given) && given.length >= DEVICE_CHECKED_INDICES;
    const suitsDevice = isLong && !context.runtime.dispatcher.isRecording;
    const indices = suitsDevice ? given : checkIndices(given, name, limit);
    using list = allocateCells([indices.length], 'int32', context).write(indices);
    if (suitsDevice) yield* checkDeviceIndices(list, name, limit, context);
    return list.share();
  }
  yield* checkDeviceIndices(given, name, limit, context);
  if (given.dtype === 'int32' && isPacked(given)) return given.share() as DenseArray<'int32'>;
  return allocateCells(given.shape, 'int32', context).copyFrom(given);
}
