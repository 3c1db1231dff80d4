// Decoders for the bytes that the clGet*Info calls return.

export const asText = (bytes: ArrayBuffer): string =>
  Buffer.from(bytes).toString().replace(/\0+$/, '').trim();

export const asWords = (bytes: ArrayBuffer): string[] =>
  asText(bytes)
    .split(/[\s;]+/)
    .filter(Boolean);

/** An array of pointers or `size_t`. */
export const asBigInts = (bytes: ArrayBuffer): bigint[] => [...new BigUint64Array(bytes)];

/** An unsigned integer of 4 or 8 bytes. */
export const asNumber = (bytes: ArrayBuffer): number =>
  bytes.byteLength === 4 ? new Uint32Array(bytes)[0] : Number(asBigInts(bytes)[0]);
