// Gives the values of a column ids, which are equal just where the values are.
import { isPresent } from '../../format/bitmap.js'
import type { PrimitiveField } from '../../format/fields.js'
import { Categories } from '../../table/categories.js'
import type { BinaryChunk, ColumnChunk, DictionaryChunk, NumericArray } from '../../table/chunk.js'
import { holdsNumbers, numbersOf, spansOf, wordsOf } from '../values.js'
import { PairTable } from './pair-table.js'

export const NULL_ID = 0

/** With -0 as 0, and every NaN as one. */
function floatWords(numbers: Float32Array | Float64Array): Int32Array {
  const doubles = new Float64Array(numbers.length)
  const words = wordsOf(doubles)
  for (let slot = 0; slot < numbers.length; slot++) {
    if (Number.isNaN(numbers[slot])) words.fill(-1, 2 * slot, 2 * slot + 2)
    else doubles[slot] = numbers[slot] + 0
  }
  return words
}

/** A decimal may be stored with bytes in front that only repeat its sign. */
function firstSignificant(bytes: Uint8Array, start: number, end: number): number {
  let at = start
  while (at + 1 < end && bytes[at] === (bytes[at + 1] < 128 ? 0 : 255)) at++
  return at
}

export class ValueIds {
  readonly #field: PrimitiveField
  readonly #numbers = new PairTable()
  readonly #strings = new Categories()
  /** The ids of the entries of the latest dictionary, with NULL_ID for those that no row has used yet. */
  #entries: { dictionary: BinaryChunk; ids: Int32Array } | undefined

  constructor(field: PrimitiveField) {
    this.#field = field
  }

  get byteLength(): number {
    return this.#numbers.byteLength + this.#strings.byteLength
  }

  /** One for each slot. */
  of(chunk: ColumnChunk): Int32Array {
    const ids = new Int32Array(chunk.length)
    if (this.#field.type === 'null') return ids
    if (holdsNumbers(this.#field)) this.#ofNumbers(numbersOf(this.#field, chunk), chunk.validity, ids)
    else if (chunk.layout === 'dictionary') this.#ofEntries(chunk, ids)
    else {
      const { bytes, startOf, endOf } = spansOf(chunk)
      for (let slot = 0; slot < ids.length; slot++)
        if (isPresent(chunk.validity, slot)) ids[slot] = this.#ofBytes(bytes, startOf(slot), endOf(slot))
    }
    return ids
  }

  #ofNumbers(numbers: NumericArray, validity: Uint8Array | null, ids: Int32Array): void {
    const table = this.#numbers
    const isFloat = numbers instanceof Float32Array || numbers instanceof Float64Array
    const isWide = isFloat || numbers.BYTES_PER_ELEMENT === 8
    const words = isFloat ? floatWords(numbers) : isWide ? wordsOf(numbers) : new Int32Array(numbers as Int32Array)
    for (let slot = 0; slot < ids.length; slot++) {
      if (!isPresent(validity, slot)) continue
      ids[slot] = 1 + (isWide ? table.idOf(words[2 * slot], words[2 * slot + 1]) : table.idOf(words[slot], 0))
    }
  }

  #ofEntries({ dictionary, indices, validity }: DictionaryChunk, ids: Int32Array): void {
    if (this.#entries?.dictionary !== dictionary) this.#entries = { dictionary, ids: new Int32Array(dictionary.length) }
    const [known, { values, offsets }] = [this.#entries.ids, dictionary]
    for (let slot = 0; slot < ids.length; slot++) {
      if (!isPresent(validity, slot)) continue
      const entry = indices[slot]
      if (known[entry] === NULL_ID) known[entry] = this.#ofBytes(values, offsets[entry], offsets[entry + 1])
      ids[slot] = known[entry]
    }
  }

  #ofBytes(bytes: Uint8Array, start: number, end: number): number {
    return (
      1 +
      this.#strings.positionOf(bytes, this.#field.type === 'decimal' ? firstSignificant(bytes, start, end) : start, end)
    )
  }
}
