// What merging needs to know of a record: its key, its ordering values, and whether it is a delete.

import { childrenOf, type Field, isPrimitive, type PrimitiveField } from '../../../format/fields.js'
import { hex } from '../../../format/numbers.js'
import type { Filter } from '../../../plan/filter.js'
import { quote } from '../../../support/errors.js'
import { isBytes } from '../../../support/validate.js'
import { Decimal } from '../../../table/decimal.js'
import { nanosecondsOf } from '../../../table/parse.js'
import type { Row } from '../../../table/table.js'
import { finderIn } from '../../schema/names.js'
import { type MergeRules, unsupported } from './properties.js'
import { RECORD_KEY } from './schema.js'

export interface Change {
  key: string
  /** One value for each ordering field. Undefined for a delete that holds whatever it meets. */
  ordering: unknown[] | undefined
  /** Undefined for a delete. */
  row: Row | undefined
  /** Whether the fields that `row` lacks come from the record that it updates. */
  isPartial?: boolean
}

/** A field that the table's properties name, perhaps within a struct. */
interface Member {
  name: string
  /** The top-level one. */
  column: string
  field: PrimitiveField
  of(row: Row): unknown
}

function findMember(fields: Field[], name: string): Member | undefined {
  const path: Field[] = []
  for (const step of name.split('.')) {
    const group = path.length > 0 ? childrenOf(path[path.length - 1]) : fields
    const field = finderIn(group, group)(step)
    if (!field) return undefined
    path.push(field)
  }
  const field = path[path.length - 1]
  if (!isPrimitive(field)) throw unsupported(`a ${field.type} as its key or ordering field (${quote(name)})`)
  const of = (row: Row): unknown =>
    path.reduce<unknown>((value, step) => (value as Row | null)?.[step.name], row) ?? null
  return { name, column: path[0].name, field, of }
}

function comparable(value: unknown): unknown {
  if (isBytes(value)) return hex(value, 0, value.length)
  return typeof value === 'object' ? nanosecondsOf(value) : value
}

/** Null is the least, and NaN the greatest. */
function compareValues(a: unknown, b: unknown): number {
  if (a === null || b === null) return Number(b === null) - Number(a === null)
  if (a instanceof Decimal && b instanceof Decimal)
    return Number(a.unscaled * 10n ** BigInt(b.scale) - b.unscaled * 10n ** BigInt(a.scale))
  const [x, y] = [comparable(a), comparable(b)] as number[]
  return x < y ? -1 : x > y ? 1 : Number(Number.isNaN(x)) - Number(Number.isNaN(y))
}

/** Whether `newer` wins. It does on a tie. */
export function supersedes(newer: Change['ordering'], older: Change['ordering']): boolean {
  if (!newer || !older) return true
  for (let index = 0; index < newer.length; index++) {
    const order = compareValues(newer[index], older[index])
    if (order !== 0) return order > 0
  }
  return true
}

export class RecordRules {
  readonly orderingFields: PrimitiveField[]
  /** The top-level columns that a key and its ordering values are read from. */
  readonly columns: string[]
  readonly #keys: Member[]
  readonly #ordering: Member[]
  readonly #hasStoredKeys: boolean
  readonly #deleteMarks: [member: Member, text: string][]

  constructor({ keyFields, orderingFields, deleteMarker }: MergeRules, fields: Field[]) {
    if (keyFields?.length === 0) throw unsupported('log files, but neither meta fields nor key fields')
    const required = (name: string): Member => {
      const member = findMember(fields, name)
      if (member) return member
      throw unsupported(`a key field that its schema lacks (${quote(name)})`)
    }
    this.#hasStoredKeys = !keyFields
    this.#keys = (keyFields ?? [RECORD_KEY]).map(required)
    // Writers record a default such as `ts` even where there is no such column.
    this.#ordering = orderingFields.flatMap(name => findMember(fields, name) ?? [])
    this.orderingFields = this.#ordering.map(({ field }) => field)
    this.columns = [...new Set([...this.#keys, ...this.#ordering].map(({ column }) => column))]
    const marks = [
      { field: '_hoodie_is_deleted', text: 'true' },
      { field: '_hoodie_operation', text: 'D' },
      { field: '_hoodie_operation', text: '-U' },
      ...(deleteMarker ? [deleteMarker] : []),
    ]
    this.#deleteMarks = marks.flatMap(({ field, text }): [Member, string][] => {
      const member = findMember(fields, field)
      return member ? [[member, text]] : []
    })
  }

  /** Without meta fields, it is spelt as Hudi's key generators spell it. */
  keyOf(row: Row): string {
    const keys = this.#keys
    const textOf = (value: unknown): string => (value instanceof Decimal ? String(value) : String(comparable(value)))
    if (keys.length > 1) {
      const spell = (value: unknown): string => (value === null ? '__null__' : textOf(value) || '__empty__')
      return keys.map(({ name, of }) => `${name}:${spell(of(row))}`).join()
    }
    const value = keys[0].of(row)
    if (value === null) throw new Error('a record has no key')
    return textOf(value)
  }

  /** The keys that a delete block's key may stand for. Some writers put the name before a key of one field. */
  keysOfDelete(key: string): string[] {
    if (this.#hasStoredKeys) return [key]
    const odd = this.#keys.find(({ field }) => !/^(string|int32|int64|boolean|decimal)$/.test(field.type))
    if (odd) throw unsupported(`deletes by a ${odd.field.type} key without meta fields (${quote(odd.name)})`)
    const prefix = `${this.#keys[0].name}:`
    return this.#keys.length === 1 && key.startsWith(prefix) ? [key, key.slice(prefix.length)] : [key]
  }

  /** Passes at least the rows with these keys, and those without a key, which are damage. */
  filterFor(keys: string[]): Filter | undefined {
    return this.#hasStoredKeys ? { $or: [{ [RECORD_KEY]: { $in: keys } }, { [RECORD_KEY]: null }] } : undefined
  }

  orderingOf(row: Row): unknown[] {
    return this.#ordering.map(({ of }) => of(row))
  }

  changeOf(row: Row, isPartial: boolean): Change {
    const [key, ordering] = [this.keyOf(row), this.orderingOf(row)]
    if (!this.#deleteMarks.some(([{ of }, text]) => String(of(row)) === text)) return { key, ordering, row, isPartial }
    const isUnordered =
      ordering.length === 1 && (ordering[0] === null || (ordering[0] === 0 && this.orderingFields[0].type === 'int32'))
    return { key, ordering: isUnordered ? undefined : ordering, row: undefined }
  }
}
