// Checks the sizes and indices that a binary or fixed-width file gives for a sparse matrix.
import { endianness } from 'node:os';
import { types } from 'node:util';
import type { Shape } from '../arguments';
import { inBlocks } from '../cooperative-loops';
import type { HostArray } from '../dtype';
import type { Task } from '../task';
import { holdsBigInts, numbersAs } from './arrays';
import { arrayToFill } from './growth';
import { MAX_SPARSE_SIZE } from './sparse-data';

/** Throws a `ParseError`. */
export interface Failing {
  fail(cause: string): never;
}

const DAMAGED = 'The file is damaged; save it again.';

export function checkSize(place: Failing, size: number, what: string): number {
  if (Number.isInteger(size) && size >= 0 && size <= MAX_SPARSE_SIZE) return size;
  return place.fail(`The number of ${what} must be from 0 to ${MAX_SPARSE_SIZE}, not ${size}.`);
}

export function checkMatrixShape(place: Failing, shape: readonly number[]): Shape {
  if (shape.length !== 2) place.fail(`A sparse matrix has two dimensions, not ${shape.length}.`);
  return [checkSize(place, shape[0], 'rows'), checkSize(place, shape[1], 'columns')];
}

export function checkLength(place: Failing, length: number, expected: number, what: string): void {
  if (length !== expected) place.fail(`Expected ${expected} ${what}, but found ${length}. ${DAMAGED}`);
}

/** With no branch: an index outside 0 to `last` sets the sign bit of one term. V8 does not unroll the loop itself. */
function areInside(indices: Int32Array, last: number): boolean {
  let signs = 0;
  const outside = (index: number): number => index | ((last | 0) - index);
  const quarter = indices.length >> 2;
  for (let at = 0; at < 4 * quarter; at += 4)
    signs |=
      outside(indices[at]) | outside(indices[at + 1]) | outside(indices[at + 2]) | outside(indices[at + 3]);
  for (let at = 4 * quarter; at < indices.length; at++) signs |= outside(indices[at]);
  return signs >= 0;
}

/** A number that is no index becomes −1. */
function narrow(numbers: Float64Array, indices: Int32Array, base: number): void {
  for (let at = 0; at < numbers.length; at++) {
    const index = numbers[at] - base;
    indices[at] = (index | 0) === index ? index : -1;
  }
}

/** Like `narrow`, for the halves of 64-bit integers. That is many times as fast as through `bigint`. */
function narrowHalves(halves: Int32Array, indices: Int32Array, base: number): void {
  const low = endianness() === 'LE' ? 0 : 1;
  for (let at = 0; at < indices.length; at++)
    indices[at] = halves[2 * at + 1 - low] === 0 ? halves[2 * at + low] - base : -1;
}

/** Indices below `limit` and counted from 0, for ones that count from `base`. They may be those given. */
export function* checkIndices(
  place: Failing,
  given: HostArray,
  what: string,
  limit: number,
  base = 0,
): Task<Int32Array> {
  const indices = types.isInt32Array(given) && base === 0 ? given : arrayToFill('int32', given.length);
  const numbers = indices === given || holdsBigInts(given) ? undefined : yield* numbersAs(given, 'float64');
  yield* inBlocks(given.length, (start, end) => {
    const block = indices.subarray(start, end);
    if (numbers) narrow(numbers.subarray(start, end), block, base);
    else if (indices !== given)
      narrowHalves(new Int32Array(given.buffer, given.byteOffset + 8 * start, 2 * block.length), block, base);
    if (!areInside(block, limit - 1)) {
      const at = block.findIndex((index) => index < 0 || index >= limit);
      place.fail(
        `The ${what} ${given[start + at]} is out of the range ${base} to ${limit - 1 + base}. ${DAMAGED}`,
      );
    }
  });
  return indices;
}

/** The pointers of `lines` rows or columns, counted from 0, into at most `entries` entries. */
export function* checkPointers(
  place: Failing,
  given: HostArray,
  lines: number,
  entries: number,
  base = 0,
): Task<Int32Array> {
  checkLength(place, given.length, lines + 1, 'pointers');
  const pointers = yield* checkIndices(place, given, 'pointer', entries + 1, base);
  let isRising = pointers[0] === 0;
  yield* inBlocks(lines, (start, end) => {
    for (let line = start; line < end; line++) if (pointers[line] > pointers[line + 1]) isRising = false;
  });
  return isRising ? pointers : place.fail(`The pointers must start at ${base} and never fall. ${DAMAGED}`);
}
