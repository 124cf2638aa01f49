// Categorical fields as Arrow dictionaries: one for each field, whatever the dictionaries of its chunks.
import * as arrow from '@uwdata/flechette'
import { type Field, isPrimitive, type PrimitiveField } from '../../format/fields.js'
import { Categories } from '../categories.js'
import type { BinaryChunk, DictionaryChunk } from '../chunk.js'
import { isReadAsString, type ValueOptions } from '../scalars.js'
import { type ArrowArray, batchesOf, type Piece } from './leaves.js'

/** JSON is an extension type in Arrow, which cannot be stored as a dictionary. */
export const isCategorical = (field: Field): field is PrimitiveField & { physicalType: 'BYTE_ARRAY' } =>
  isPrimitive(field) && !!field.categorical && field.physicalType === 'BYTE_ARRAY' && field.type !== 'json'

/** The dictionaries of one export. Their ids count the categorical fields, in the order of the schema. */
export class Dictionaries {
  readonly #categories: Categories[]
  readonly #hasEntries: boolean
  #nextId = 0

  /** Exports that are parts of one stream share `categories`, and only the first needs to hold the entries. */
  constructor(categories: Categories[] = [], hasEntries = true) {
    this.#categories = categories
    this.#hasEntries = hasEntries
  }

  arrayOf(field: PrimitiveField, pieces: Piece[], options: ValueOptions): ArrowArray {
    const id = this.#nextId++
    this.#categories[id] ??= new Categories()
    const categories = this.#categories[id]
    const indices = pieces.map(({ chunk, present }) =>
      categories.add({ ...(chunk as BinaryChunk | DictionaryChunk), validity: present }),
    )
    const chunk = (this.#hasEntries ? categories : new Categories()).dictionary
    const type = isReadAsString(field, options) ? arrow.utf8() : arrow.binary()
    const buffers = [{ offsets: chunk.offsets, values: chunk.values }]
    return {
      type: arrow.dictionary(type, arrow.int32(), field.categorical === 'ordered', id),
      buffers: indices.map(values => ({ values })),
      dictionary: new arrow.Column(batchesOf({ type, buffers }, [{ chunk, present: null }])),
    }
  }
}
