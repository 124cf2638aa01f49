/** Differs from run to run, so that no file can be made whose keys all collide. Ids do not depend on it. */
const SEED = (Math.random() * 2 ** 32) | 0
const FIRST_SLOTS = 64

function mix(hash: number, word: number): number {
  const spread = Math.imul(hash ^ word, 0x9e37_79b1)
  return Math.imul(spread ^ (spread >>> 15), 0x85eb_ca6b)
}

const hashPair = (a: number, b: number): number => {
  const hash = mix(mix(SEED, a), b)
  return hash ^ (hash >>> 16)
}

/** Numbers distinct pairs of 32-bit integers from 0, in the order in which they are first seen. */
export class PairTable {
  size = 0
  /** For each slot: the pair, and its id plus one. Side by side, so that a lookup touches memory once. */
  #slots = new Int32Array(3 * FIRST_SLOTS)
  #mask = FIRST_SLOTS - 1

  idOf(a: number, b: number): number {
    const slots = this.#slots
    for (let slot = hashPair(a, b) & this.#mask; ; slot = (slot + 1) & this.#mask) {
      const at = 3 * slot
      if (slots[at + 2] === 0) return this.#add(at, a, b)
      if (slots[at] === a && slots[at + 1] === b) return slots[at + 2] - 1
    }
  }

  #add(at: number, a: number, b: number): number {
    this.#slots[at] = a
    this.#slots[at + 1] = b
    this.#slots[at + 2] = ++this.size
    if (8 * this.size > 5 * this.#mask) this.#grow()
    return this.size - 1
  }

  #grow(): void {
    const old = this.#slots
    const slots = new Int32Array(2 * old.length)
    const mask = 2 * this.#mask + 1
    for (let from = 0; from < old.length; from += 3) {
      if (old[from + 2] === 0) continue
      let slot = hashPair(old[from], old[from + 1]) & mask
      while (slots[3 * slot + 2] !== 0) slot = (slot + 1) & mask
      for (let word = 0; word < 3; word++) slots[3 * slot + word] = old[from + word]
    }
    this.#slots = slots
    this.#mask = mask
  }
}
