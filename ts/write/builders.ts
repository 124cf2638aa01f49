// Chunks from JavaScript values, one at a time.
import { MAX_OFFSET } from '../backend/contract.js'
import { quote } from '../errors.js'
import { packFlags } from '../format/bitmap.js'
import { ByteWriter } from '../format/byte-writer.js'
import {
  type Field,
  groupAnnotationOf,
  isText,
  type ListField,
  type MapField,
  type PrimitiveField,
  type StructField,
} from '../format/fields.js'
import { suggest } from '../suggest.js'
import { withoutNulls } from '../table/assemble.js'
import {
  arrayClassOf,
  type BinaryChunk,
  type ChunkBase,
  type ColumnChunk,
  type NumericArray,
  type NumericArrayConstructor,
} from '../table/chunk.js'
import { Decimal } from '../table/decimal.js'
import { Timestamp } from '../table/timestamp.js'
import { isMap, isPlainObject, isWellFormed } from '../validate.js'
import { toStored } from '../variant/shred.js'
import { isList } from './infer.js'
import { bytesStorer, Misfit, numberStorer, refuse } from './stored-values.js'

/** About how much the builders of one batch hold. */
export interface Meter {
  bytes: number
}

class Items<T extends NumericArray> {
  length = 0
  #array: T
  readonly #meter: Meter

  constructor(Class: new (length: number) => T, meter: Meter) {
    this.#array = new Class(16)
    this.#meter = meter
  }

  push(item: number | bigint): void {
    if (this.length === this.#array.length) {
      const larger = new (this.#array.constructor as NumericArrayConstructor)(2 * this.length) as T
      larger.set(this.#array as never)
      this.#meter.bytes += this.#array.byteLength
      this.#array = larger
    }
    this.#array[this.length++] = item
  }

  finish(): T {
    return this.#array.subarray(0, this.length) as T
  }
}

/** The part of a builder that differs by type. */
interface Store {
  add(value: unknown): void
  /** The slot of a null. */
  addEmpty(): void
  finish(base: ChunkBase): ColumnChunk
}

function numberStore(field: PrimitiveField, meter: Meter): Store {
  const Class = arrayClassOf(field)
  const items = new Items(Class, meter)
  const zero = new Class(1)[0]
  const store = numberStorer(field)
  return {
    add: value => items.push(store(value)),
    addEmpty: () => items.push(zero),
    finish: base => ({ layout: 'fixed', ...base, values: items.finish(), stride: 1 }),
  }
}

function booleanStore(meter: Meter): Store {
  const flags = new Items(Uint8Array, meter)
  return {
    add: value => flags.push(typeof value === 'boolean' ? +value : refuse('true or false', value)),
    addEmpty: () => flags.push(0),
    finish: base => ({ layout: 'boolean', ...base, values: packFlags(flags.finish()) }),
  }
}

class ByteArrays {
  readonly bytes = new ByteWriter()
  readonly #offsets: Items<Int32Array>
  readonly #meter: Meter
  #end = 0

  constructor(meter: Meter) {
    this.#meter = meter
    this.#offsets = new Items(Int32Array, meter)
    this.#offsets.push(0)
  }

  /** Ends the value that has been written to `bytes`, and returns its position. */
  endValue(): number {
    if (this.bytes.length > MAX_OFFSET) throw new Misfit('The value is too long: a page holds less than 2 GiB.')
    this.#meter.bytes += this.bytes.length - this.#end
    this.#end = this.bytes.length
    this.#offsets.push(this.#end)
    return this.#offsets.length - 2
  }

  finish(base = withoutNulls(this.#offsets.length - 1)): BinaryChunk {
    return { layout: 'binary', ...base, offsets: this.#offsets.finish(), values: this.bytes.finish() }
  }
}

function bytesStore(field: PrimitiveField, meter: Meter): Store {
  const arrays = new ByteArrays(meter)
  const store = bytesStorer(field)
  const { typeLength = 0 } = field
  const append = (bytes: Uint8Array): void => {
    arrays.bytes.bytes(bytes)
    arrays.endValue()
  }
  const empty = new Uint8Array(typeLength)
  return {
    add: value => append(store(value)),
    addEmpty: () => append(empty),
    finish: base =>
      typeLength
        ? { layout: 'fixed', ...base, values: arrays.bytes.finish(), stride: typeLength }
        : arrays.finish(base),
  }
}

const encoder = new TextEncoder()
/** Up to here, a loop over ASCII is quicker than a call to the encoder. */
const SHORT_TEXT = 64
/** Looking strings up stops paying when there are more than this many, and most are new. */
const MIN_DISTINCT_TO_GIVE_UP = 4096

function writeText(text: string, out: ByteWriter): void {
  if (text.length <= SHORT_TEXT) {
    const at = out.reserve(text.length)
    let [i, all] = [0, 0]
    for (; i < text.length; i++) {
      const code = text.charCodeAt(i)
      out.buffer[at + i] = code
      all |= code
    }
    if (all < 128) return
    out.length = at
  }
  if (!isWellFormed(text)) throw new Misfit('The text holds a lone surrogate, which UTF-8 cannot store.')
  const at = out.reserve(3 * text.length)
  out.length = at + encoder.encodeInto(text, out.buffer.subarray(at, out.length)).written
}

function textStore(meter: Meter): Store {
  const entries = new ByteArrays(meter)
  const indices = new Items(Uint32Array, meter)
  let known: Map<unknown, number> | undefined = new Map()
  const addEntry = (value: unknown): number => {
    writeText(typeof value === 'string' ? value : refuse('a string', value), entries.bytes)
    const index = entries.endValue()
    if (index > MIN_DISTINCT_TO_GIVE_UP && 4 * index > 3 * indices.length) known = undefined
    known?.set(value, index)
    return index
  }
  return {
    add: value => indices.push(known?.get(value) ?? addEntry(value)),
    addEmpty: () => indices.push(0),
    finish: base => ({ layout: 'dictionary', ...base, indices: indices.finish(), dictionary: entries.finish() }),
  }
}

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
      let position = 0
      for (const key in record) {
        if (key !== names[position++] && !nameSet.has(key) && record[key] !== undefined)
          throw unknownKey(key, fields, path)
      }
      for (let i = 0; i < names.length; i++)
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
  if (field.type === 'boolean') return booleanStore(meter)
  if (isText(field)) return textStore(meter)
  return field.physicalType.endsWith('BYTE_ARRAY') && field.type !== 'float16'
    ? bytesStore(field, meter)
    : numberStore(field, meter)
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
    const { length } = this
    const nulls = this.#nulls.finish()
    if (nulls.length === 0) return this.#store.finish(withoutNulls(length))
    const flags = new Uint8Array(length).fill(1)
    for (const slot of nulls) flags[slot] = 0
    return this.#store.finish({ length, nullCount: nulls.length, validity: packFlags(flags) })
  }
}
