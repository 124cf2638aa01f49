// From the options of `aggregate` to the columns to read, the keys and the values.
import type { Field, PrimitiveField } from '../../format/fields.js'
import { type Columns, project } from '../../plan/projection.js'
import { READ_RULES } from '../../read/file/options.js'
import { invalidArgument, ParquetError, quote } from '../../support/errors.js'
import { arrayOf, checkOptions, isPlainObject, type Rules, text } from '../../support/validate.js'
import type { FixedChunk } from '../../table/chunk.js'
import { keyRule, type PeriodKey, truncationOf } from '../../table/truncate.js'
import { comparedColumn, type NamedColumn, namedColumn } from '../columns.js'
import type { AggregateOptions, AggregateValue } from '../options.js'
import { OPERATORS, type PlannedValue, type State, States } from './values.js'

const OPERATOR_RULES = Object.fromEntries(Object.keys(OPERATORS).map(operator => [operator, text]))

const { columns: _columns, sortBytes: _sortBytes, tempFolder: _tempFolder, ...SHARED_RULES } = READ_RULES

export const AGGREGATE_RULES: Rules<AggregateOptions> = {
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

export interface AggregatePlan {
  /** What is read. */
  fields: Field[]
  keys: NamedColumn<PrimitiveField>[]
  states: State[]
  addsFloats: boolean
  values: PlannedValue[]
  resultFields: PrimitiveField[]
}

function keyOf(fields: Field[], key: string | PeriodKey): NamedColumn<PrimitiveField> {
  if (typeof key === 'string') return comparedColumn(fields, key, 'groupBy')
  const source = namedColumn(fields, key.column)
  const { field, apply } = truncationOf(source.field, key, key.as ?? key.column)
  return { field, chunkIn: batch => apply(source.chunkIn(batch) as FixedChunk) }
}

const operatorOf = (value: AggregateValue): [operator: string, column: string] =>
  Object.entries(value).find(([, column]) => column !== undefined) as [string, string]

const countsRows = ([operator, column]: [string, string]): boolean => operator === '$count' && column === '*'

export function planAggregate(columns: Columns, { groupBy = [], values: given = {} }: AggregateOptions): AggregatePlan {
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
  return { fields, keys, states: states.all, addsFloats: states.addsFloats, values, resultFields }
}
