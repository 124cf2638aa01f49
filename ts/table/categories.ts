// The categories of a categorical column, gathered from chunks that each have a dictionary of their own, or none.
import { MAX_OFFSET } from '../backend/contract.js'
import { isPresent } from '../format/bitmap.js'
import { type Field, primitivesOf } from '../format/fields.js'
import { joinBytes } from '../support/bytes.js'
import { ParquetError } from '../support/errors.js'
import { withoutNulls } from './assemble.js'
import type { BinaryChunk, ColumnChunk, DictionaryChunk } from './chunk.js'
import { mapLeafChunks } from './leaves.js'

/** Random, so that a file cannot be made of values that all collide. No result depends on it. */
const SEED = (Math.random() * 2 ** 32) | 0

/** Categories keep the order in which they are first met, which within one dictionary is the order of its writer. */
export class Categories {
  #count = 0
  #offsets = new Int32Array(9)
  #values: Uint8Array = new Uint8Array(0)
  /** A hash table, less than half full, of positions counted from 1. A Map would need a string for every value. */
  #buckets = new Int32Array(16)
  /** By the offsets of a dictionary, which all the chunks that share it have in common. */
  readonly #positionsOfEntries = new WeakMap<Int32Array, Uint32Array>()
  #dictionary: BinaryChunk | undefined

  /** All that have been met so far. Later ones only ever go after them. */
  get dictionary(): BinaryChunk {
    if (this.#dictionary?.length !== this.#count) {
      const offsets = this.#offsets.subarray(0, this.#count + 1)
      const values = this.#values.subarray(0, offsets[this.#count])
      this.#dictionary = { layout: 'binary', ...withoutNulls(this.#count), offsets, values }
    }
    return this.#dictionary
  }

  get byteLength(): number {
    return this.#offsets.byteLength + this.#values.length + this.#buckets.byteLength
  }

  /** Adds the chunk's categories, and returns the position of each slot's. That of a null means nothing. */
  add(chunk: BinaryChunk | DictionaryChunk): Uint32Array {
    if (chunk.layout === 'binary') return this.#addValues(chunk)
    const { dictionary, indices } = chunk
    const positions = this.#positionsOfEntries.get(dictionary.offsets) ?? this.#addValues(dictionary)
    this.#positionsOfEntries.set(dictionary.offsets, positions)
    const isSameOrder = positions.length <= indices.length && positions.every((position, entry) => position === entry)
    if (isSameOrder && indices instanceof Uint32Array) return indices
    const slots = new Uint32Array(indices.length)
    for (let slot = 0; slot < slots.length; slot++) slots[slot] = positions[indices[slot]]
    return slots
  }

  /** Adds the chunk's categories, and gives it with all that are known so far as its dictionary. */
  encode(chunk: BinaryChunk | DictionaryChunk): DictionaryChunk {
    const { length, nullCount, validity } = chunk
    return { layout: 'dictionary', length, nullCount, validity, indices: this.add(chunk), dictionary: this.dictionary }
  }

  #addValues({ length, validity, offsets, values }: BinaryChunk): Uint32Array {
    const positions = new Uint32Array(length)
    for (let slot = 0; slot < length; slot++)
      if (isPresent(validity, slot)) positions[slot] = this.positionOf(values, offsets[slot], offsets[slot + 1])
    return positions
  }

  /** Adds the category if it is new. */
  positionOf(bytes: Uint8Array, start: number, end: number): number {
    const bucket = this.#bucketOf(bytes, start, end)
    if (this.#buckets[bucket] > 0) return this.#buckets[bucket] - 1
    const at = this.#offsets[this.#count]
    const byteLength = at + end - start
    if (byteLength > MAX_OFFSET) throw new ParquetError('LIMIT_EXCEEDED', 'The categories of a column pass 2 GiB.')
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

/**
 * Gathering spells values out, which loses the order of categories. The function that this gives learns the order from the
 * chunks of `field` that it gets first, and restores it in the gathered ones.
 */
export function categoryEncoder(field: Field): (chunk: ColumnChunk) => ColumnChunk {
  const orders = primitivesOf(field).map(leaf => leaf.categorical && new Categories())
  if (!orders.some(Boolean)) return chunk => chunk
  return chunk => mapLeafChunks(field, chunk, (leaf, index) => orders[index]?.encode(leaf as BinaryChunk) ?? leaf)
}
