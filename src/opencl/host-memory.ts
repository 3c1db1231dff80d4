import { availableParallelism } from 'node:os';
import { addon, type Addon, type ObjectId } from './addon';
import type { CLBuffer } from './buffer';
import type { CLQueue } from './queue';

const BYTES_PER_THREAD = 2 ** 21;
const MAX_THREADS = Math.min(8, availableParallelism());

const threadsFor = ({ length }: Uint8Array): number =>
  Math.min(MAX_THREADS, Math.floor(length / BYTES_PER_THREAD));

/** Copies between host arrays of one size, on several threads if they are large. */
export function copyBytes(target: Uint8Array, source: Uint8Array): void {
  addon().copyBytes(target, source, threadsFor(source));
}

/** Arrays that another thread is working on, which must not be collected meanwhile. */
const inFlight = new Set<Uint8Array[]>();

/** Like `copyBytes`, off the event loop. Users must not have either array, since they could detach it meanwhile. */
export async function copyPrivateBytes(target: Uint8Array, source: Uint8Array): Promise<void> {
  const arrays = [target, source];
  inFlight.add(arrays);
  try {
    if (threadsFor(source) === 0) copyBytes(target, source);
    else await addon().copyBytesAsync(target, source, threadsFor(source));
  } finally {
    inFlight.delete(arrays);
  }
}

/** From this size, memory is sure to hold a whole huge page. Its first writes then take a quarter of the time. */
export const HUGE_BYTES = 2 ** 22;

/** Asks for huge pages for an array that has yet to be written. */
export function preferHugePages(array: ArrayBufferView): void {
  if (array.byteLength >= HUGE_BYTES) addon().preferHugePagesForArray(array);
}

/** Asks for huge pages for a CPU device's new buffer. It blocks until the queue is empty. */
export const preferHugePagesIn = (buffer: CLBuffer, queue: CLQueue): void =>
  addon().preferHugePagesForBuffer(queue.id, buffer.id, buffer.bytes);

const pinned = new WeakSet<ArrayBufferLike>();

export const isPinned = (array: ArrayBufferView): boolean => pinned.has(array.buffer);

/** Gives ordinary memory where the host forbids any other, as Electron does. */
export function allocatePinned(context: ObjectId, queue: ObjectId, bytes: number): ArrayBuffer {
  const memory = bytes === 0 ? undefined : addon().allocatePinned(context, queue, bytes);
  if (memory) pinned.add(memory);
  return memory ?? new ArrayBuffer(bytes);
}

/** Frees pinned memory once its transfers have ended, and leaves its views empty. */
export function freePinned(memory: ArrayBuffer): void {
  if (pinned.has(memory)) addon().freePinned(memory);
}

/** The addon's weak references, which can be polled inside a synchronous loop, and its full garbage collection. */
export const nativeCollector: () => Pick<
  Addon,
  'watch' | 'unwatch' | 'watched' | 'sweep' | 'forceCollection'
> = addon;
