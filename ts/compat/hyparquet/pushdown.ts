// The part of a hyparquet filter that the planner can take. It keeps every row that the whole filter keeps.
import type { Field } from '../../format/fields.js'
import type { Filter } from '../../plan/filter.js'
import type { Row } from '../../table/table.js'
import { operatorsOf } from './filter.js'
import type { Manner } from './values.js'

const COMPARISONS = ['$eq', '$lt', '$lte', '$gt', '$gte']

/** Whether the planner compares this operand with the column just as JavaScript compares it with the values. */
function meansTheSame(field: Field, operand: unknown, { parsers }: Manner): boolean {
  if (/^u?int(8|16|32|64)$/.test(field.type)) return typeof operand === 'bigint' || Number.isSafeInteger(operand)
  const isDate = operand instanceof Date && !Number.isNaN(operand.valueOf())
  switch (field.type) {
    case 'double':
      return Number.isFinite(operand)
    case 'boolean':
      return typeof operand === 'boolean'
    // Beyond ASCII, UTF-16 and UTF-8 may order differently.
    case 'string':
      return typeof operand === 'string' && /^\p{ASCII}*$/u.test(operand) && !parsers?.stringFromBytes
    case 'date':
      return isDate && !parsers?.dateFromDays
    // In finer units, a Date has lost digits.
    case 'timestamp':
      return isDate && field.unit === 'ms' && !parsers?.timestampFromMilliseconds
    default:
      return false
  }
}

export function pushDown(filter: Row, fields: Map<string, Field>, manner: Manner): Filter | undefined {
  const parts = Object.entries(filter).flatMap(([key, condition]): unknown[] => {
    if (key === '$and' || key === '$or') {
      const inner = (condition as Row[]).map(each => pushDown(each, fields, manner))
      if (key === '$and') return inner.filter(Boolean)
      return inner.length > 0 && inner.every(Boolean) ? [{ $or: inner }] : []
    }
    const field = fields.get(key)
    if (!field || key.startsWith('$')) return []
    const fits = (operand: unknown): boolean => meansTheSame(field, operand, manner)
    return Object.entries(operatorsOf(condition))
      .filter(([operator, operand]) =>
        operator === '$in' ? operand.every(fits) : COMPARISONS.includes(operator) && fits(operand),
      )
      .map(([operator, operand]) => ({ [key]: { [operator]: operand } }))
  })
  return parts.length > 0 ? ({ $and: parts } as Filter) : undefined
}
