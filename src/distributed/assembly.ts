// The ways in which ranks come by their blocks.
import { checkOptions, checkSignal, show, type Shape } from '../arguments';
import type { Context } from '../context/context';
import { checkFloatDType, hostArray, partsOf, type FloatDType } from '../dtype';
import { DTypeError } from '../errors';
import type { FileSource, ReadOptions } from '../files/read';
import { readEntries } from '../matrix/sparse/build';
import type { HostCOO, HostCSR } from '../matrix/sparse/host';
import { SparseMatrix } from '../matrix/sparse/sparse-matrix';
import type { Task } from '../task';
import { assembleBlock, blockOfRows, type Block } from './block';
import type { Channel } from './channel';
import { balance, startsOf, weightsIn, type DistributeOptions } from './partition';
import { unsupported } from './rank-matrix';
import { blankEntries, checkRows, type LocalRows, type Rows } from './rows';
import { streaming, weighDevices } from './speed';
import { checkParts, type Team, type Work } from './team';

/** For `DistributedMatrix.load`. */
export interface DistributedLoadOptions<D extends FloatDType = FloatDType>
  extends DistributeOptions, ReadOptions {
  /** What the matrix holds; by default `float64` or `complex128`, as the file does. */
  dtype?: D;
}

export function ofLocalRows(team: Team, rows: LocalRows | readonly LocalRows[]): Work<Block> {
  return function* (channel, index) {
    const own = checkRows(checkParts(team, [rows].flat(), 'fromLocalRows')[index]);
    yield* channel.agree(`makes a matrix from its rows of ${own.dtype}`);
    const starts = startsOf(yield* channel.each(own.rowPointers.length - 1));
    return yield* blockOfRows(channel, starts, own, team.contexts[index]);
  };
}

export function ofMatrix(team: Team, A: SparseMatrix, options: DistributeOptions): Work<Block> {
  let copy: HostCSR | undefined;
  return function* (channel, index) {
    const weights = weightsIn(options, team.size);
    if (!(A instanceof SparseMatrix))
      throw unsupported(
        `Splitting ${show(A)}`,
        'Give a SparseMatrix, such as one from SparseMatrix.fromDense.',
      );
    const context = team.contexts[index];
    yield* channel.agree(`distributes ${described(A.shape, A.nnz, A.dtype, weights)}`);
    if (team.size === 1 && context === A.context) {
      using whole = A.snapshot();
      return yield* assembleBlock(channel, [0, A.shape[0]], whole, blankEntries(A.dtype, 0));
    }
    const host = (copy ??= A.toCSRSync());
    const starts = yield* balancedStarts(channel, context, host.rowPointers, weights);
    const rowPointers = host.rowPointers.subarray(starts[channel.rank], starts[channel.rank + 1] + 1);
    return yield* blockOfRows(channel, starts, { ...host, rowPointers }, context);
  };
}

/** Each process reads the file once, and each device gets only its own rows. */
export function ofFile(team: Team, source: FileSource, options: DistributedLoadOptions): Work<Block> {
  let file: HostCOO;
  let pointers: Int32Array;
  return function* (channel, index) {
    const {
      dtype: wanted,
      signal,
      onProgress,
      ...sharing
    } = checkOptions(options, ['dtype', 'weights', 'signal', 'onProgress']);
    const weights = weightsIn(sharing, team.size);
    if (wanted !== undefined) checkFloatDType(wanted, 'A sparse matrix');
    checkSignal(signal);
    yield* channel.agree('loads a matrix');
    if (index === 0) pointers = rowPointersOf((file = yield* readEntries(source, { signal, onProgress })));
    yield* channel.barrier();

    const [dtype, context] = [wanted ?? file.dtype, team.contexts[index]];
    yield* channel.agree(`has read ${described(file.shape, file.rows.length, dtype, weights)}`);
    const starts = yield* balancedStarts(channel, context, pointers, weights);
    const own = rowsBetween(file, pointers, starts[channel.rank], starts[channel.rank + 1], dtype);
    return yield* blockOfRows(channel, starts, own, context);
  };
}

function described(shape: Shape, entries: number, dtype: FloatDType, weights?: readonly number[]): string {
  if (shape[0] !== shape[1]) throw unsupported('A matrix that is not square', 'Solve it on one device.');
  return `${shape[0]} rows with ${entries} entries of ${dtype}, weighted ${weights?.join() ?? 'by speed'}`;
}

function* balancedStarts(
  channel: Channel,
  context: Context,
  pointers: Int32Array,
  given?: readonly number[],
): Task<number[]> {
  const weights = given ?? (yield* weighDevices(channel, context, streaming));
  const starts = balance(pointers.length - 1, (row) => pointers[row], weights);
  yield* channel.agree(`splits the rows at ${starts.join()}`);
  return starts;
}

function rowPointersOf({ shape, rows }: HostCOO): Int32Array {
  const pointers = new Int32Array(shape[0] + 1);
  for (let k = 0; k < rows.length; k++) pointers[rows[k] + 1]++;
  for (let row = 0; row < shape[0]; row++) pointers[row + 1] += pointers[row];
  return pointers;
}

function rowsBetween(
  file: HostCOO,
  pointers: Int32Array,
  start: number,
  end: number,
  dtype: FloatDType,
): Rows {
  const [given, width] = [partsOf(file.dtype), partsOf(dtype)];
  if (given > width)
    throw new DTypeError(`The file is complex, and does not fit ${dtype}. Ask for a complex dtype.`);
  const rowPointers = pointers.slice(start, end + 1).map((pointer) => pointer - pointers[start]);
  const cursors = rowPointers.slice();
  const columnIndices = new Int32Array(rowPointers[end - start]);
  const values = hostArray(dtype, columnIndices.length);
  for (let k = 0; k < file.rows.length; k++) {
    if (file.rows[k] < start || file.rows[k] >= end) continue;
    const place = cursors[file.rows[k] - start]++;
    columnIndices[place] = file.columns[k];
    for (let part = 0; part < given; part++) values[place * width + part] = file.values[k * given + part];
  }
  return { dtype, rowPointers, columnIndices, values };
}
