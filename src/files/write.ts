import { pipeline } from 'node:stream/promises';
import { Gzip } from 'minizlib';
import { breathe, runAsync, runSync, type Task } from '../task';
import { checkPath, writeChunks } from './files';
import { Codec } from './gzip';

/** A path or a `file:` URL, which is compressed if it ends in `.gz`; or a stream, which is ended afterwards. */
export type FileTarget = string | URL | NodeJS.WritableStream;

function* compress(chunks: Iterable<Buffer>): Generator<Buffer> {
  // On digits, higher levels take several times as long and save about a tenth.
  using gzip = new Codec(new Gzip({ level: 1 }), (error) => {
    throw error;
  });
  for (const chunk of chunks) yield Buffer.concat(gzip.convert(chunk));
  yield* gzip.convert();
}

function writeFile(path: string | URL, chunks: Iterable<Buffer>): Task<void> {
  const file = checkPath(path);
  return writeChunks(file, /\.gz$/i.test(file) ? compress(chunks) : chunks);
}

export const isStream = (target: unknown): target is NodeJS.WritableStream =>
  'write' in Object(target) && 'on' in Object(target);

/** Writes chunks, which are made on demand, to a file or a stream. */
export async function write(target: FileTarget, chunks: Iterable<Buffer>): Promise<void> {
  if (!isStream(target)) return runAsync(writeFile(target, chunks));
  return pipeline(async function* () {
    for (const chunk of chunks) {
      yield chunk;
      // A stream that never pushes back would hold the event loop to the end.
      await runAsync(breathe());
    }
  }, target);
}

/** The blocking twin of `write`, for paths. */
export function writeSync(path: string | URL, chunks: Iterable<Buffer>): void {
  runSync(writeFile(path, chunks));
}
