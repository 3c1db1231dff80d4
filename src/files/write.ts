import { pipeline } from 'node:stream/promises';
import { Gzip } from 'minizlib';
import { checkOptions, checkSignal } from '../arguments';
import type { HostArray } from '../dtype';
import { yieldToEventLoop, runAsync, wait, type Task } from '../task';
import { checkPath, writeChunks } from './files';
import { free } from './growth';
import { SyncZlib } from './sync-zlib';

/** A path or a `file:` URL, which is compressed if it ends in `.gz`; or a stream, which is ended afterwards. */
export type FileTarget = string | URL | NodeJS.WritableStream;

/** A way to stop the writing of a file. */
export interface WriteOptions {
  /** Stops writing, and leaves a file as it was. The call then fails with the signal's reason. */
  signal?: AbortSignal;
}

function* untilAborted(chunks: Iterable<Buffer>, options: WriteOptions): Generator<Buffer> {
  const signal = checkSignal(checkOptions(options, ['signal']).signal);
  for (const chunk of chunks) {
    yield chunk;
    signal?.throwIfAborted();
  }
}

function* compress(chunks: Iterable<Buffer>): Generator<Buffer> {
  // On digits, higher levels take several times as long and save about a tenth.
  using gzip = new SyncZlib(new Gzip({ level: 1 }), (error) => {
    throw error;
  });
  for (const chunk of chunks) yield Buffer.concat(gzip.convert(chunk));
  yield* gzip.convert();
}

export const isStream = (target: unknown): target is NodeJS.WritableStream =>
  'write' in Object(target) && 'on' in Object(target);

function writeStream(target: NodeJS.WritableStream, chunks: Iterable<Buffer>): Promise<void> {
  return pipeline(async function* () {
    for (const chunk of chunks) {
      yield chunk;
      // A stream that never pushes back would hold the event loop to the end.
      await runAsync(yieldToEventLoop());
    }
  }, target);
}

/** Writes chunks, which are made on demand, to a file or, in an async call, a stream. */
export function writing(target: FileTarget, all: Iterable<Buffer>, options: WriteOptions = {}): Task<void> {
  const chunks = untilAborted(all, options);
  if (isStream(target))
    return wait({ sync: () => void checkPath(target as never), async: () => writeStream(target, chunks) });
  const file = checkPath(target);
  return writeChunks(file, /\.gz$/i.test(file) ? compress(chunks) : chunks);
}

/** Frees the host's copy of what was saved, except after a stream, which may still hold chunks that share its memory. */
export function freeWritten(target: FileTarget, ...arrays: HostArray[]): void {
  if (!isStream(target)) free(...arrays);
}
