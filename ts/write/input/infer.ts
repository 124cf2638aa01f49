// A schema from values. Every field is nullable, and every number a double, so that later rows are likely to fit.

import { childrenOf, type Field, groupAnnotationOf, isPrimitive, type TimeUnit } from '../../format/fields.js'
import { describe } from '../../support/errors.js'
import { isBytes, isDate, isMap, isPlainObject } from '../../support/validate.js'
import { Decimal } from '../../table/decimal.js'
import { Misfit } from '../../table/misfit.js'
import { NANOSECONDS_PER, Timestamp } from '../../table/timestamp.js'
import { MAX_DEPTH } from '../schema/fields.js'
import type { FieldDescription } from '../schema/schema-builder.js'
import { holds } from './stored-values.js'

/** The most that Spark and DuckDB take. */
const USUAL_PRECISION = 38

const MAX_INT64 = 2n ** 63n - 1n

const TYPED_ARRAY_TYPES: Record<string, FieldDescription['type']> = {
  Int8Array: 'int8',
  Int16Array: 'int16',
  Int32Array: 'int32',
  BigInt64Array: 'int64',
  Uint8Array: 'uint8',
  Uint8ClampedArray: 'uint8',
  Uint16Array: 'uint16',
  Uint32Array: 'uint32',
  BigUint64Array: 'uint64',
  Float16Array: 'float16',
  Float32Array: 'float',
  Float64Array: 'double',
}

export function typedArrayType(value: unknown): FieldDescription['type'] | undefined {
  return ArrayBuffer.isView(value) ? TYPED_ARRAY_TYPES[(value as Int8Array)[Symbol.toStringTag]] : undefined
}

export const isList = (value: unknown): value is ArrayLike<unknown> & Iterable<unknown> =>
  Array.isArray(value) || !!typedArrayType(value)

const PRIMITIVE_TYPES: Record<string, FieldDescription['type']> = {
  boolean: 'boolean',
  number: 'double',
  bigint: 'int64',
  string: 'string',
}

function typeOf(value: unknown): FieldDescription['type'] | undefined {
  if (typeof value !== 'object') return PRIMITIVE_TYPES[typeof value]
  if (value instanceof Decimal) return 'decimal'
  if (value instanceof Timestamp || isDate(value)) return 'timestamp'
  if (isBytes(value)) return 'binary'
  if (isList(value)) return 'list'
  return isMap(value) ? 'map' : isPlainObject(value) ? 'struct' : undefined
}

/** A structured clone keeps an object's members, but not its class. */
function clonedClassOf(object: Record<string, unknown>): string | undefined {
  if (typeof object.unscaled === 'bigint' && Object.keys(object).join() === 'unscaled,scale') return 'Decimal'
  const isTimestamp =
    typeof object.epochNanoseconds === 'bigint' && Object.keys(object).join() === 'epochNanoseconds,unit,utc'
  return isTimestamp ? 'Timestamp' : undefined
}

/** What a reader of the object would call its properties: inherited ones too, and the getters of its class. */
function keysOf(object: object): string[] {
  const keys = Object.keys(object)
  for (
    let above = Object.getPrototypeOf(object);
    above && Object.getPrototypeOf(above);
    above = Object.getPrototypeOf(above)
  ) {
    for (const [name, { get, enumerable, value }] of Object.entries(Object.getOwnPropertyDescriptors(above))) {
      if ((get || (enumerable && typeof value !== 'function')) && !keys.includes(name)) keys.push(name)
    }
  }
  return keys
}

/** Objects whose keys keep being new are maps; as columns they would take rows times keys. */
const MAX_LATE_FIELDS = 1000

/** Where numbers of several kinds meet, the later of these wins. A value that it cannot hold is an error. */
const NUMERIC_TYPES = ['double', 'int64', 'decimal']

