// Values as JSON, with nothing rounded or dropped.
import type { Field } from '../format/fields.js'
import { ParquetError } from '../support/errors.js'
import { quoteText } from '../support/escape.js'
import { isBytes, isDate, isMap } from '../support/validate.js'
import { HAS_TIME } from './timestamp.js'

/** Deeper than any schema or Variant, so only a circle gets there. */
const MAX_DEPTH = 1000

const HEX_DIGITS = new TextEncoder().encode('0123456789abcdef')
const decoder = new TextDecoder()

function toHex(bytes: Uint8Array): string {
  const digits = new Uint8Array(bytes.length * 2)
  for (let index = 0; index < bytes.length; index++) {
    digits[2 * index] = HEX_DIGITS[bytes[index] >> 4]
    digits[2 * index + 1] = HEX_DIGITS[bytes[index] & 15]
  }
  return decoder.decode(digits)
}

/** Undefined for a value that has parts. */
export function scalarText(value: unknown, field?: Field): string | undefined {
  if (typeof value !== 'object' || value === null) return Object.is(value, -0) ? '-0.0' : String(value)
  if (isBytes(value)) return `0x${toHex(value)}`
  if (Symbol.iterator in value) return undefined
  // Decimal and Timestamp are known by this and not by their classes, of which the viewer's bundle has none.
  const text = typeof Object(value).toJSON === 'function' ? Object(value).toJSON() : undefined
  if (typeof text !== 'string') return undefined
  const isTime = field?.type === 'timestamp' || field?.type === 'int96' || HAS_TIME in value
  const isDay = field?.type === 'date' || (!isTime && isDate(value) && text.endsWith('T00:00:00.000Z'))
  return isDay ? text.slice(0, text.indexOf('T')) : text
}

/** Under which a table or a column has the field of what it iterates over. */
export const ITEM_FIELD = Symbol()

const isLeftOut = (value: unknown): boolean => ['undefined', 'function', 'symbol'].includes(typeof value)

/** Valid JSON without control characters. `spellInteger` gives the JSON of a bigint. */
export function toJson(
  value: unknown,
  field?: Field,
  spellInteger: (value: bigint) => string = String,
  depth = 0,
): string {
  if (typeof value === 'string') return quoteText(value)
  if (typeof value === 'bigint') return spellInteger(value)
  if (isLeftOut(value)) return 'null'
  const text = scalarText(value, field)
  if (text !== undefined) {
    const isBare = typeof value === 'number' ? Number.isFinite(value) : typeof value !== 'object' || value === null
    return isBare ? text : quoteText(text)
  }
  if (depth > MAX_DEPTH) throw new ParquetError('INVALID_ARGUMENT', 'The value contains itself.')
  const inner = (part: unknown, partField?: Field): string => toJson(part, partField, spellInteger, depth + 1)
  if (isMap(value)) {
    const { key: keys, value: values } = field?.type === 'map' ? field : { key: undefined, value: undefined }
    const hasTextKeys = (!keys || keys.type === 'string') && [...value.keys()].every(key => typeof key === 'string')
    const pairs = Array.from(value, ([key, item]) => [inner(key, keys), inner(item, values)])
    return hasTextKeys ? `{${pairs.map(pair => pair.join(':'))}}` : `[${pairs.map(pair => `[${pair}]`)}]`
  }
  const object = value as Record<string | symbol, unknown>
  if (object[Symbol.iterator]) {
    const element = field?.type === 'list' ? field.element : (object[ITEM_FIELD] as Field | undefined)
    return `[${Array.from(value as Iterable<unknown>, item => inner(item, element))}]`
  }
  if (field?.type === 'struct' && field.annotation !== 'variant')
    return `{${field.fields.map(child => `${quoteText(child.name)}:${inner(object[child.name], child)}`)}}`
  if (typeof object.toJSON === 'function') return inner(object.toJSON())
  return `{${Object.entries(object).flatMap(([key, item]) => (isLeftOut(item) ? [] : `${quoteText(key)}:${inner(item)}`))}}`
}

/** `JSON.stringify` for rows, tables and their values. A bigint keeps all its digits, and a Map its entries. */
export const stringify = (value: unknown): string => toJson(value)

/** For `toJSON`, which cannot give digits that a number does not hold, and so gives them as text. */
export const toJsonValues = (items: Iterable<unknown>, field: Field): unknown[] =>
  Array.from(items, item =>
    JSON.parse(toJson(item, field, value => (Number.isSafeInteger(Number(value)) ? `${value}` : `"${value}"`))),
  )
