import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { readMarket } from '../../../src/files/market';

/** Gives paths in a folder that each test gets afresh. */
export function scratchFolder() {
  let folder;
  beforeEach(() => {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), 'prater-market-'));
  });
  afterEach(() => fs.rmSync(folder, { recursive: true }));
  return (name = '') => path.join(folder, name);
}

export async function* streamOf(chunks) {
  yield* chunks;
}

/** The same data with plain arrays, which jest compares exactly: −0 differs from 0. */
export const plain = (data) =>
  Object.fromEntries(
    Object.entries(data).map(([key, value]) => [key, ArrayBuffer.isView(value) ? [...value] : value]),
  );

export const market = (kind, ...lines) => [`%%MatrixMarket ${kind}`, ...lines, ''].join('\n');

export const readText = async (text) => plain(await readMarket(streamOf([text])));
