// From the options of `aggregate` to the columns to read, the keys and the values.
import type { Field, PrimitiveField } from '../../format/fields.js'
import { indexLeaves, type Leaf } from '../../format/schema.js'
import { type Columns, project } from '../../plan/projection.js'
import { READ_RULES, type ResolvedOptions, resolveOptions } from '../../read/file/options.js'
import { invalidArgument, ParquetError, quote } from '../../support/errors.js'
import { arrayOf, checkOptions, isPlainObject, type Rules, text } from '../../support/validate.js'
import type { ColumnChunk, FixedChunk } from '../../table/chunk.js'
import { keyRule, type PeriodKey, truncationOf } from '../../table/truncate.js'
import { comparedColumn, type NamedColumn, namedColumn } from '../columns.js'
import type { AggregateOptions, AggregateValue } from '../options.js'
import { keyNamesOf, type OrderKey, orderKeysOf } from '../order/sort-keys.js'
import { OPERATORS, type PlannedValue, type State, States } from './values.js'

const OPERATOR_RULES = Object.fromEntries(Object.keys(OPERATORS).map(operator => [operator, text]))

const { columns: _columns, sortBytes: _sortBytes, tempFolder: _tempFolder, ...SHARED_RULES } = READ_RULES

const AGGREGATE_RULES: Rules<AggregateOptions> = {
  ...SHARED_RULES,
  groupBy: arrayOf(keyRule),
  values(values, name) {
    if (!isPlainObject(values)) throw invalidArgument(name, "an object such as { total: { $sum: 'price' } }", values)
    for (const [key, value] of Object.entries(values)) {
      if (isPlainObject(value) && Object.keys(checkOptions(value, OPERATOR_RULES, `${name}.${key}`)).length === 1)
        continue
      throw invalidArgument(`${name}.${key}`, "one operator with its column, such as { $sum: 'price' }", value)
    }
  },
}

/** Of the options that the source was opened with, those that shape the rows of a read do not apply. */
export const resolveAggregate = (
  given: unknown,
  { orderBy, offset, limit, ...base }: ResolvedOptions,
): ResolvedOptions & AggregateOptions => resolveOptions(given, AGGREGATE_RULES, base)

export interface GroupKey {
  field: PrimitiveField
  column: NamedColumn
  /** From the values of the column to those of the key. */
  derive(chunk: ColumnChunk): ColumnChunk
  /** Whether a later value never has an earlier key. A zone's clock can be set back into the day before. */
  keepsOrder: boolean
}

export interface AggregatePlan {
  /** What is read. */
  fields: Field[]
  keys: GroupKey[]
  states: State[]
  addsFloats: boolean
  values: PlannedValue[]
  resultFields: PrimitiveField[]
  /** Of the result. */
  order: OrderKey[]
}

function keyOf(fields: Field[], key: string | PeriodKey): GroupKey {
  if (typeof key === 'string') {
    const column = comparedColumn(fields, key, 'groupBy')
    return { field: column.field, column, derive: chunk => chunk, keepsOrder: true }
  }
  const column = namedColumn(fields, key.column)
  const { field, apply } = truncationOf(column.field, key, key.as ?? key.column)
  return { field, column, derive: chunk => apply(chunk as FixedChunk), keepsOrder: key.timeZone === undefined }
}

const operatorOf = (value: AggregateValue): [operator: string, column: string] =>
  Object.entries(value).find(([, column]) => column !== undefined) as [string, string]

const countsRows = ([operator, column]: [string, string]): boolean => operator === '$count' && column === '*'

export function planAggregate(columns: Columns, options: AggregateOptions): AggregatePlan {
  const { groupBy = [], values: given = {}, orderBy = [] } = options
  const operators = Object.values(given).map(operatorOf)
  const fields = project(columns, [
    ...groupBy.map(key => (typeof key === 'string' ? key : key.column)),
    ...operators.flatMap(operator => (countsRows(operator) ? [] : [operator[1]])),
  ])
  const keys = groupBy.map(key => keyOf(fields, key))
  const states = new States(fields)
  const values = operators.map(([operator, column]) => OPERATORS[operator](states, column))
  const resultFields = [
    ...keys.map(key => key.field),
    ...Object.keys(given).map((name, index) => ({ ...values[index].field, name })),
  ]
  if (resultFields.length === 0) throw new ParquetError('INVALID_ARGUMENT', 'aggregate needs groupBy, values or both.')
  const repeated = resultFields.find(({ name }, index) => resultFields.findIndex(other => other.name === name) < index)
  if (repeated) {
    const reason = `Two columns of the result would be named ${quote(repeated.name)}. Rename a value, or give a key an "as".`
    throw new ParquetError('INVALID_ARGUMENT', reason)
  }
  // A misspelt name is refused before any row is read.
  const { schema, leaves, leafOf } = indexLeaves(structuredClone(resultFields))
  project({ schema, leaves, leafOf: field => leafOf.get(field) as Leaf }, keyNamesOf(orderBy))
  const order = orderKeysOf(resultFields, orderBy)
  return { fields, keys, states: states.all, addsFloats: states.addsFloats, values, resultFields, order }
}
