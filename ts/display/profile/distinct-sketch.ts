// HyperLogLog, which estimates the number of distinct values in fixed memory.

const INDEX_BITS = 16
const REGISTERS = 2 ** INDEX_BITS

function hashOf(text: string, multiplier: number): number {
  let hash = text.length
  for (let at = 0; at < text.length; at++) {
    hash = Math.imul(hash ^ text.charCodeAt(at), multiplier)
    hash ^= hash >>> 15
  }
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b)
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35)
  return hash ^ (hash >>> 16)
}

export class DistinctSketch {
  readonly #ranks = new Uint8Array(REGISTERS)

  add(key: string): void {
    const register = hashOf(key, 0x9e3779b1) >>> (32 - INDEX_BITS)
    this.#ranks[register] = Math.max(this.#ranks[register], Math.clz32(hashOf(key, 0xcc9e2d51)) + 1)
  }

  get estimate(): number {
    const empty = this.#ranks.reduce((count, rank) => count + +(rank === 0), 0)
    const raw = (0.7213 * REGISTERS ** 2) / this.#ranks.reduce((sum, rank) => sum + 2 ** -rank, 0)
    // While many registers are empty, their number is the better guide.
    return Math.round(raw < 3 * REGISTERS && empty > 0 ? REGISTERS * Math.log(REGISTERS / empty) : raw)
  }
}
