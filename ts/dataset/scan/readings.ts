// Which of a file's fields a read needs, worked out once for files that are alike.
import type { Field } from '../../format/fields.js'
import type { Columns } from '../../plan/projection.js'
import type { Part } from '../../read/scan/parts.js'
import { fitsAsItIs } from '../../write/schema/fields.js'
import { absentValue, adaptersFor, constantChunk, type Defaults, type GroupAdapter } from '../schema/adapt.js'
import { finderIn } from '../schema/names.js'
import { type Constants, OncePerSchema } from './file-filters.js'

export interface Reading {
  stored: Field[]
  findStored(name: string): Field | undefined
  /** Undefined if the stored fields are just those that are wanted. */
  adaptAll: GroupAdapter | undefined
}

export class Readings {
  readonly #wanted: Field[]
  readonly #all: Field[]
  readonly #defaults: Defaults
  readonly #made = new OncePerSchema(() => new Map<string, Reading>())

  /** `wanted` is some of `all`. */
  constructor(wanted: Field[], all: Field[], defaults: Defaults) {
    this.#wanted = wanted
    this.#all = all
    this.#defaults = defaults
  }

  /** A column that has a constant is not read. */
  of(file: Columns, constants: Constants | undefined): Reading {
    const made = this.#made.of(file)
    const names = constants ? [...constants.keys()] : []
    const key = constants ? JSON.stringify(names) : ''
    if (!made.has(key)) made.set(key, this.#make(file.schema.fields, names))
    return made.get(key) as Reading
  }

  /** From the stored fields to the wanted ones, for a file whose folders have `values`. */
  adapterOf({ adaptAll, findStored }: Reading, values: Constants): Pick<Part, 'adapt' | 'sourceOf'> | undefined {
    const wanted = this.#wanted
    return (
      adaptAll && {
        adapt: async batch => ({ ...batch, columns: await adaptAll(batch.columns, batch.rowCount, values) }),
        sourceOf: at =>
          findStored(wanted[at].name) ?? constantChunk(wanted[at], absentValue(wanted[at], values, this.#defaults), 1),
      }
    )
  }

  #make(inFile: Field[], constantNames: string[]): Reading {
    const wanted = this.#wanted
    const unread = new Set(constantNames.map(finderIn(inFile, this.#all)))
    const readable = inFile.filter(field => !unread.has(field))
    const [stored, adaptAll] = adaptersFor(wanted, readable, this.#all, this.#defaults)
    const isAlike = stored.length === wanted.length && stored.every((field, index) => fitsAsItIs(field, wanted[index]))
    return { stored, findStored: finderIn(stored, this.#all), adaptAll: isAlike ? undefined : adaptAll }
  }
}
