// Numbers groups from 0, in the order of their first rows.
import type { Vector } from '../../backend/query-contract.js'
import { StringTable } from '../../codecs/string-table.js'
import { isPresent } from '../../format/bitmap.js'
import { Order } from '../../format/order.js'
import { PairTable } from './pair-table.js'
import { entryCountOf, entryOf, holdsNumbers, sharesDictionary, significantStart, startOf } from './vector.js'
import { dayAndTimeOf, wordsOf } from './words.js'

const NULL_DIGIT = 0
const ZERO = new Uint8Array(1)

/** Gives each row a digit, which is equal just where the values of a key are. */
class Digits {
  readonly #numbers = new PairTable()
  readonly #strings = new StringTable()
  /** The digit of each entry of the latest dictionary, or NULL_DIGIT until a row has it. */
  #known: { vector: Vector; digits: Int32Array } | undefined

  of(vector: Vector): Int32Array {
    const digits = new Int32Array(vector.count)
    const words = holdsNumbers(vector) && wordsOf(vector)
    if (vector.indices && !sharesDictionary(vector, this.#known?.vector))
      this.#known = { vector, digits: new Int32Array(entryCountOf(vector)) }
    const known = vector.indices && this.#known?.digits
    for (let slot = 0; slot < digits.length; slot++) {
      if (!isPresent(vector.validity, slot)) continue
      if (words) digits[slot] = 1 + this.#numbers.idOf(words[2 * slot] | 0, words[2 * slot + 1] | 0)
      else if (!known) digits[slot] = this.#ofEntry(vector, slot)
      else {
        const entry = entryOf(vector, slot)
        if (known[entry] === NULL_DIGIT) known[entry] = this.#ofEntry(vector, entry)
        digits[slot] = known[entry]
      }
    }
    return digits
  }

  #ofEntry(vector: Vector, entry: number): number {
    const [start, end] = [significantStart(vector, entry), startOf(vector, entry + 1)]
    const isBareZero = start === end && vector.order === Order.DECIMAL
    return 1 + (isBareZero ? this.#strings.positionOf(ZERO, 0, 1) : this.#strings.positionOf(vector.bytes, start, end))
  }
}

export class GroupIds {
  /** One for each key, or two for an INT96. Each numbers the pairs of a group by the earlier keys and a digit. */
  readonly #steps: { digits: Digits; groups: PairTable }[] = []

  /** Takes the keys of some rows at a time, in the order of the rows. */
  assign(rowCount: number, keys: Vector[]): Int32Array {
    const ids = new Int32Array(rowCount)
    for (const [step, vector] of keys.flatMap(key => (key.order === Order.INT96 ? dayAndTimeOf(key) : key)).entries()) {
      this.#steps[step] ??= { digits: new Digits(), groups: new PairTable() }
      const { groups } = this.#steps[step]
      const digits = this.#steps[step].digits.of(vector)
      for (let row = 0; row < rowCount; row++) ids[row] = groups.idOf(ids[row], digits[row])
    }
    return ids
  }
}
