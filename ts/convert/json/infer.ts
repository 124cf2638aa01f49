// The narrowest type that holds every value seen at one place in the rows.
import { isSafeNumber } from 'lossless-json'
import { MAX_DEPTH } from '../../write/schema/fields.js'
import type { FieldDescription } from '../../write/schema/schema-builder.js'
import { type Json, JsonNumber, type JsonObject } from './records.js'

export type TypeDescription = Omit<FieldDescription, 'name'>

/** An object with more keys than this uses them as data, and a column for each would grow with the file. */
const MAX_STRUCT_FIELDS = 1000
/** The most that other readers take. */
const MAX_PRECISION = 38
const NUMBER = /^-?(\d+)(?:\.(\d+))?(?:e(.+))?$/i
const SHORT_INTEGER = /^(?:0|-?[1-9]\d{0,14})$/

class Numbers {
  #areIntegers = true
  #fitInt64 = true
  #fitDouble = true
  #wholeDigits = 1
  #scale = 0

  add(text: string): void {
    if (SHORT_INTEGER.test(text)) {
      this.#wholeDigits = Math.max(this.#wholeDigits, text.length - (text[0] === '-' ? 1 : 0))
      return
    }
    const [, whole, fraction = '', exponent] = NUMBER.exec(text) as RegExpExecArray
    const shift = Number(exponent ?? 0)
    this.#wholeDigits = Math.max(this.#wholeDigits, whole.length + shift)
    this.#scale = Math.max(this.#scale, fraction.length - shift)
    this.#areIntegers &&= !fraction && exponent === undefined && text !== '-0'
    this.#fitInt64 &&= this.#areIntegers && whole.length <= 19 && BigInt.asIntN(64, BigInt(text)) === BigInt(text)
    this.#fitDouble &&= isSafeNumber(text)
  }

  type(): TypeDescription {
    if (this.#fitInt64) return { type: 'int64' }
    if (this.#fitDouble && !this.#areIntegers) return { type: 'double' }
    const precision = this.#wholeDigits + this.#scale
    return precision <= MAX_PRECISION ? { type: 'decimal', precision, scale: this.#scale } : { type: 'json' }
  }
}

type Kind = 'null' | 'boolean' | 'string' | 'number' | 'list' | 'struct' | 'json'

function kindOf(value: Exclude<Json, null>): Kind {
  if (typeof value !== 'object') return typeof value === 'string' ? 'string' : 'boolean'
  if (value instanceof JsonNumber) return 'number'
  return Array.isArray(value) ? 'list' : 'struct'
}

export class Shape {
  readonly members = new Map<string, Shape>()
  readonly #numbers = new Numbers()
  readonly #depth: number
  #kind: Kind = 'null'
  #element: Shape | undefined

  constructor(depth = 0) {
    this.#depth = depth
  }

  addMembers(object: JsonObject): void {
    for (const name of Object.keys(object)) {
      let member = this.members.get(name)
      if (!member) {
        member = new Shape(this.#depth + 1)
        this.members.set(name, member)
      }
      member.#add(object[name])
    }
  }

  fields(): FieldDescription[] {
    return Array.from(this.members, ([name, member]) => ({ name, ...member.#type() }))
  }

  #add(value: Json): void {
    if (value === null) return
    const kind = kindOf(value)
    const fits = (this.#kind === 'null' || this.#kind === kind) && this.#depth < MAX_DEPTH
    this.#kind = fits ? kind : 'json'
    if (this.#kind === 'number') this.#numbers.add((value as JsonNumber).text)
    else if (this.#kind === 'list') {
      this.#element ??= new Shape(this.#depth + 1)
      for (const item of value as Json[]) this.#element.#add(item)
    } else if (this.#kind === 'struct') {
      this.addMembers(value as JsonObject)
      if (this.members.size > MAX_STRUCT_FIELDS) this.#kind = 'json'
    }
  }

  #type(): TypeDescription {
    const kind = this.#kind
    if (kind === 'number') return { ...this.#numbers.type(), nullable: true }
    if (kind === 'list') return { type: kind, element: (this.#element as Shape).#type(), nullable: true }
    if (kind !== 'struct') return { type: kind, nullable: true }
    // Parquet has no group without fields.
    return { ...(this.members.size > 0 ? { type: kind, fields: this.fields() } : { type: 'json' }), nullable: true }
  }
}
