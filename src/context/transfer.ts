// Copies between the host and device storage. Offsets are in bytes.
import type { CLEvent } from '../opencl/event';
import { copyBytes } from '../opencl/host-memory';
import type { CLQueue } from '../opencl/queue';
import { runAsync, runSync, wait, type Task } from '../task';
import { Copy } from './command';
import { Lease } from './lease';
import type { Queue } from './queue';
import { isPinned } from './staging';
import type { Storage } from './storage';

/** Up to here a second queue or a wait costs more than the copy. */
const SMALL_BYTES = 2 ** 18;
const CHUNK_BYTES = 2 ** 24;

const bytesOf = ({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array =>
  new Uint8Array(buffer, byteOffset, byteLength);

/** Large transfers have queues of their own, so that they overlap kernels. */
function queueFor(storage: Storage, direction: 'upload' | 'download', bytes: number): Queue {
  const { context } = storage;
  return bytes <= SMALL_BYTES || storage.block.isExposed
    ? context.queue
    : context.runtime.transferQueue(direction, context.device);
}

/** Whether the driver reaches this memory at full speed without staging. */
const isDirect = (host: Uint8Array, queue: Queue): boolean =>
  isPinned(host) || queue.device.features.unifiedMemory;

/** Queues a write. The caller may change `data` as soon as this returns. */
export function upload(storage: Storage, offset: number, data: ArrayBufferView): void {
  if (data.byteLength === 0) return;
  const { dispatcher, pool, staging } = storage.context.runtime;
  if (dispatcher.isRecording) {
    using constant = pool.allocate(data.byteLength);
    dispatcher.unrecorded(() => upload(constant, 0, data));
    return dispatcher.run(new Copy(constant, 0, storage, offset, data.byteLength));
  }

  const source = dispatcher.hasBacklog ? bytesOf(data).slice() : bytesOf(data);
  const queue = queueFor(storage, 'upload', source.length);
  const { buffer } = storage.block;
  const enqueue = (cl: CLQueue): void => {
    if (source.length > SMALL_BYTES && isDirect(source, queue)) {
      cl.write(buffer, source, { offset }).dispose();
      return queue.noteIdle();
    }
    for (let start = 0; start < source.length; start += CHUNK_BYTES) {
      const chunk = source.subarray(start, start + CHUNK_BYTES);
      const slot = staging.borrow(chunk.length);
      copyBytes(slot, chunk);
      staging.giveBack(slot, cl.write(buffer, slot, { offset: offset + start, blocking: false }));
      cl.flush();
    }
  };
  dispatcher.schedule({ reads: [], writes: [storage], kernels: [], launches: 0, enqueue }, queue);
  if (queue !== storage.context.queue) dispatcher.afterBacklog(() => queue.checkpoint());
}

/** Fills `host` with what the storage holds when the task starts. */
export function* download(storage: Storage, offset: number, host: ArrayBufferView): Task<void> {
  if (host.byteLength === 0) return;
  const target = bytesOf(host);
  const queue = queueFor(storage, 'download', target.length);
  using lease = new Lease(storage, offset, target.length);
  const staged = (): Task<void> => readStaged(lease, queue, target);
  yield* wait({
    sync: () =>
      runSync(
        target.length <= SMALL_BYTES || isDirect(target, queue) ? read(lease, queue, target, true) : staged(),
      ),
    async: () => runAsync(isPinned(target) ? read(lease, queue, target, false) : staged()),
  });
}

function* startRead(
  lease: Lease,
  queue: Queue,
  start: number,
  target: Uint8Array,
  blocking: boolean,
): Task<CLEvent> {
  yield* lease.storage.context.runtime.dispatcher.settle();
  const { storage, offset } = lease;
  if (storage.failure) throw storage.failure;
  queue.claim([storage], []);
  const event = queue.cl.read(storage.block.buffer, target, { offset: offset + start, blocking });
  if (blocking) queue.noteIdle();
  else queue.cl.flush();
  return event;
}

function* read(lease: Lease, queue: Queue, target: Uint8Array, blocking: boolean): Task<void> {
  using event = yield* startRead(lease, queue, 0, target, blocking);
  if (!blocking) yield* wait(event.completion);
}

/** While the host empties one slot, the device fills the next. */
function* readStaged(lease: Lease, queue: Queue, target: Uint8Array): Task<void> {
  const { staging } = lease.storage.context.runtime;
  let previous: (() => Task<void>) | undefined;
  for (let start = 0; start < target.length; start += CHUNK_BYTES) {
    const chunk = target.subarray(start, start + CHUNK_BYTES);
    const slot = staging.borrow(chunk.length);
    const arrival = yield* startRead(lease, queue, start, slot, false);
    if (previous) yield* previous();
    previous = function* () {
      using event = arrival;
      yield* wait(event.completion);
      copyBytes(chunk, slot);
      staging.giveBack(slot);
    };
  }
  if (previous) yield* previous();
}
