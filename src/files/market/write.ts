import { pipeline } from 'node:stream/promises';
import { Gzip } from 'minizlib';
import { breathe, runAsync, runSync, type Task } from '../../task';
import type { HostCSR } from '../sparse-data';
import type { HostColumns } from './data';
import { checkPath, writeChunks } from './files';
import { Codec } from './gzip';
import { printMarket } from './print';

/** A path or a `file:` URL, which is compressed if it ends in `.gz`; or a stream, which is ended afterwards. */
export type MarketTarget = string | URL | NodeJS.WritableStream;

function* compress(chunks: Iterable<Buffer>): Generator<Buffer> {
  // On digits, higher levels take several times as long and save about a tenth.
  using gzip = new Codec(new Gzip({ level: 1 }), (error) => {
    throw error;
  });
  for (const chunk of chunks) yield Buffer.concat(gzip.convert(chunk));
  yield* gzip.convert();
}

function writeFile(path: string | URL, data: HostCSR | HostColumns): Task<void> {
  const file = checkPath(path);
  const text = printMarket(data);
  return writeChunks(file, /\.gz$/i.test(file) ? compress(text) : text);
}

const isStream = (target: unknown): target is NodeJS.WritableStream => 'write' in Object(target);

/** Writes sparse data in coordinate format and dense data in array format. `data` must not change meanwhile. */
export async function writeMarket(target: MarketTarget, data: HostCSR | HostColumns): Promise<void> {
  if (!isStream(target)) return runAsync(writeFile(target, data));
  return pipeline(async function* () {
    for (const chunk of printMarket(data)) {
      yield chunk;
      // A stream that never pushes back would hold the event loop to the end.
      await runAsync(breathe());
    }
  }, target);
}

/** The blocking twin of `writeMarket`, for paths. */
export function writeMarketSync(path: string | URL, data: HostCSR | HostColumns): void {
  runSync(writeFile(path, data));
}
