import { dtypes, partsOf, type DType, type HostArray } from '../../dtype';
import type { HostCSR } from '../sparse-data';
import type { HostColumns } from './data';
import { ShortestDigits } from './shortest';

const LF = 0x0a;
const SPACE = 0x20;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const LETTER_E = 0x65;

/** A few milliseconds of printing and compressing. */
const CHUNK_ENTRIES = 4096;

/** Two indices of 10 digits and two numbers of 25 characters, each with a separator. */
const MAX_ENTRY_BYTES = 74;

const FIELDS = { float: 'real', complex: 'complex', signed: 'integer', unsigned: 'integer' };

/** The text of up to `CHUNK_ENTRIES` entries. Every number reads back as the same double, a float32 too. */
class Chunk {
  readonly #bytes = Buffer.allocUnsafe(CHUNK_ENTRIES * MAX_ENTRY_BYTES);
  readonly #shortest = new ShortestDigits();
  #length = 0;

  /** Prints a whole number from 0 to 2³¹ − 1, and a space. */
  digits(value: number): void {
    let end = this.#length + 1;
    for (let bound = 10; bound <= value; bound *= 10) end++;
    this.#fill(this.#length, end, value);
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
    if (typeof value === 'bigint') return this.#word(String(value));
    const size = Math.abs(value);
    if (value < 0 || Object.is(value, -0)) this.#bytes[this.#length++] = MINUS;
    if (size === (size | 0)) this.digits(size | 0);
    else if (size < 1e15 && this.#shortest.find(size)) this.#fraction(this.#shortest);
    else this.#word(size < Infinity ? String(size) : size === Infinity ? 'inf' : 'nan');
  }

  /** Lays the digits out as `String` does, and adds a space. */
  #fraction({ firstNine, lastEight, exponent }: ShortestDigits): void {
    const bytes = this.#bytes;
    const isScientific = exponent < -6;
    const zeros = isScientific || exponent >= 0 ? 0 : -exponent;
    // The digits go one place too far, and those before the point then move back.
    const first = this.#length + 1 + zeros;
    const point = this.#length + 1 + Math.max(exponent, 0);
    this.#fill(this.#length + 1, first + 9, firstNine);
    this.#fill(first + 9, first + 17, lastEight);
    for (let at = this.#length; at < point; at++) bytes[at] = bytes[at + 1];
    bytes[point] = POINT;
    let end = first + 17;
    while (bytes[end - 1] === ZERO) end--;
    if (end === point + 1) end--;
    this.#length = end;
    if (!isScientific) return this.#word('');
    bytes[this.#length++] = LETTER_E;
    bytes[this.#length++] = MINUS;
    this.digits(-exponent);
  }

  /** Fills a stretch with the digits of a whole number, padded with zeros in front. */
  #fill(start: number, end: number, value: number): void {
    const bytes = this.#bytes;
    for (let at = end - 1, rest = value; at >= start; at--) {
      const quotient = (rest / 10) | 0;
      bytes[at] = ZERO + rest - quotient * 10;
      rest = quotient;
    }
  }

  #word(text: string): void {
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