/** What the values seen so far in one place have in common. While they all fit an `expected` field, they take its type. */
export class Sketch {
  readonly #path: string[]
  readonly #depth: number
  readonly #children = new Map<string, Sketch>()
  readonly #lastMembers: { name: string; sketch: Sketch }[] = []
  #type: FieldDescription['type'] = 'null'
  #expected: Field | undefined
  readonly #isHeld: ((value: unknown) => boolean) | undefined
  #members: Map<string, Field> | undefined
  #growthCount = 0
  #isUnsigned = false
  #scale = 0
  #wholeDigits = 0
  #unit: TimeUnit = 'ms'
  #utc = true

  constructor(path: string[] = [], depth = 0, expected?: Field) {
    this.#expected = expected
    this.#isHeld = expected && isPrimitive(expected) ? holds(expected) : undefined
    this.#path = path
    this.#depth = depth
  }

  add(given: unknown): void {
    if (given === null || given === undefined || this.#bringsNothingNew(given)) return
    const expected = this.#expected
    if (expected && groupAnnotationOf(expected) === 'variant') return
    const value = expected?.type === 'map' && typeOf(given) === 'struct' ? new Map(Object.entries(given)) : given
    const type = typeOf(value)
    if (expected && !(this.#isHeld?.(value) ?? type === expected.type)) this.#expected = undefined
    if (!type) throw new Misfit(`No Parquet type holds ${describe(value)}.`, this.#path)
    if (type !== this.#type) this.#widen(type, value)
    if (typeof value === 'bigint') this.#isUnsigned ||= value > MAX_INT64
    if (typeof value !== 'object') return
    if (value instanceof Decimal) {
      this.#scale = Math.max(this.#scale, value.scale)
      this.#wholeDigits = Math.max(this.#wholeDigits, String(value.unscaled).replace('-', '').length - value.scale)
    } else if (value instanceof Timestamp) {
      const unit = value.epochNanoseconds % NANOSECONDS_PER[value.unit] === 0n ? value.unit : 'ns'
      if (NANOSECONDS_PER[unit] < NANOSECONDS_PER[this.#unit]) this.#unit = unit
      this.#utc = value.utc
    } else if (type === 'list') {
      const element = this.#child('element')
      for (const item of value as Iterable<unknown>) element.add(item)
    } else if (isMap(value)) {
      for (const [key, item] of value) {
        this.#child('key').add(key)
        this.#child('value').add(item)
      }
    } else if (type === 'struct') {
      const cloned = !this.#expected && clonedClassOf(value as Record<string, unknown>)
      if (cloned) {
        const advice = `Make it a ${cloned} again, post the table with toMessage(), or pass a schema that makes it a struct.`
        throw new Misfit(`This is a ${cloned} that has lost its class, as by postMessage. ${advice}`, this.#path)
      }
      const knownCount = this.#children.size
      this.#addMembers(value as Record<string, unknown>)
      if (this.#children.size > knownCount && ++this.#growthCount > MAX_LATE_FIELDS) {
        throw new Misfit(
          `${MAX_LATE_FIELDS} objects here each brought new keys. Use a Map for them, or pass a schema.`,
          this.#path,
        )
      }
    }
  }

  /** For a stream that goes on: its later rows may bring the expected fields that none has had so far. */
  allowExpected(): void {
    const seen = new Set(Array.from(this.#children.keys(), name => name.toLowerCase()))
    for (const { name } of this.#expected?.type === 'struct' ? this.#expected.fields : [])
      if (!seen.has(name.toLowerCase())) this.#child(name)
    for (const child of this.#children.values()) if (child.#type !== 'null') child.allowExpected()
  }

  describe(name: string): FieldDescription {
    const type = this.#type
    const base = { name, type, nullable: true }
    const isOpenEnded = type === 'list' || type === 'map' || this.#children.size > 0
    if (this.#expected && (this.#isHeld || !isOpenEnded))
      return { ...(this.#expected as FieldDescription), name, nullable: true }
    if (type === 'int64' && this.#isUnsigned) return { ...base, type: 'uint64' }
    if (type === 'decimal')
      return { ...base, scale: this.#scale, precision: Math.max(USUAL_PRECISION, this.#wholeDigits + this.#scale) }
    if (type === 'timestamp') return { ...base, unit: this.#unit, utc: this.#utc }
    if (type === 'list') return { ...base, element: this.#child('element').describe('element') }
    if (type === 'struct') return { ...base, fields: Array.from(this.#children, ([key, child]) => child.describe(key)) }
    if (type !== 'map') return base
    // A key cannot be null, so maps that are all empty get keys of the likeliest type.
    const key = this.#child('key').describe('key')
    return {
      ...base,
      key: key.type === 'null' ? { type: 'string' } : key,
      value: this.#child('value').describe('value'),
    }
  }

  /** A quick test that most values pass. */
  #bringsNothingNew(value: unknown): boolean {
    if (this.#expected) return false
    if (typeof value === 'string') return this.#type === 'string'
    if (typeof value === 'number') return this.#type === 'double'
    if (typeof value === 'boolean') return this.#type === 'boolean'
    return typeof value === 'bigint' && this.#type === 'int64' && value <= MAX_INT64
  }

  #addMembers(object: Record<string, unknown>): void {
    if (Object.getPrototypeOf(object) !== Object.prototype) {
      for (const name of keysOf(object)) this.#child(name).add(object[name])
      return
    }
    // Engines read members quickest within `for in`, and the keys are usually those of the last object.
    let position = 0
    for (const name in object) {
      // biome-ignore lint/suspicious/noPrototypeBuiltins: within `for in`, V8 compiles only this form away
      if (!Object.prototype.hasOwnProperty.call(object, name)) continue
      if (this.#lastMembers[position]?.name !== name) this.#lastMembers[position] = { name, sketch: this.#child(name) }
      this.#lastMembers[position++].sketch.add(object[name])
    }
  }

  #widen(type: FieldDescription['type'], value: unknown): void {
    const ranks = [this.#type, type].map(each => NUMERIC_TYPES.indexOf(each))
    if (this.#type === 'null') this.#type = type
    else if (!ranks.includes(-1)) this.#type = ranks[0] > ranks[1] ? this.#type : type
    else throw new Misfit(`Earlier values are of type ${this.#type}, but this is ${describe(value)}.`, this.#path)
  }

  #expectedChild(name: string): Field | undefined {
    const children = this.#expected ? childrenOf(this.#expected) : []
    if (this.#expected?.type !== 'struct') return children[name === 'value' ? 1 : 0]
    this.#members ??= new Map([
      ...children.map(child => [child.name.toLowerCase(), child] as const),
      ...children.map(child => [child.name, child] as const),
    ])
    return this.#members.get(name) ?? this.#members.get(name.toLowerCase())
  }

  #child(name: string): Sketch {
    let child = this.#children.get(name)
    if (!child) {
      if (this.#depth >= MAX_DEPTH)
        throw new Misfit(`The value nests deeper than ${MAX_DEPTH} levels, or contains itself.`, this.#path.slice(0, 1))
      child = new Sketch(
        this.#type === 'list' ? this.#path : [...this.#path, name],
        this.#depth + 1,
        this.#expectedChild(name),
      )
      this.#children.set(name, child)
    }
    return child
  }
}

/** A deep copy, for a row that must wait for its schema while its owner may use the object again. */
export function snapshot(value: unknown, meter: { bytes: number }): unknown {
  meter.bytes += typeof value === 'string' || isBytes(value) ? 16 + value.length : 16
  if (typeof value !== 'object' || value === null || value instanceof Decimal || value instanceof Timestamp)
    return value
  if (isDate(value)) return new Date(value)
  if (isBytes(value)) return new Uint8Array(value)
  if (isList(value)) return Array.from(value, item => snapshot(item, meter))
  if (isMap(value)) return new Map(Array.from(value, ([key, item]) => [snapshot(key, meter), snapshot(item, meter)]))
  return Object.fromEntries(
    keysOf(value).map(name => [name, snapshot((value as Record<string, unknown>)[name], meter)]),
  )
}
