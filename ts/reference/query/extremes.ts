import { NO_ROW, type Pieces, type Vector } from '../../backend/query-contract.js'
import { isPresent } from '../../format/bitmap.js'
import { compareKeys, type Key } from '../../format/order.js'
import type { Accumulator } from './accumulator.js'
import { gather } from './gather.js'
import { holdsNumbers, keysOf } from './vector.js'
import { wordsOf } from './words.js'

/** Keeps the row of each group's best value, with its word or its key. */
export class Extreme implements Accumulator {
  readonly #pieces: Pieces
  readonly #sign: number
  readonly #rows: Uint32Array
  readonly #words: Uint32Array
  readonly #keys: Key[] = []

  constructor(groupCount: number, pieces: Pieces, isMax: boolean) {
    this.#pieces = pieces
    this.#sign = isMax ? 1 : -1
    this.#rows = new Uint32Array(groupCount).fill(NO_ROW)
    this.#words = new Uint32Array(2 * groupCount)
  }

  add(block: Vector, ids: Int32Array, firstRow: number): void {
    const isBest = holdsNumbers(block) ? this.#keeperOfWords(block) : this.#keeperOfKeys(block)
    for (let slot = 0; slot < ids.length; slot++)
      if (isPresent(block.validity, slot) && isBest(slot, ids[slot])) this.#rows[ids[slot]] = firstRow + slot
  }

  result(groups: Uint32Array): Vector {
    return gather(
      this.#pieces,
      groups.map(group => this.#rows[group]),
    )
  }

  #keeperOfWords(block: Vector): (slot: number, group: number) => boolean {
    const [words, best] = [wordsOf(block), this.#words]
    return (slot, group) => {
      const difference = words[2 * slot + 1] - best[2 * group + 1] || words[2 * slot] - best[2 * group]
      if (this.#rows[group] !== NO_ROW && this.#sign * difference <= 0) return false
      best[2 * group] = words[2 * slot]
      best[2 * group + 1] = words[2 * slot + 1]
      return true
    }
  }

  #keeperOfKeys(block: Vector): (slot: number, group: number) => boolean {
    const keyAt = keysOf(block)
    return (slot, group) => {
      const key = keyAt(slot)
      if (this.#rows[group] !== NO_ROW && this.#sign * compareKeys(key, this.#keys[group]) <= 0) return false
      this.#keys[group] = key
      return true
    }
  }
}
