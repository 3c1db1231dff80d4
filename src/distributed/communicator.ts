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
 * One rank's end of a connection between all ranks. No call blocks, and each copies its input. Sums and gathers match
 * by their order.
 */
export interface Communicator extends Disposable {
  readonly rank: number;
  readonly size: number;
  /** It must have ended before any other call. */
  readonly opening: Pending<unknown>;
  send(to: number, letter: Letter): Pending<unknown>;
  receive(from: number): Pending<Letter>;
  /** The element-wise sum of every rank's terms. All ranks get the same bits. */
  sum(terms: Float64Array): Pending<Float64Array>;
  /** Every rank's bytes, one after another. `sizes` says how many each has. */
  gather(bytes: Uint8Array, sizes: Int32Array): Pending<Uint8Array>;
  /** What to do between two looks at an operation that has been pending for so many milliseconds. */
  pause(waited: number): Wait<unknown>;
}

/** Ends when all have. */
export function all<T>(operations: readonly Pending<T>[]): Pending<T[]> {
  const results = operations.map((): T | undefined => undefined);
  return () => {
    operations.forEach((operation, index) => (results[index] ??= operation()));
    return results.includes(undefined) ? undefined : (results as T[]);
  };
}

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

/** In a buffer of their own. */
export function joined(pieces: readonly ArrayBufferView[]): Uint8Array {
  const whole = new Uint8Array(pieces.reduce((total, { byteLength }) => total + byteLength, 0));
  pieces.reduce((start, piece) => (whole.set(bytesOf(piece), start), start + piece.byteLength), 0);
  return whole;
}
