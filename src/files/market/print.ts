import { dtypes, partsOf, type DType, type HostArray } from '../../dtype';
import type { HostCSR } from '../sparse-data';
import type { HostColumns } from './data';

const LF = 0x0a;
const SPACE = 0x20;
const MINUS = 0x2d;
const ZERO = 0x30;

/** A few milliseconds of printing and compressing. */
const CHUNK_ENTRIES = 4096;

/** Two indices of 10 digits and two numbers of 25 characters, each with a separator. */
const MAX_ENTRY_BYTES = 74;

const FIELDS = { float: 'real', complex: 'complex', signed: 'integer', unsigned: 'integer' };

/** The shortest text that reads back as the same double. A float32 is thus exact at either precision. */
function spell(value: number | bigint): string {
  if (typeof value === 'bigint' || Number.isFinite(value)) return Object.is(value, -0) ? '-0' : String(value);
  if (Number.isNaN(value)) return 'nan';
  return value > 0 ? 'inf' : '-inf';
}

/** The text of up to `CHUNK_ENTRIES` entries. */
class Chunk {
  readonly #bytes = Buffer.allocUnsafe(CHUNK_ENTRIES * MAX_ENTRY_BYTES);
  #length = 0;

  /** Prints a whole number from 0 to 2³¹ − 1, and a space. */
  digits(value: number): void {
    let end = this.#length + 1;
    for (let bound = 10; bound <= value; bound *= 10) end++;
    for (let at = end - 1, rest = value; at >= this.#length; at--) {
      const quotient = (rest / 10) | 0;
      this.#bytes[at] = ZERO + rest - quotient * 10;
      rest = quotient;
    }
    this.#bytes[end] = SPACE;
    this.#length = end + 1;
  }

  /** Prints one element and ends the line. */
  element(values: HostArray, index: number, parts: number): void {
    for (let part = 0; part < parts; part++) this.#number(values[index * parts + part]);
    this.#bytes[this.#length - 1] = LF;
  }

  /** Hands over a copy of the text, and starts afresh. */
  take(): Buffer {
    const text = Buffer.from(this.#bytes.subarray(0, this.#length));
    this.#length = 0;
    return text;
  }

  #number(value: number | bigint): void {
    if (
      typeof value === 'number' &&
      Object.is(Math.abs(value) | 0, Math.abs(value)) &&
      !Object.is(value, -0)
    ) {
      if (value < 0) this.#bytes[this.#length++] = MINUS;
      this.digits(Math.abs(value) | 0);
      return;
    }
    const text = spell(value);
    for (let at = 0; at < text.length; at++) this.#bytes[this.#length + at] = text.charCodeAt(at);
    this.#length += text.length;
    this.#bytes[this.#length++] = SPACE;
  }
}

function header(layout: string, dtype: DType, sizes: readonly number[]): Buffer {
  return Buffer.from(
    `%%MatrixMarket matrix ${layout} ${FIELDS[dtypes[dtype].kind]} general\n${sizes.join(' ')}\n`,
  );
}

function* printEntries(count: number, print: (chunk: Chunk, entry: number) => void): Generator<Buffer> {
  const chunk = new Chunk();
  for (let start = 0; start < count; start += CHUNK_ENTRIES) {
    const end = Math.min(start + CHUNK_ENTRIES, count);
    for (let entry = start; entry < end; entry++) print(chunk, entry);
    yield chunk.take();
  }
}

/** The text of a file, in chunks that are printed on demand. */
export function* printMarket(data: HostCSR | HostColumns): Iterable<Buffer> {
  const { shape, dtype, values } = data;
  const parts = partsOf(dtype);
  if (!('rowPointers' in data)) {
    yield header('array', dtype, shape);
    yield* printEntries(shape[0] * shape[1], (chunk, entry) => chunk.element(values, entry, parts));
    return;
  }

  const { rowPointers, columnIndices } = data;
  const count = rowPointers[shape[0]];
  let row = 0;
  yield header('coordinate', dtype, [...shape, count]);
  yield* printEntries(count, (chunk, entry) => {
    while (rowPointers[row + 1] <= entry) row++;
    chunk.digits(row + 1);
    chunk.digits(columnIndices[entry] + 1);
    chunk.element(values, entry, parts);
  });
}
