// Other programs take the categories of a column, and their order, from its dictionary pages. So each of those pages
// lists them all, in the order of the input, however the rows are sorted or cut.
import { ENCODED_WORDS, EncodedField, type EncodeJob, type Encoder } from '../../backend/encode-contract.js'
import { Encoding } from '../../format/enums.js'
import { type Field, mapPrimitives, primitivesOf } from '../../format/fields.js'
import { indexLeaves } from '../../format/schema.js'
import { joinBytes } from '../../support/bytes.js'
import { Categories } from '../../table/categories.js'
import type { BinaryChunk, ColumnChunk, DictionaryChunk } from '../../table/chunk.js'
import { mapLeafChunks } from '../../table/leaves.js'
import type { CategoryFacts } from '../metadata/pandas.js'

/** Arrow libraries make a dictionary of any text. One this long is no list of categories, and would swell every row group. */
const MAX_UNORDERED_ENTRIES = 2 ** 15

const keyOf = (path: string[]): string => JSON.stringify(path)
const pathsOf = (field: Field): string[][] => indexLeaves([structuredClone(field)]).leaves.map(leaf => leaf.path)
const isCategorical = (field: Field): boolean => primitivesOf(field).some(leaf => leaf.categorical)

/** The categories of each categorical leaf of one write, by its path. */
export class CategoryOrders {
  /** `knownCount` came with an order; later ones are values that were met in rows. */
  readonly #leaves = new Map<string, { categories: Categories; knownCount: number }>()

  /** Of the fields that are written. */
  constructor(fields: Field[]) {
    for (const field of fields.filter(isCategorical)) {
      const leaves = primitivesOf(field)
      for (const [index, path] of pathsOf(field).entries())
        if (leaves[index].categorical) this.#leaves.set(keyOf(path), { categories: new Categories(), knownCount: 0 })
    }
  }

  /** Call with each chunk of the input, before it is converted. */
  collect(field: Field, chunk: ColumnChunk): void {
    if (!isCategorical(field)) return
    const [leaves, keys] = [primitivesOf(field), pathsOf(field).map(keyOf)]
    mapLeafChunks(field, chunk, (leaf, index) => {
      const { categorical } = leaves[index]
      if (categorical) this.#add(keys[index], leaf as BinaryChunk | DictionaryChunk, categorical === 'ordered')
      return leaf
    })
  }

  /** Undefined if no input had a list of categories, or if rows have added too many values to it. */
  categoriesOf(path: string[]): Categories | undefined {
    const known = this.#leaves.get(keyOf(path))
    const isList = known?.knownCount && known.categories.dictionary.length <= known.knownCount + MAX_UNORDERED_ENTRIES
    return isList ? known.categories : undefined
  }

  factsOf(path: string[]): CategoryFacts | undefined {
    const count = this.categoriesOf(path)?.dictionary.length
    return count ? { count, isOrdered: count === this.#leaves.get(keyOf(path))?.knownCount } : undefined
  }

  /** The categories of each leaf of `fields` that has a list of them. */
  listsOf(fields: Field[]): Map<Field, BinaryChunk> {
    const lists = new Map<Field, BinaryChunk>()
    for (const field of fields.filter(isCategorical)) {
      const paths = pathsOf(field)
      for (const [index, leaf] of primitivesOf(field).entries()) {
        const categories = this.categoriesOf(paths[index])
        if (categories) lists.set(leaf, categories.dictionary)
      }
    }
    return lists
  }

  /** Values alone tell no order, so a column is called ordered only if every category came with one. */
  asWritten(field: Field): Field {
    if (!isCategorical(field)) return field
    const paths = pathsOf(field)
    return mapPrimitives(field, leaf => {
      const isOrdered = this.factsOf(paths.shift() as string[])?.isOrdered
      return leaf.categorical === 'ordered' && !isOrdered ? { ...leaf, categorical: 'unordered' } : leaf
    })
  }

  #add(key: string, chunk: BinaryChunk | DictionaryChunk, isOrdered: boolean): void {
    const known = this.#leaves.get(key)
    if (!known) return
    const entries = chunk.layout === 'dictionary' ? chunk.dictionary : chunk
    const before = known.categories.dictionary.length
    if (!isOrdered && Math.max(entries.length, before) > MAX_UNORDERED_ENTRIES) return void this.#leaves.delete(key)
    known.categories.add(chunk)
    // A chunk without a dictionary comes from a writer that gave it up part way, which leaves the order of the rows.
    if (before === known.knownCount) known.knownCount = known.categories.dictionary.length
  }
}

/** Puts a page that has each of the job's `values` once ahead of its pages. */
function withEntriesFirst(job: EncodeJob): EncodeJob {
  const { values, maxDefinition, repetition, definition } = job
  const { count } = values
  const given = job.picks as Uint32Array
  const picks = new Uint32Array(count + given.length)
  for (let index = 0; index < count; index++) picks[index] = index
  picks.set(given, count)
  return {
    ...job,
    picks,
    repetition: repetition && joinBytes([new Uint8Array(count), repetition]),
    definition: definition && joinBytes([new Uint8Array(count).fill(maxDefinition), definition]),
    pageEnds: Uint32Array.from([0, 0, ...job.pageEnds], end => end + count),
  }
}

/** Kernels list entries as they first meet them, so each is written once in a first page, which is then dropped. */
export const withWholeDictionary = (encoder: Encoder): Encoder => ({
  codecs: encoder.codecs,
  async encode(job) {
    if (job.encoding !== Encoding.RLE_DICTIONARY) return encoder.encode(job)
    const { bytes, pages, ...rest } = await encoder.encode(withEntriesFirst(job))
    const start = pages[EncodedField.STORED_SIZE]
    const end = start + pages[ENCODED_WORDS + EncodedField.STORED_SIZE]
    return {
      ...rest,
      bytes: joinBytes([bytes.subarray(0, start), bytes.subarray(end)]),
      pages: pages.filter((_, word) => word < ENCODED_WORDS || word >= 2 * ENCODED_WORDS),
    }
  },
})
