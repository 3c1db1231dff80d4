// Arrays that grow with the data that arrives, whatever a header claims.
import { totalmem } from 'node:os';
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { processLimits, roomUnder } from '../context/memory/process-memory';
import { inBlocks } from '../cooperative-loops';
import { allocateOnHost, dtypes, partsOf, type DType, type HostArray, type HostArrays } from '../dtype';
import { OutOfMemoryError } from '../errors';
import { preferHugePages } from '../opencl/host-memory';
import type { Task } from '../task';

/** The factor by which an array grows. It is large so that little is copied: unwritten pages take no physical memory. */
const GROWTH = 16;

/** Smaller arrays are not worth a look at the system's limits. */
const LARGE_BYTES = 2 ** 26;

/** A capacity for at least `needed` items. It is `declared` over a power of the factor, so the last one fits exactly. */
export function capacityFor(needed: number, declared: number): number {
  let capacity = declared;
  while (capacity >= needed * GROWTH) capacity = Math.ceil(capacity / GROWTH);
  return capacity;
}

function allocate<T extends HostArray>(like: T, length: number): T {
  const bytes = length * like.BYTES_PER_ELEMENT;
  // The system may promise more than it has, and then kills the process that fills it.
  if (bytes > LARGE_BYTES && bytes > Math.min(totalmem(), ...processLimits().map(roomUnder)))
    throw new OutOfMemoryError(
      `The host has no room for the ${bytes} bytes that this file needs. Free some memory, or raise the process's memory limit.`,
    );
  const array = allocateOnHost(like.constructor as new (length: number) => T, length);
  preferHugePages(array);
  return array;
}

/** A zeroed array of `length` elements, which is about to be filled. */
export const arrayToFill = <D extends DType>(dtype: D, length: number): HostArrays[D] =>
  allocate(new dtypes[dtype].array(0), length * partsOf(dtype)) as HostArrays[D];

/** A longer array that begins with the first `used` numbers of `old`. */
export function* grown<T extends HostArray>(old: T, used: number, length: number): Task<T> {
  const array = allocate(old, length);
  yield* inBlocks(used, (start, end) => array.set(old.subarray(start, end) as never, start));
  return array;
}

/** Smaller arrays may share their buffer with others, and are no burden. */
const FREED_BYTES = 2 ** 20;

let closedPort: MessagePort | undefined;

/**
 * Frees arrays that nothing else uses. Left to the collector, they would keep their memory and cause a full collection.
 * Node 20 cannot detach a buffer outright, but one that is transferred to a closed port is dropped.
 */
export function free(...arrays: HostArray[]): void {
  const buffers = new Set(
    arrays.map(({ buffer }) => buffer as ArrayBuffer).filter(({ byteLength }) => byteLength >= FREED_BYTES),
  );
  if (buffers.size === 0) return;
  if (!closedPort) (closedPort = new MessageChannel().port1).close();
  closedPort.postMessage(undefined, [...buffers]);
}
