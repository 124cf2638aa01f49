// The categories of a categorical column, gathered from chunks that each have a dictionary of their own, or none.
import { joinBytes } from '../bytes.js'
import { isPresent } from '../format/bitmap.js'
import { hex } from '../format/numbers.js'
import { withoutNulls } from './assemble.js'
import type { BinaryChunk, DictionaryChunk } from './chunk.js'

/** Categories keep the order in which they are first met, which within one dictionary is the order of its writer. */
export class Categories {
  readonly #positions = new Map<string, number>()
  readonly #entries: Uint8Array[] = []
  /** By the offsets of a dictionary, which all the chunks that share it have in common. */
  readonly #positionsOfEntries = new WeakMap<Int32Array, Uint32Array>()
  #dictionary: BinaryChunk | undefined

  /** All that have been met so far. Later ones only ever go after them. */
  get dictionary(): BinaryChunk {
    if (this.#dictionary?.length !== this.#entries.length) {
      const offsets = new Int32Array(this.#entries.length + 1)
      for (const [index, entry] of this.#entries.entries()) offsets[index + 1] = offsets[index] + entry.length
      const values = joinBytes(this.#entries)
      this.#dictionary = { layout: 'binary', ...withoutNulls(this.#entries.length), offsets, values }
    }
    return this.#dictionary
  }

  /** Adds the chunk's categories, and returns the position of each slot's. That of a null means nothing. */
  add(chunk: BinaryChunk | DictionaryChunk): Uint32Array {
    if (chunk.layout === 'binary') return this.#addValues(chunk)
    const { dictionary, indices } = chunk
    const positions = this.#positionsOfEntries.get(dictionary.offsets) ?? this.#addValues(dictionary)
    this.#positionsOfEntries.set(dictionary.offsets, positions)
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
    return new Uint32Array(length).map((_, slot) => {
      if (!isPresent(validity, slot)) return 0
      const key = hex(values, offsets[slot], offsets[slot + 1])
      if (!this.#positions.has(key))
        this.#positions.set(key, this.#entries.push(values.slice(offsets[slot], offsets[slot + 1])) - 1)
      return this.#positions.get(key) as number
    })
  }
}
