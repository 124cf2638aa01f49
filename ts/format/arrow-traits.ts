// Finds zones, durations and categories in the Arrow schema that a footer holds as Base64 of a FlatBuffer.
// Most such schemas have none and can be very long, so only the few bytes that matter are decoded.
import { type ArrowTraits, childrenOf, type DurationUnit, type Field, type PrimitiveField } from './fields.js'
import type { TraitsByLeaf } from './schema.js'

/** The positions of members in the tables of Arrow's Message.fbs and Schema.fbs. */
const Member = {
  HEADER_TYPE: 1,
  HEADER: 2,
  FIELDS: 1,
  NAME: 0,
  TYPE_ID: 2,
  TYPE: 3,
  DICTIONARY: 4,
  CHILDREN: 5,
  UNIT: 0,
  TIME_ZONE: 1,
  IS_ORDERED: 2,
}
const SCHEMA_HEADER = 1
const [TIMESTAMP, DURATION, RUN_END_ENCODED] = [10, 18, 22]
const UNITS: DurationUnit[] = ['s', 'ms', 'us', 'ns']

/** The types in which writers store each Arrow type, by its numbers. */
const STORED_AS: [number[], RegExp][] = [
  [[1], /^(null|int32)$/],
  // Polars stores integers of 128 bits as bytes.
  [[2], /^(u?int(8|16|32|64)|binary)$/],
  [[3], /^(float|float16|double|binary)$/],
  [[4, 5, 15, 19, 20, 23, 24], /^(binary|string|enum|json|bson|uuid|decimal|geo.*)$/],
  [[6], /^boolean$/],
  [[7], /^decimal$/],
  [[8], /^(date|timestamp|int64)$/],
  [[9], /^(time|int32|int64)$/],
  [[TIMESTAMP], /^(timestamp|int96|int64)$/],
  [[11], /^(interval|binary)$/],
  [[12, 16, 21, 25, 26], /^list$/],
  [[13], /^struct$/],
  [[17], /^map$/],
  [[DURATION], /^int64$/],
]

