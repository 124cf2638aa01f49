// What a filter asks of the values of a Variant, each of which has a type of its own.
import { compareKeys } from '../format/order.js'
import { describe, quote } from '../support/errors.js'
import { isBytes, isDate, isPlainObject } from '../support/validate.js'
import { Decimal } from '../table/decimal.js'
import { nanosecondsOf, parseDecimal } from '../table/parse.js'
import { Timestamp } from '../table/timestamp.js'

/** A member that is missing is given as null. */
export type VariantMatcher = (value: unknown) => boolean

/** What the matcher shares with the compiler of other columns. */
export interface Checks {
  fail(reason: string): never
  checkDepth(depth: number): void
  regexOf(source: unknown, flags: unknown): RegExp
}

const encoder = new TextEncoder()

const isNumeric = (value: unknown): value is number | bigint | Decimal =>
  typeof value === 'number' || typeof value === 'bigint' || value instanceof Decimal
const isMoment = (value: unknown): boolean => isDate(value) || value instanceof Timestamp
export const isObject = (value: unknown): value is Record<string, unknown> =>
  isPlainObject(value) && !isNumeric(value) && !isMoment(value)

/** Beside a decimal, a number stands for the digits that it prints as. */
function compareNumbers(a: number | bigint | Decimal, b: number | bigint | Decimal): number {
  if (Number.isNaN(a) || Number.isNaN(b)) return Number.NaN
  const [left, right] = a instanceof Decimal || b instanceof Decimal ? [a, b].map(each => parseDecimal(`${each}`)) : []
  if (!left || !right) return a < b ? -1 : +(a > b)
  const scale = Math.max(left.scale, right.scale)
  const scaled = ({ unscaled, scale: own }: typeof left): bigint => unscaled * 10n ** BigInt(scale - own)
  return compareKeys(scaled(left), scaled(right))
}

/** NaN for values of different kinds, which fails every comparison. */
export function compare(value: unknown, operand: unknown): number {
  if (isNumeric(value) && isNumeric(operand)) return compareNumbers(value, operand)
  if (typeof value === 'string' && typeof operand === 'string')
    return compareKeys(encoder.encode(value), encoder.encode(operand))
  if (typeof value === 'boolean' && typeof operand === 'boolean') return +value - +operand
  if (isBytes(value) && isBytes(operand)) return compareKeys(value, operand)
  const time = isMoment(value) ? nanosecondsOf(operand) : undefined
  return time === undefined ? Number.NaN : compareKeys(nanosecondsOf(value) as bigint, time)
}

const equals = (value: unknown, operand: unknown): boolean =>
  Object.is(value, operand) ||
  (!(typeof value === 'string' && typeof operand === 'string') && compare(value, operand) === 0)

/** Values that are equal have the same one. A moment has a bigint, which no other value has. */
function hashOf(value: unknown): unknown {
  if (isNumeric(value)) return Number(value instanceof Decimal ? `${value}` : value)
  if (isMoment(value)) return nanosecondsOf(value)
  return isBytes(value) ? value.join() : value
}

/** Compares a value only with the choices that have its hash, so that a long `$in` is one pass. */
function choiceMatcher(choices: unknown[]): VariantMatcher {
  const byHash = new Map<unknown, unknown[]>()
  const add = (hash: unknown, choice: unknown): unknown => byHash.get(hash)?.push(choice) ?? byHash.set(hash, [choice])
  for (const choice of new Set(choices)) {
    add(hashOf(choice), choice)
    const time = typeof choice === 'string' ? nanosecondsOf(choice) : undefined
    if (time !== undefined) add(time, choice)
  }
  return value => !!byHash.get(hashOf(value))?.some(choice => equals(value, choice))
}

export const ORDERS: Record<string, (order: number) => boolean> = {
  $lt: order => order < 0,
  $lte: order => order <= 0,
  $gt: order => order > 0,
  $gte: order => order >= 0,
}

