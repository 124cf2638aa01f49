/** A seeded source of choices. fast-check picks the seed and a case's shape; this fills in the bulk. */
export class Random {
  #state

  constructor(seed) {
    this.#state = seed >>> 0
  }

  /** A whole number of `width` bits, up to 32. */
  bits(width) {
    this.#state = (this.#state + 0x9e3779b9) >>> 0
    let mixed = Math.imul(this.#state ^ (this.#state >>> 16), 0x85ebca6b)
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35)
    return width === 0 ? 0 : (mixed ^ (mixed >>> 16)) >>> (32 - width)
  }

  bigBits(width) {
    return BigInt.asUintN(width, (BigInt(this.bits(32)) << 32n) | BigInt(this.bits(32)))
  }

  /** From `low` to `high`, both included. */
  between(low, high) {
    return low + (this.bits(32) % (high - low + 1))
  }

  /** Like `between`, with every order of magnitude as likely as any other. */
  skewed(low, high) {
    const scale = 2 ** this.between(0, 32 - Math.clz32(high - low))
    return this.between(low, Math.min(high, low + scale))
  }

  chance(share) {
    return this.bits(32) < share * 2 ** 32
  }

  pick(items) {
    return items[this.between(0, items.length - 1)]
  }

  bytes(length) {
    const bytes = new Uint8Array(length)
    for (let i = 0; i < length; i++) bytes[i] = this.bits(8)
    return bytes
  }
}

export const times = (length, make) => Array.from({ length }, (_, index) => make(index))

/** From `low` to `high`, both included. */
export const range = (low, high) => times(high - low + 1, index => low + index)
