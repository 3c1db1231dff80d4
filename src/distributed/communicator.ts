import { dtypes, partsOf, type DType, type HostArrays } from '../dtype';
import type { Wait } from '../task';

/** An operation that has begun. Call it until it gives its result, and then no more. */
export type Pending<T> = () => T | undefined;

/** Bytes from one rank to another. Those of one sender arrive in order. */
export interface Letter {
  /** Whether it tells of a failure, in place of the bytes that were expected. */
  readonly isAlarm: boolean;
  readonly bytes: Uint8Array;
}

/**
 * One rank's end of a connection between all ranks. No call blocks, and each borrows its arrays until it has ended.
 * Sums and gathers match by their order.
 */
export interface Communicator extends Disposable {
  readonly rank: number;
  readonly size: number;
  /** It must have ended before any other call. */
  readonly opening: Pending<unknown>;
  send(to: number, letter: Letter): Pending<unknown>;
  /** The bytes go to `room` if they are as many as it holds. */
  receive(from: number, room?: Uint8Array): Pending<Letter>;
  /** Replaces the terms by their element-wise sums over all ranks, which all get the same bits. */
  sum(terms: Float64Array): Pending<unknown>;
  /** Fills `whole` with every rank's bytes, one after another. `sizes` says how many each has. */
  gather(bytes: Uint8Array, sizes: Int32Array, whole: Uint8Array): Pending<unknown>;
  /** Lets time pass, but not beyond the first time that `isDone`. */
  pause(isDone: () => boolean): Wait<unknown>;
}

/** Ends when all have. */
export function all<T>(operations: readonly Pending<T>[]): Pending<T[]> {
  const results = operations.map((): T | undefined => undefined);
  return () => {
    let areDone = true;
    for (let index = 0; index < results.length; index++)
      if ((results[index] ??= operations[index]()) === undefined) areDone = false;
    return areDone ? (results as T[]) : undefined;
  };
}

export const roomFor = (bytes: number, room?: Uint8Array): Uint8Array =>
  room?.length === bytes ? room : new Uint8Array(bytes);

export const bytesOf = ({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array =>
  new Uint8Array(buffer, byteOffset, byteLength);

/** A view of the same bytes as elements. */
export function valuesOf<D extends DType>(
  { buffer, byteOffset, length }: Uint8Array,
  dtype: D,
): HostArrays[D] {
  const { array, bytes } = dtypes[dtype];
  return new array(buffer as ArrayBuffer, byteOffset, (length / bytes) * partsOf(dtype)) as HostArrays[D];
}

/** One after another, in `room` if they fill it. */
export function joined(pieces: readonly ArrayBufferView[], room?: Uint8Array): Uint8Array {
  const whole = roomFor(
    pieces.reduce((total, { byteLength }) => total + byteLength, 0),
    room,
  );
  pieces.reduce((start, piece) => (whole.set(bytesOf(piece), start), start + piece.byteLength), 0);
  return whole;
}
