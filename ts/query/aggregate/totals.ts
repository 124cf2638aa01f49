// The sum of each group's values: exact for integers and decimals, and a double for floats.
import { isPresent } from '../../format/bitmap.js'
import type { PrimitiveField } from '../../format/fields.js'
import type { ColumnChunk } from '../../table/chunk.js'
import { holdsNumbers, keysOf, numbersOf, spansOf, withRoom, wordsOf } from '../values.js'
import { countValues } from './accumulator.js'

/** A double below this takes another 32-bit number without rounding. */
const MAX_EXACT = 2 ** 52
/** About what a carry takes. */
const CARRY_BYTES = 32

export const isFloat = ({ type }: PrimitiveField): boolean =>
  type === 'float16' || type === 'float' || type === 'double'

/** Bigints are slow, so an integer sum is `carries + highs * 2 ** 32 + lows`, and rarely has a carry. */
export class Totals {
  /** Of the values that were not null. */
  counts = new Float64Array(1)
  readonly #source: PrimitiveField
  readonly #carries: bigint[] = []
  #lows = new Float64Array(1)
  #highs = new Float64Array(1)

  constructor(source: PrimitiveField) {
    this.#source = source
  }

  get byteLength(): number {
    return 3 * this.counts.byteLength + CARRY_BYTES * this.#carries.length
  }

  add(chunk: ColumnChunk, groups: Int32Array, groupCount: number): void {
    const [source, { validity }] = [this.#source, chunk]
    this.counts = withRoom(this.counts, groupCount)
    this.#lows = withRoom(this.#lows, groupCount)
    this.#highs = withRoom(this.#highs, groupCount)
    if (source.type === 'null') return
    countValues(this.counts, validity, groups)
    if (!holdsNumbers(source)) {
      const valueAt = keysOf(source, spansOf(chunk))
      for (let slot = 0; slot < groups.length; slot++)
        if (isPresent(validity, slot)) this.#carry(groups[slot], valueAt(slot) as bigint)
    } else if (source.physicalType === 'INT64') this.#addWords(wordsOf(numbersOf(source, chunk)), validity, groups)
    else this.#addDoubles(new Float64Array(numbersOf(source, chunk) as Int32Array), validity, groups)
  }

  exactOf(group: number): bigint {
    return (this.#carries[group] ?? 0n) + (BigInt(this.#highs[group]) << 32n) + BigInt(this.#lows[group])
  }

  doubleOf(group: number): number {
    return isFloat(this.#source) ? this.#lows[group] : Number(this.exactOf(group))
  }

  #addDoubles(numbers: Float64Array, validity: Uint8Array | null, groups: Int32Array): void {
    const [lows, most] = [this.#lows, isFloat(this.#source) ? Number.POSITIVE_INFINITY : MAX_EXACT]
    for (let slot = 0; slot < groups.length; slot++) {
      if (!isPresent(validity, slot)) continue
      const group = groups[slot]
      lows[group] += numbers[slot]
      if (Math.abs(lows[group]) > most) this.#empty(group)
    }
  }

  #addWords(words: Int32Array, validity: Uint8Array | null, groups: Int32Array): void {
    const [lows, highs, isUnsigned] = [this.#lows, this.#highs, this.#source.type === 'uint64']
    for (let slot = 0; slot < groups.length; slot++) {
      if (!isPresent(validity, slot)) continue
      const group = groups[slot]
      lows[group] += words[2 * slot] >>> 0
      highs[group] += isUnsigned ? words[2 * slot + 1] >>> 0 : words[2 * slot + 1]
      if (lows[group] > MAX_EXACT || Math.abs(highs[group]) > MAX_EXACT) this.#empty(group)
    }
  }

  #carry(group: number, value: bigint): void {
    this.#carries[group] = (this.#carries[group] ?? 0n) + value
  }

  #empty(group: number): void {
    this.#carries[group] = this.exactOf(group)
    this.#lows[group] = 0
    this.#highs[group] = 0
  }
}
