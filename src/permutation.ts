// An order lists old indices by new position: `order[k]` is the row or vertex that comes k-th.

/** Marks the absence of an index. */
export const NONE = -1;

export const noIndices = (length: number): Int32Array => new Int32Array(length).fill(NONE);

export function identityOrder(size: number): Int32Array {
  const order = new Int32Array(size);
  for (let k = 0; k < size; k++) order[k] = k;
  return order;
}

/** The position of each index in `order`, or `NONE` for those below `size` that it leaves out. */
export function positionsIn(order: Int32Array, size = order.length): Int32Array {
  const positions = noIndices(size);
  for (let k = 0; k < order.length; k++) positions[order[k]] = k;
  return positions;
}

/** `items[order[k]]` for each k. */
export function reorder(items: Int32Array, order: Int32Array): Int32Array {
  const result = new Int32Array(order.length);
  for (let k = 0; k < order.length; k++) result[k] = items[order[k]];
  return result;
}

/** Turns counts, stored from index 1 on, into the pointers of a compressed structure. */
export function accumulate(counts: Int32Array): Int32Array {
  for (let k = 1; k < counts.length; k++) counts[k] += counts[k - 1];
  return counts;
}

/** Groups the indices of `keys` by key, keeping their order. Every key is below `keyCount`. */
export function groupByKey(keys: Int32Array, keyCount: number): { pointers: Int32Array; order: Int32Array } {
  const pointers = new Int32Array(keyCount + 1);
  for (let k = 0; k < keys.length; k++) pointers[keys[k] + 1]++;
  const next = accumulate(pointers).slice();
  const order = new Int32Array(keys.length);
  for (let k = 0; k < keys.length; k++) order[next[keys[k]]++] = k;
  return { pointers, order };
}

export function sumOf(items: Int32Array): number {
  let sum = 0;
  for (let k = 0; k < items.length; k++) sum += items[k];
  return sum;
}

/** Mixes an index's bits, for hashing a set by its sum. Plain sums would agree for many sets on a regular grid. */
export function scramble(index: number): number {
  const product = Math.imul(index, 0x9e3779b1);
  return product ^ (product >>> 15);
}
