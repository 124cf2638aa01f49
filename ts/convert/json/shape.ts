// What has been seen at each place in the rows, and the narrowest types that hold it.
import { ParquetError } from '../../support/errors.js'
import { sum } from '../../support/sum.js'
import { MAX_DEPTH } from '../../write/schema/fields.js'
import type { FieldDescription } from '../../write/schema/schema-builder.js'
import { MAX_FIELDS, MAX_NEW_FIELDS, MAX_STRUCT_FIELDS, maxCells, PATH_LENGTH_PER_FIELD } from './limits.js'
import { Numbers, type TypeDescription } from './numbers.js'
import { type Json, JsonNumber, type JsonObject } from './parse.js'

/** native/text/json_column.h has the same bits. */
const Kind = { BOOLEAN: 1, STRING: 2, NUMBER: 4, LIST: 8, OBJECT: 16, ANY: 31 } as const

/** The name of a list's only member. */
export const ELEMENT = ''

function kindOf(value: Exclude<Json, null>): number {
  if (typeof value !== 'object') return typeof value === 'string' ? Kind.STRING : Kind.BOOLEAN
  if (value instanceof JsonNumber) return Kind.NUMBER
  return Array.isArray(value) ? Kind.LIST : Kind.OBJECT
}

export class Shape {
  readonly members = new Map<string, Shape>()
  readonly numbers = new Numbers()
  readonly depth: number
  readonly pathLength: number
  kinds = 0
  /** Nulls included. */
  valueCount = 0

  constructor(depth: number, pathLength: number) {
    this.depth = depth
    this.pathLength = pathLength
  }

  /** Such a place is JSON text whatever else comes, so it is looked at no further. */
  get isMixed(): boolean {
    return (this.kinds & (this.kinds - 1)) !== 0
  }

  addKinds(kinds: number): void {
    this.kinds |= kinds
    if (!this.isMixed || this.members.size === 0) return
    // A walk that is still within a member stops too.
    for (const member of this.members.values()) member.addKinds(Kind.ANY)
    this.members.clear()
  }

  fields(): FieldDescription[] {
    return Array.from(this.members, ([name, member]) => ({ name, ...member.#type(), nullable: true }))
  }

  #type(): TypeDescription {
    switch (this.kinds) {
      case 0:
        return { type: 'null' }
      case Kind.BOOLEAN:
        return { type: 'boolean' }
      case Kind.STRING:
        return { type: 'string' }
      case Kind.NUMBER:
        return this.numbers.type()
      case Kind.LIST:
        return { type: 'list', element: this.fields()[0] ?? { type: 'null' } }
      default:
        // Parquet has no group without fields.
        return this.members.size > 0 ? { type: 'struct', fields: this.fields() } : { type: 'json' }
    }
  }
}

/** What a field costs, with all that is within it, where it has so many slots. */
type Measure = (shape: Shape, slotCount: number) => number

const slotsWithin = (shape: Shape, slotCount: number): number =>
  shape.kinds === Kind.LIST ? (shape.members.get(ELEMENT)?.valueCount ?? 0) : slotCount

const within = (shape: Shape, slotCount: number, measure: Measure): number =>
  sum([...shape.members.values()], member => measure(member, slotsWithin(shape, slotCount)))

const countFields: Measure = shape =>
  1 + Math.floor(shape.pathLength / PATH_LENGTH_PER_FIELD) + within(shape, 0, countFields)

const countCells: Measure = (shape, slotCount) => slotCount + within(shape, slotCount, countCells)

/** The innermost group that accounts for most of what the members of `shape` cost. */
function costliestGroup(shape: Shape, slotCount: number, measure: Measure): Shape {
  const [half, slots] = [within(shape, slotCount, measure) / 2, slotsWithin(shape, slotCount)]
  const inner = [...shape.members.values()].find(member => within(member, slots, measure) > half)
  return inner ? costliestGroup(inner, slots, measure) : shape
}

/** The shapes of all the rows so far. */
export class Survey {
  readonly root = new Shape(0, 0)
  /** The columns whose types the user gave. */
  readonly #given: Set<string>
  #byteCount = 0
  #newFieldCount = 0

  constructor(given: readonly FieldDescription[]) {
    this.#given = new Set(given.map(field => field.name))
  }

  /** Undefined if `parent` is mixed, or becomes so by this member. */
  memberOf(parent: Shape, name: string): Shape | undefined {
    const known = parent.members.get(name)
    if (known) return known
    if (parent.depth > 0 && parent.members.size >= MAX_STRUCT_FIELDS) parent.addKinds(Kind.ANY)
    if (parent.isMixed) return undefined
    const member = new Shape(parent.depth + 1, parent.pathLength + name.length)
    if (member.depth >= MAX_DEPTH || (parent.depth === 0 && this.#given.has(name))) member.addKinds(Kind.ANY)
    parent.members.set(name, member)
    if (++this.#newFieldCount > MAX_NEW_FIELDS) this.#limitFields()
    return member
  }

  addRow(row: JsonObject): void {
    this.#add(this.root, row)
  }

  /** Both back ends limit the fields at the end of each block, and so make the same choices. */
  endBlock(byteCount: number): void {
    this.#byteCount += byteCount
    this.#limitFields()
  }

  get isSparse(): boolean {
    return this.#total(countCells) > maxCells(this.#byteCount)
  }

  /** Once every row is added. */
  limitCells(): void {
    if (this.#reduce(countCells, maxCells(this.#byteCount))) return
    const reason = `The rows have so few of their ${this.root.members.size} keys each that nearly all of the table would be nulls. Put the keys that vary into one object, or name the columns in the schema.`
    throw new ParquetError('LIMIT_EXCEEDED', reason)
  }

  #add(shape: Shape | undefined, value: Json): void {
    if (!shape) return
    shape.valueCount++
    if (value === null) return
    shape.addKinds(kindOf(value))
    if (shape.isMixed || typeof value !== 'object') return
    if (value instanceof JsonNumber) shape.numbers.add(value.text)
    else if (Array.isArray(value)) for (const item of value) this.#add(this.memberOf(shape, ELEMENT), item)
    else for (const [key, item] of value) this.#add(this.memberOf(shape, key), item)
  }

  #limitFields(): void {
    this.#newFieldCount = 0
    if (this.#reduce(countFields, MAX_FIELDS)) return
    const reason = `The keys of the JSON take the table past ${MAX_FIELDS} columns, where a key counts once more for each ${PATH_LENGTH_PER_FIELD} characters. Put the keys that vary into one object.`
    throw new ParquetError('LIMIT_EXCEEDED', reason)
  }

  #inferred(): Shape[] {
    return [...this.root.members].flatMap(([name, column]) => (this.#given.has(name) ? [] : column))
  }

  #total(measure: Measure): number {
    return sum(this.#inferred(), column => measure(column, this.root.valueCount))
  }

  /** Makes JSON text of the costliest groups until the rest keeps to the limit. False if that is not enough. */
  #reduce(measure: Measure, limit: number): boolean {
    const rowCount = this.root.valueCount
    for (let excess = this.#total(measure) - limit; excess > 0; ) {
      const groups = this.#inferred()
        .filter(column => column.members.size > 0)
        .map(column => ({ column, cost: measure(column, rowCount) }))
        .sort((a, b) => b.cost - a.cost)
      if (groups.length === 0) return false
      for (const { column, cost } of groups) {
        if (excess <= 0 || 2 * cost < groups[0].cost) break
        costliestGroup(column, rowCount, measure).addKinds(Kind.ANY)
        excess -= cost - measure(column, rowCount)
      }
    }
    return true
  }
}
