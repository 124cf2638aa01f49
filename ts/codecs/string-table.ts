import { MAX_OFFSET } from '../backend/contract.js'
import { joinBytes } from '../support/bytes.js'
import { ParquetError } from '../support/errors.js'

/** Random, so that a file cannot be made of values that all collide. No result depends on it. */
const SEED = (Math.random() * 2 ** 32) | 0

/** Numbers distinct strings of bytes from 0, in the order in which they are first met. */
export class StringTable {
  #count = 0
  #offsets = new Int32Array(9)
  #values: Uint8Array = new Uint8Array(0)
  /** A hash table, less than half full, of positions counted from 1. A Map would need a string for every value. */
  #buckets = new Int32Array(16)

  get count(): number {
    return this.#count
  }

  /** All that have been met so far, side by side. */
  get entries(): { offsets: Int32Array; values: Uint8Array } {
    const offsets = this.#offsets.subarray(0, this.#count + 1)
    return { offsets, values: this.#values.subarray(0, offsets[this.#count]) }
  }

  /** Adds the string if it is new. */
  positionOf(bytes: Uint8Array, start: number, end: number): number {
    const bucket = this.#bucketOf(bytes, start, end)
    if (this.#buckets[bucket] > 0) return this.#buckets[bucket] - 1
    const at = this.#offsets[this.#count]
    const byteLength = at + end - start
    if (byteLength > MAX_OFFSET) throw new ParquetError('LIMIT_EXCEEDED', 'The distinct values of a column pass 2 GiB.')
    if (byteLength > this.#values.length) this.#values = joinBytes([this.#values, new Uint8Array(byteLength)])
    for (let from = start, to = at; from < end; ) this.#values[to++] = bytes[from++]
    this.#buckets[bucket] = ++this.#count
    this.#offsets[this.#count] = byteLength
    if (2 * this.#count === this.#buckets.length) this.#grow()
    return this.#count - 1
  }

  /** The bucket that holds these bytes, or else the empty one where they belong. */
  #bucketOf(bytes: Uint8Array, start: number, end: number): number {
    let hash = SEED
    for (let at = start; at < end; at++) {
      hash = Math.imul(hash ^ bytes[at], 0x9e3779b1)
      hash ^= hash >>> 15
    }
    for (const mask = this.#buckets.length - 1; ; hash++) {
      const entry = this.#buckets[hash & mask]
      if (entry === 0 || this.#isEntry(entry - 1, bytes, start, end)) return hash & mask
    }
  }

  #isEntry(position: number, bytes: Uint8Array, start: number, end: number): boolean {
    let at = this.#offsets[position]
    if (this.#offsets[position + 1] - at !== end - start) return false
    for (let from = start; from < end; ) if (this.#values[at++] !== bytes[from++]) return false
    return true
  }

  #grow(): void {
    const offsets = new Int32Array(this.#buckets.length + 1)
    offsets.set(this.#offsets)
    this.#offsets = offsets
    this.#buckets = new Int32Array(2 * this.#buckets.length)
    for (let position = 0; position < this.#count; position++)
      this.#buckets[this.#bucketOf(this.#values, offsets[position], offsets[position + 1])] = position + 1
  }
}
