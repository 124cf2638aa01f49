// Values as text, with nothing rounded or dropped.
import { Decimal, type Field, type MapField, Timestamp } from '../index.js'
import { quote, showText } from './text.js'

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

const dayOf = (isoText: string): string => isoText.slice(0, isoText.indexOf('T'))

/** Undefined for a value that has parts. */
function scalarText(value: unknown, field?: Field): string | undefined {
  if (typeof value !== 'object' || value === null) return Object.is(value, -0) ? '-0.0' : String(value)
  if (value instanceof Decimal) return value.toString()
  if (value instanceof Timestamp) return field?.type === 'date' ? dayOf(value.toString()) : value.toString()
  if (value instanceof Date) return dayOf(value.toISOString())
  if (!(value instanceof Uint8Array)) return undefined
  return `0x${toHex(value)}`
}

function mapToJson(map: Map<unknown, unknown>, field: MapField): string {
  const entries = [...map]
  const hasTextKeys = field.key.type === 'string' && entries.every(([key]) => typeof key === 'string')
  const pairs = entries.map(([key, value]) => [toJson(key, field.key), toJson(value, field.value)])
  return hasTextKeys
    ? `{${pairs.map(pair => pair.join(':')).join(',')}}`
    : `[${pairs.map(pair => `[${pair}]`).join(',')}]`
}

/** Valid JSON without control characters. Only a map needs its `field`. */
export function toJson(value: unknown, field?: Field): string {
  if (typeof value === 'string') return quote(value)
  const text = scalarText(value, field)
  if (text !== undefined) {
    const isBare = typeof value === 'number' ? Number.isFinite(value) : typeof value !== 'object' || value === null
    return isBare ? text : `"${text}"`
  }
  if (value instanceof Map) return mapToJson(value, field as MapField)
  if (Array.isArray(value)) {
    return `[${value.map(item => toJson(item, field?.type === 'list' ? field.element : undefined)).join(',')}]`
  }
  const object = value as Record<string, unknown>
  const members =
    field?.type === 'struct' && field.annotation !== 'variant'
      ? field.fields.map(child => `${quote(child.name)}:${toJson(object[child.name], child)}`)
      : Object.entries(object).flatMap(([key, item]) => (item === undefined ? [] : `${quote(key)}:${toJson(item)}`))
  return `{${members.join(',')}}`
}

/** A string is returned as it is, control characters included. */
export const toText = (value: unknown, field?: Field): string => scalarText(value, field) ?? toJson(value, field)

export const showValue = (value: unknown, field?: Field): string =>
  typeof value === 'string' ? showText(value) : toText(value, field)
