// hyparquet's filters, which compare JavaScript values as JavaScript does.
import { invalidArgument, ParquetError, quote } from '../../support/errors.js'
import { suggest } from '../../support/suggest.js'
import { isPlainObject } from '../../support/validate.js'
import type { Row } from '../../table/table.js'

type Value = Row[string]
type Test = (value: Value) => boolean

const OPERATORS = ['$eq', '$ne', '$lt', '$lte', '$gt', '$gte', '$in', '$nin', '$not']

const isObject = (value: unknown): value is Row => typeof value === 'object' && value !== null

/** A condition that is not an object of operators is a value to equal. */
export const operatorsOf = (condition: unknown): Row =>
  isPlainObject(condition) && !(condition instanceof Date) ? condition : { $eq: condition }

function equals(a: Value, b: Value, isStrict: boolean): boolean {
  // biome-ignore lint/suspicious/noDoubleEquals: this is what filterStrict: false means
  if (!isObject(a) || !isObject(b)) return isStrict ? a === b : a == b
  if (a instanceof Date || b instanceof Date) return a.valueOf() === b.valueOf()
  const keys = Object.keys(a)
  return (
    Array.isArray(a) === Array.isArray(b) &&
    keys.length === Object.keys(b).length &&
    keys.every(key => equals(a[key], b[key], isStrict))
  )
}

/** A list is among the operands also if one of its elements is. */
function membership(operands: unknown, isStrict: boolean): Test {
  if (!Array.isArray(operands)) throw invalidArgument('$in and $nin', 'an array', operands)
  const primitives = new Set(operands.filter(operand => !Number.isNaN(operand)))
  const has: Test = value =>
    isStrict && !isObject(value) ? primitives.has(value) : operands.some(operand => equals(value, operand, isStrict))
  return value => has(value) || (Array.isArray(value) && value.some(has))
}

const not =
  (test: Test): Test =>
  value =>
    !test(value)
const every =
  (tests: Test[]): Test =>
  value =>
    tests.every(test => test(value))

function operatorTest(operator: string, operand: Value, isStrict: boolean): Test {
  switch (operator) {
    case '$eq':
      return value => equals(value, operand, isStrict)
    case '$ne':
      return value => !equals(value, operand, isStrict)
    case '$lt':
      return value => value !== null && value < operand
    case '$lte':
      return value => value !== null && value <= operand
    case '$gt':
      return value => value !== null && value > operand
    case '$gte':
      return value => value !== null && value >= operand
    case '$in':
      return membership(operand, isStrict)
    case '$nin':
      return not(membership(operand, isStrict))
    case '$not':
      return not(conditionTest(operand, isStrict))
    default:
      throw new ParquetError(
        'INVALID_ARGUMENT',
        `There is no operator ${quote(operator)}. ${suggest(operator, OPERATORS)}`,
      )
  }
}

function conditionTest(condition: unknown, isStrict: boolean): Test {
  return every(
    Object.entries(operatorsOf(condition)).map(([operator, operand]) => operatorTest(operator, operand, isStrict)),
  )
}

/** `pathOf` gives the keys that lead from a row to the value that a filter's key names. */
export function compileFilter(
  filter: unknown,
  isStrict: boolean,
  pathOf: (key: string) => string[],
): (row: Row) => boolean {
  if (!isPlainObject(filter)) throw invalidArgument('filter', 'an object', filter)
  return every(
    Object.entries(filter).map(([key, condition]): Test => {
      if (key === '$and' || key === '$or' || key === '$nor') {
        if (!Array.isArray(condition)) throw invalidArgument(key, 'an array of filters', condition)
        const tests = condition.map(inner => compileFilter(inner, isStrict, pathOf))
        return key === '$and' ? every(tests) : row => tests.some(test => test(row)) === (key === '$or')
      }
      const [path, test] = [pathOf(key), conditionTest(condition, isStrict)]
      return row => test(path.reduce((value, step) => value?.[step], row))
    }),
  )
}
