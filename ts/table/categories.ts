// The categories of a categorical column, gathered from chunks that each have a dictionary of their own, or none.
import { StringTable } from '../codecs/string-table.js'
import { isPresent } from '../format/bitmap.js'
import { type Field, primitivesOf } from '../format/fields.js'
import { type BinaryChunk, type ColumnChunk, type DictionaryChunk, withoutNulls } from './chunk.js'
import { mapLeafChunks } from './leaves.js'

/** Categories keep the order in which they are first met, which within one dictionary is the order of its writer. */
export class Categories {
  readonly #table = new StringTable()
  /** By the offsets of a dictionary, which all the chunks that share it have in common. */
  readonly #positionsOfEntries = new WeakMap<Int32Array, Uint32Array>()
  #dictionary: BinaryChunk | undefined

  /** All that have been met so far. Later ones only ever go after them. */
  get dictionary(): BinaryChunk {
    const { count } = this.#table
    if (this.#dictionary?.length !== count)
      this.#dictionary = { layout: 'binary', ...withoutNulls(count), ...this.#table.entries }
    return this.#dictionary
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
      if (isPresent(validity, slot)) positions[slot] = this.#table.positionOf(values, offsets[slot], offsets[slot + 1])
    return positions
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