const TEXT_TESTS: Record<string, (value: unknown, part: string) => boolean> = {
  $startsWith: (value, part) => typeof value === 'string' && value.startsWith(part),
  $endsWith: (value, part) => typeof value === 'string' && value.endsWith(part),
  $contains: (value, part) => typeof value === 'string' && value.includes(part),
  $hasKey: (value, key) => isObject(value) && Object.hasOwn(value, key),
}

/** A member whose own name has the dots wins over a path. */
function memberAt(value: unknown, path: string): unknown {
  if (!isObject(value)) return null
  if (Object.hasOwn(value, path)) return value[path]
  const dot = path.indexOf('.')
  return dot >= 0 && Object.hasOwn(value, path.slice(0, dot))
    ? memberAt(value[path.slice(0, dot)], path.slice(dot + 1))
    : null
}

function checked(operand: unknown, { fail }: Checks): unknown {
  const isScalar = operand === null || ['string', 'boolean'].includes(typeof operand)
  const isTime = isMoment(operand) && nanosecondsOf(operand) !== undefined
  if (isScalar || isNumeric(operand) || isTime || isBytes(operand)) return operand
  return fail(`Expected a single value to compare with a Variant, but received ${describe(operand)}.`)
}

function termMatcher(key: string, terms: Record<string, unknown>, checks: Checks, depth: number): VariantMatcher {
  const operand = terms[key]
  const inner = (wanted: unknown): VariantMatcher => variantMatcher(wanted, checks, depth + 1)
  const list = (): unknown[] =>
    Array.isArray(operand) ? operand : checks.fail(`Expected an array for ${key}, but received ${describe(operand)}.`)
  if (key === '$eq' || key === '$ne' || key === '$in' || key === '$nin') {
    const choices = Array.from(key.endsWith('in') ? list() : [operand], choice => checked(choice, checks))
    const isChoice = choiceMatcher(choices)
    return key === '$eq' || key === '$in' ? isChoice : value => !isChoice(value)
  }
  if (Object.hasOwn(ORDERS, key)) {
    checked(operand, checks)
    return value => ORDERS[key](compare(value, operand))
  }
  if (Object.hasOwn(TEXT_TESTS, key)) {
    if (typeof operand !== 'string') return checks.fail(`Expected text for ${key}, but received ${describe(operand)}.`)
    return value => TEXT_TESTS[key](value, operand)
  }
  if (key === '$regex') {
    const regex = checks.regexOf(operand, terms.$options)
    return value => typeof value === 'string' && regex.test(value)
  }
  if (key === '$and' || key === '$or') {
    const parts = list().map(inner)
    return value => parts[key === '$and' ? 'every' : 'some'](matches => matches(value))
  }
  if (key.startsWith('$') && key !== '$not' && key !== '$some')
    return checks.fail(`There is no operator ${quote(key)} for a Variant.`)
  const matches = inner(operand)
  if (key === '$not') return value => !matches(value)
  return key === '$some' ? value => Array.isArray(value) && value.some(matches) : value => matches(memberAt(value, key))
}

/** `wanted` is a value, or an object of operators and of paths to members. */
function variantMatcher(wanted: unknown, checks: Checks, depth: number): VariantMatcher {
  checks.checkDepth(depth)
  const terms = isObject(wanted) ? wanted : { $eq: wanted }
  const keys = Object.keys(terms).filter(key => key !== '$options' || !('$regex' in terms))
  if (keys.length === 0) checks.fail('The filter has no operator for this column.')
  const matchers = keys.map(key => termMatcher(key, terms, checks, depth))
  return value => matchers.every(matches => matches(value))
}

/** For what a filter wants of the member at the dotted `path`, or without one of the whole value. */
export function memberMatcher(
  path: string | undefined,
  wanted: unknown,
  checks: Checks,
  depth: number,
): VariantMatcher {
  const matches = variantMatcher(wanted, checks, depth)
  return path === undefined ? matches : value => matches(memberAt(value, path))
}