const DIGITS = new Int8Array(256).fill(-1)
for (const [value, digit] of [...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'].entries())
  DIGITS[digit.charCodeAt(0)] = value

const MAX_ZONE_BYTES = 64

export const isZoneName = (name: unknown): name is string => typeof name === 'string' && /^[\w/:+-]+$/.test(name)

/** The schema is damaged, or is not of this file. */
class Mismatch extends Error {}

function check(isSo: boolean): void {
  if (!isSo) throw new Mismatch()
}

class Base64FlatBuffer {
  readonly #text: Uint8Array

  constructor(text: Uint8Array) {
    this.#text = text
  }

  /** Little-endian, and signed if it has four bytes. */
  integer(position: number, byteLength: number): number {
    let value = 0
    for (let at = position + byteLength - 1; at >= position; at--) {
      const first = at + Math.floor(at / 3)
      const pair = (DIGITS[this.#text[first]] << 6) | DIGITS[this.#text[first + 1]]
      check(pair >= 0 && first >= 0 && first + 1 < this.#text.length)
      value = (value << 8) | ((pair >> (4 - 2 * (at % 3))) & 255)
    }
    return value
  }

  follow(position: number): number {
    return position + this.integer(position, 4)
  }

  /** Where a table keeps a member, or 0 if it leaves it out. */
  #positionOf(table: number, member: number): number {
    const layout = table - this.integer(table, 4)
    const offset = 4 + 2 * member < this.integer(layout, 2) ? this.integer(layout + 4 + 2 * member, 2) : 0
    return offset && table + offset
  }

  byte(table: number, member: number, otherwise = 0): number {
    const position = this.#positionOf(table, member)
    return position ? this.integer(position, 1) : otherwise
  }

  /** Of a table, a vector or a string; 0 if it is left out. */
  child(table: number, member: number): number {
    const position = this.#positionOf(table, member)
    return position && this.follow(position)
  }

  tables(table: number, member: number, count: number): number[] {
    const vector = this.child(table, member)
    check((vector && this.integer(vector, 4)) === count)
    const tables: number[] = []
    while (tables.length < count) tables.push(this.follow(vector + 4 + 4 * tables.length))
    return tables
  }

  string(table: number, member: number, maxBytes: number): string {
    const start = this.child(table, member)
    const length = start && this.integer(start, 4)
    check(length >= 0 && length <= maxBytes)
    const bytes = new Uint8Array(length).map((_, index) => this.integer(start + 4 + index, 1))
    return new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes)
  }
}

function traitsOf(buffer: Base64FlatBuffer, table: number, field: PrimitiveField): ArrowTraits | undefined {
  if (field.type === 'string' || (field.type === 'binary' && !field.typeLength)) {
    const dictionary = buffer.child(table, Member.DICTIONARY)
    if (dictionary) return { categorical: buffer.byte(dictionary, Member.IS_ORDERED) ? 'ordered' : 'unordered' }
  } else if (field.type === 'int64' && buffer.byte(table, Member.TYPE_ID) === DURATION) {
    const duration = UNITS[buffer.byte(buffer.child(table, Member.TYPE), Member.UNIT, UNITS.indexOf('ms'))]
    check(duration !== undefined)
    return { duration }
  } else if (field.type === 'int96' || (field.type === 'timestamp' && field.utc)) {
    if (buffer.byte(table, Member.TYPE_ID) !== TIMESTAMP) return undefined
    const timeZone = buffer.string(buffer.child(table, Member.TYPE), Member.TIME_ZONE, MAX_ZONE_BYTES)
    check(timeZone === '' || isZoneName(timeZone))
    // INT96 has no other way to say that it is in UTC.
    if (timeZone && (timeZone !== 'UTC' || field.type === 'int96')) return { timeZone }
  }
  return undefined
}

/** Calls `visit` with each field and the table of its Arrow field, leaves in the order of the file's columns. */
function pairUp(
  buffer: Base64FlatBuffer,
  tables: number[],
  fields: Field[],
  visit: (table: number, field: Field, isNamed: boolean) => void,
  areNamed = true,
): void {
  for (let index = 0; index < fields.length; index++) {
    const field = fields[index]
    visit(tables[index], field, areNamed)
    if ('physicalType' in field) continue
    const [parent] = field.type === 'map' ? buffer.tables(tables[index], Member.CHILDREN, 1) : [tables[index]]
    const children = childrenOf(field)
    pairUp(buffer, buffer.tables(parent, Member.CHILDREN, children.length), children, visit, field.type === 'struct')
  }
}

/**
 * The traits of each leaf that has some, by the leaf's index. Undefined if the schema is damaged or does not match
 * `fields`; unless `isAlwaysChecked`, one without traits is not held against them.
 */
export function readArrowTraits(
  base64: Uint8Array,
  fields: Field[],
  isAlwaysChecked = false,
): TraitsByLeaf | undefined {
  const buffer = new Base64FlatBuffer(base64)
  const found: TraitsByLeaf = new Map()
  try {
    // Before Arrow 0.15, no marker came ahead of the length.
    const start = buffer.integer(0, 4) === -1 ? 8 : 4
    buffer.integer(start + buffer.integer(start - 4, 4) - 1, 1)
    const message = buffer.follow(start)
    check(buffer.byte(message, Member.HEADER_TYPE) === SCHEMA_HEADER)
    const tables = buffer.tables(buffer.child(message, Member.HEADER), Member.FIELDS, fields.length)
    let leafIndex = 0
    pairUp(buffer, tables, fields, (table, field) => {
      if (!('physicalType' in field)) return
      const traits = traitsOf(buffer, table, field)
      if (traits) found.set(leafIndex, traits)
      leafIndex++
    })
    if (found.size === 0 && !isAlwaysChecked) return found
    pairUp(buffer, tables, fields, (table, { name, type }, isNamed) => {
      const typeId = buffer.byte(table, Member.TYPE_ID)
      check(typeId === RUN_END_ENCODED || STORED_AS.some(([ids, types]) => ids.includes(typeId) && types.test(type)))
      check(!isNamed || buffer.string(table, Member.NAME, 3 * name.length) === name)
    })
    return found
  } catch (error) {
    if (error instanceof Mismatch) return undefined
    throw error
  }
}
