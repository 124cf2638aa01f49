// When two values are the same, though their types may differ, and how keys are ordered.
import { partsOf, typeName } from '../../display/fields.js'
import { compareValues } from '../../display/order.js'
import { scaleOf } from '../../display/profile/scale.js'
import { quote } from '../../display/text.js'
import { toText } from '../../display/values.js'
import { kindOf, type TextOptions } from '../../display/where/operands.js'
import { Decimal, type Field, Timestamp } from '../../index.js'
import { nanosecondsOf, parseDecimal } from '../../table/parse.js'
import { NANOSECONDS_PER } from '../../table/timestamp.js'
import { UsageError } from '../flags/arguments.js'

/** A fraction stands for the digits that it prints as, so the double 0.1 is the decimal 0.10. */
function numberText(value: number | Decimal): string {
  if (Number.isInteger(value)) return String(BigInt(value as number))
  const exact = value instanceof Decimal ? value : parseDecimal(String(value))
  if (!exact) return String(value)
  let { unscaled, scale } = exact
  for (; scale > 0 && unscaled % 10n === 0n; scale--) unscaled /= 10n
  return scale > 0 ? `${unscaled}e-${scale}` : String(unscaled)
}

const durationOf = (field: Field | undefined) => (field?.type === 'int64' ? field.duration : undefined)

/** In nanoseconds for a duration, and otherwise 1. */
function tickOf(field: Field | undefined): bigint {
  const unit = durationOf(field)
  return unit === 's' ? 1000n * NANOSECONDS_PER.ms : unit ? NANOSECONDS_PER[unit] : 1n
}

/** Some writers drop the unit of a duration. Beside such a plain number, a duration counts as its own number. */
export function comparableWith(field: Field, other: Field | undefined): Field {
  if (field.type === 'int64') return durationOf(other) ? field : { ...field, duration: undefined }
  const parts = other ? partsOf(other) : []
  if (field.type === 'list') return { ...field, element: comparableWith(field.element, parts[0]) }
  if (field.type === 'map')
    return { ...field, key: comparableWith(field.key, parts[0]), value: comparableWith(field.value, parts[1]) } as Field
  if (field.type !== 'struct') return field
  const members = new Map(parts.map(part => [part.name, part]))
  return { ...field, fields: field.fields.map(member => comparableWith(member, members.get(member.name))) }
}

/** Equal for values that are the same. The order of a map's entries and of a struct's members does not count. */
export function fingerprint(value: unknown, field: Field | undefined): string {
  if (typeof value === 'string') return field?.type === 'time' ? value.replace(/0+$/, '') : JSON.stringify(value)
  if (typeof value === 'bigint') return String(value * tickOf(field))
  if (typeof value === 'number' || value instanceof Decimal) return numberText(value)
  if (value instanceof Date || value instanceof Timestamp) return `@${nanosecondsOf(value)}`
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return toText(value)
  const parts = field && !('annotation' in field && field.annotation === 'variant') ? partsOf(field) : []
  if (Array.isArray(value)) return `[${value.map(item => fingerprint(item, parts[0]))}]`
  const entries =
    value instanceof Map
      ? Array.from(value, ([key, item]) => `${fingerprint(key, parts[0])}:${fingerprint(item, parts[1])}`)
      : Object.entries(value).map(([name, item], at) => {
          const member = parts[at]?.name === name ? parts[at] : parts.find(part => part.name === name)
          return `${JSON.stringify(name)}:${fingerprint(item, member)}`
        })
  return `{${entries.sort()}}`
}

export function isSame(a: unknown, b: unknown, [before, after]: Field[]): boolean {
  if (a === b && durationOf(before) === durationOf(after)) return true
  if (a instanceof Timestamp && b instanceof Timestamp) return a.epochNanoseconds === b.epochNanoseconds
  if (a instanceof Decimal && b instanceof Decimal && a.scale === b.scale) return a.unscaled === b.unscaled
  return fingerprint(a, before) === fingerprint(b, after)
}

/** For each of a key's two fields, what puts its values on one scale with the other's, for `compareValues`. */
export function rankersOf(fields: Field[], options: TextOptions): ((value: unknown) => unknown)[] {
  const scales = fields.map(field => (field.type === 'decimal' ? field.scale : 0))
  const kinds = fields.map(field => (/^geo/.test(field.type) ? undefined : kindOf(field, options)))
  const mixesNumbers = kinds.includes('float') && kinds.includes('exact') && Math.max(...scales) === 0
  const isText = kinds.every(kind => kind === 'text' || kind === 'uuid')
  if (kinds.includes(undefined) || !(kinds[0] === kinds[1] || kinds.includes('any') || mixesNumbers || isText)) {
    const types = [...new Set(fields.map(typeName))].join(' and ')
    throw new UsageError(`Rows cannot be matched by ${quote(fields[0].name)}, which is of type ${types}.`)
  }
  return fields.map((field, side) => {
    const scale = scaleOf(field)
    const factor = 10n ** BigInt(Math.max(...scales) - scales[side]) * tickOf(field)
    return value => {
      if (value === null || !scale) return value
      const point = scale.pointOf(value)
      return typeof point === 'bigint' ? point * factor : point
    }
  })
}

export function compareKeys(a: unknown[], b: unknown[]): number {
  for (let at = 0; at < a.length; at++) {
    const order = compareValues(a[at], b[at])
    if (order !== 0) return order
  }
  return 0
}
