/** Seeded random numbers from Marsaglia's xorshift128. */
class Random {
  #state;

  constructor(seed) {
    this.#state = Int32Array.of(seed, 0x9e3779b9, 0x243f6a88, 0xb7e15162);
    for (let i = 0; i < 16; i++) this.bits();
  }

  /** 32 random bits, as a signed integer. */
  bits() {
    const state = this.#state;
    const mixed = state[0] ^ (state[0] << 11);
    state[0] = state[1];
    state[1] = state[2];
    state[2] = state[3];
    return (state[3] ^= (state[3] >>> 19) ^ mixed ^ (mixed >>> 8));
  }

  /** A double in [0, 1) with all 53 bits random, so that no narrower type can hold it. */
  uniform() {
    return ((this.bits() >>> 5) * 2 ** 26 + (this.bits() >>> 6)) / 2 ** 53;
  }

  /** An array of doubles in [low, high). */
  array(length, low, high) {
    const values = new Float64Array(length);
    for (let i = 0; i < length; i++) values[i] = low + (high - low) * this.uniform();
    return values;
  }
}

module.exports = { Random };
