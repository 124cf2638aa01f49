// Chunks from JavaScript values, one at a time.

import { emptyBitmap, setBits } from '../../format/bitmap.js'
import { type Field, groupAnnotationOf, type ListField, type MapField, type StructField } from '../../format/fields.js'
import { quote } from '../../support/errors.js'
import { suggest } from '../../support/suggest.js'
import { isMap, isPlainObject } from '../../support/validate.js'
import { type ChunkBase, type ColumnChunk, withoutNulls } from '../../table/chunk.js'
import { Decimal } from '../../table/decimal.js'
import { Misfit, refuse } from '../../table/misfit.js'
import { Timestamp } from '../../table/timestamp.js'
import { toStored } from '../../table/variant/shred.js'
import { isList } from './infer.js'
import { Items, type Meter, primitiveStore, type Store } from './primitive-stores.js'

/** A Map tells 1 from 1n, and a file does not. */
function checkKeysDiffer(map: Map<unknown, unknown>): void {
  for (const key of map.keys()) {
    if (Number.isInteger(key) && map.has(BigInt(key as number)))
      throw new Misfit(`The map has ${key} both as a number and as a bigint.`)
  }
}

function listStore(field: ListField | MapField, path: string[], meter: Meter): Store {
  const children =
    field.type === 'list'
      ? [new ChunkBuilder(field.element, path, meter)]
      : [field.key, field.value].map(child => new ChunkBuilder(child, [...path, child.name], meter))
  const [first, second] = children
  const offsets = new Items(Int32Array, meter)
  offsets.push(0)
  const addElements = (value: unknown): void => {
    const list = isList(value) ? value : refuse('an array', value)
    for (let i = 0; i < list.length; i++) first.add(list[i])
  }
  const addEntries = (value: unknown): void => {
    if (isMap(value)) checkKeysDiffer(value)
    for (const [key, item] of isMap(value) ? value : isRecord(value) ? Object.entries(value) : refuse('a Map', value)) {
      first.add(key)
      second.add(item)
    }
  }
  const addAll = second ? addEntries : addElements
  return {
    add(value) {
      addAll(value)
      offsets.push(first.length)
    },
    addEmpty: () => offsets.push(first.length),
    finish(base) {
      const chunks = children.map(child => child.finish())
      const child: ColumnChunk = second
        ? { layout: 'struct', ...withoutNulls(first.length), children: chunks }
        : chunks[0]
      return { layout: 'list', ...base, offsets: offsets.finish(), child }
    },
  }
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  isPlainObject(value) && !(value instanceof Decimal || value instanceof Timestamp)

export function unknownKey(key: string, fields: Field[], path: string[]): Misfit {
  return new Misfit(
    `The schema has no field ${quote(key)}. ${suggest(
      key,
      fields.map(field => field.name),
    )}`,
    [...path, key],
  )
}

function structStore({ fields }: StructField, path: string[], meter: Meter): Store {
  const names = fields.map(field => field.name)
  const nameSet = new Set(names)
  const children = fields.map(field => new ChunkBuilder(field, [...path, field.name], meter))
  // Every object inherits "constructor", "toString" and the like, which are not its values.
  const isInherited = names.map(name => name in Object.prototype)
  return {
    add(value) {
      const record = isRecord(value) ? value : refuse('an object', value)
      let added = 0
      // Engines read members quickest within `for in`, so those that come in the schema's order are added there.
      for (const key in record) {
        if (added < names.length && key === names[added] && !isInherited[added]) children[added++].add(record[key])
        else if (!nameSet.has(key) && record[key] !== undefined) throw unknownKey(key, fields, path)
      }
      for (let i = added; i < names.length; i++)
        children[i].add(isInherited[i] && !Object.hasOwn(record, names[i]) ? undefined : record[names[i]])
    },
    addEmpty() {
      for (const child of children) child.addEmpty()
    },
    finish: base => ({ layout: 'struct', ...base, children: children.map(child => child.finish()) }),
  }
}

function variantStore(field: StructField, path: string[], meter: Meter): Store {
  const stored = structStore(field, path, meter)
  return { ...stored, add: value => stored.add(toStored(field, value)) }
}

function storeFor(field: Field, path: string[], meter: Meter): Store {
  if (field.type === 'struct') return (field.annotation === 'variant' ? variantStore : structStore)(field, path, meter)
  if (field.type === 'list' || field.type === 'map') return listStore(field, path, meter)
  return primitiveStore(field, meter)
}

/** Of no further use once `add` has thrown a Misfit, or after `finish`. */
export class ChunkBuilder {
  length = 0
  readonly #isNullable: boolean
  /** A required variant has a null of its own. */
  readonly #storesNull: boolean
  readonly #path: string[]
  readonly #store: Store
  readonly #nulls: Items<Uint32Array>

  constructor(field: Field, path: string[], meter: Meter) {
    this.#isNullable = field.nullable
    this.#storesNull = !field.nullable && groupAnnotationOf(field) === 'variant'
    this.#path = path
    this.#store = storeFor(field, path, meter)
    this.#nulls = new Items(Uint32Array, meter)
  }

  add(value: unknown): void {
    try {
      if (value !== undefined && (value !== null || this.#storesNull)) {
        this.#store.add(value)
        this.length++
      } else if (this.#isNullable) this.addEmpty()
      else throw new Misfit(`A value is required here, but it is ${value === null ? 'null' : 'missing'}.`)
    } catch (error) {
      if (error instanceof Misfit) error.path ??= this.#path
      throw error
    }
  }

  /** A null, or the slot under a null group. */
  addEmpty(): void {
    if (this.#isNullable) this.#nulls.push(this.length)
    this.#store.addEmpty()
    this.length++
  }

  finish(): ColumnChunk {
    return this.#store.finish(withNullsAt(this.length, this.#nulls.finish()))
  }
}

export function withNullsAt(length: number, slots: ArrayLike<number>): ChunkBase {
  if (slots.length === 0) return withoutNulls(length)
  const validity = emptyBitmap(length)
  setBits(validity, 0, length)
  for (let i = 0; i < slots.length; i++) validity[slots[i] >>> 3] ^= 1 << (slots[i] & 7)
  return { length, nullCount: slots.length, validity }
}
