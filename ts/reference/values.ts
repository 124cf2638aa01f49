// Collects the values of a job, and spreads them around its nulls.
import type { Values } from '../backend/contract.js'
import { fixedValues, gather, gatherItems, integersOf, VARIABLE, wordsOf } from '../codecs/values.js'
import { bitAt } from '../format/bitmap.js'
import { joinBytes } from '../support/bytes.js'
import { sum } from '../support/sum.js'

function concatenateByteArrays(parts: Values[]): Values {
  const count = sum(parts, part => part.count)
  const offsets = new Int32Array(count + 1)
  let index = 0
  for (const part of parts) {
    const at = offsets[index]
    if (part.offsets) for (let i = 1; i <= part.count; i++) offsets[index + i] = at + part.offsets[i]
    index += part.count
  }
  return { count, bytes: joinBytes(parts.map(part => part.bytes)), offsets }
}

function spreadOffsets(offsets: Int32Array, validity: Uint8Array, slotCount: number): Int32Array {
  const out = new Int32Array(slotCount + 1)
  for (let slot = 0, next = 0; slot < slotCount; slot++) {
    next += bitAt(validity, slot)
    out[slot + 1] = offsets[next]
  }
  return out
}

/** Moves the first `valueCount` of `items` out to the slots whose bit is set, from the back, and zeroes the others. */
function spreadItems(items: Uint8Array, width: number, valueCount: number, validity: Uint8Array): void {
  const unit = width % 4 === 0 ? 4 : width % 2 === 0 ? 2 : 1
  const units = unit === 4 ? wordsOf(items) : integersOf(items, unit)
  const step = width / unit
  for (let slot = items.length / width - 1, next = valueCount; slot >= next; slot--) {
    const isValid = bitAt(validity, slot)
    next -= isValid
    for (let k = 0; k < step; k++) units[slot * step + k] = units[next * step + k] & (0 - isValid)
  }
}

const NOTHING = new Uint8Array(0)

/** The values of a job. Items of a fixed width are written in their final place, and byte arrays joined at the end. */
export class ValueBuilder {
  readonly width: number
  count = 0
  /** Of byte arrays only. */
  byteLength = 0
  readonly #expectedCount: number
  readonly #parts: Values[] = []
  #bytes = NOTHING

  constructor(width: number, expectedCount: number) {
    this.width = width
    this.#expectedCount = expectedCount
  }

  get items(): Uint8Array {
    return this.#bytes.subarray(0, this.count * this.width)
  }

  /** Adds `count` items, for the caller to fill. */
  extend(count: number): Uint8Array {
    const start = this.count * this.width
    const end = start + count * this.width
    if (end > this.#bytes.length) {
      const grown = new Uint8Array(Math.max(end, 2 * start, this.#expectedCount * this.width))
      grown.set(this.items)
      this.#bytes = grown
    }
    this.count += count
    return this.#bytes.subarray(start, end)
  }

  /** Items are copied. Byte arrays are kept, so they must have memory of their own. */
  append(values: Values): void {
    if (this.width !== VARIABLE) {
      this.extend(values.count).set(values.bytes)
      return
    }
    this.#parts.push(values)
    this.count += values.count
    this.byteLength += values.bytes.length
  }

  appendFrom(dictionary: Values, indices: Uint32Array, byteLimit: number): void {
    if (this.width === VARIABLE) this.append(gather(dictionary, VARIABLE, indices, byteLimit))
    else gatherItems(dictionary.bytes, this.width, indices, this.extend(indices.length))
  }

  /** With `validity`, the values go to the slots whose bit is set, and the others are zero or empty. */
  finish(validity: Uint8Array | null, nullCount: number): Values {
    const valueCount = this.count
    if (this.width === VARIABLE) {
      const { bytes, offsets } = this.#parts.length === 1 ? this.#parts[0] : concatenateByteArrays(this.#parts)
      const count = valueCount + nullCount
      return { count, bytes, offsets: offsets && validity ? spreadOffsets(offsets, validity, count) : offsets }
    }
    this.extend(nullCount)
    const { items } = this
    if (validity) spreadItems(items, this.width, valueCount, validity)
    return fixedValues(this.count, items.length > 0 && items.length === this.#bytes.length ? items : items.slice())
  }
}
