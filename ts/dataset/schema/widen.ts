// The narrowest type that holds the values of two others.
import { type Field, isText, type PrimitiveField } from '../../format/fields.js'
import { NANOSECONDS_PER } from '../../table/timestamp.js'
import { fitsAsItIs, resolveFields } from '../../write/schema/fields.js'
import type { FieldDescription } from '../../write/schema/schema-builder.js'

type Type = Omit<FieldDescription, 'name'>

function integerOf({ type }: Field): { bits: number; isSigned: boolean } | undefined {
  const [, unsigned, bits] = /^(u?)int(8|16|32|64)$/.exec(type) ?? []
  return bits ? { bits: Number(bits), isSigned: !unsigned } : undefined
}

const FLOATS = ['float16', 'float', 'double'] as const

/** The narrowest float for the type, as a place in FLOATS. A 64-bit integer that a double would round is an error. */
function floatRank(field: Field): number {
  const bits = integerOf(field)?.bits
  return bits ? [8, 16, 32].indexOf(Math.min(bits, 32)) : (FLOATS as readonly string[]).indexOf(field.type)
}

function digitsOf(field: Field): { whole: number; scale: number } | undefined {
  if (field.type === 'decimal') return { whole: field.precision - field.scale, scale: field.scale }
  const integer = integerOf(field)
  return integer && { whole: String(2n ** BigInt(integer.bits - +integer.isSigned)).length, scale: 0 }
}

function widerNumber(a: Field, b: Field): Type | undefined {
  const [x, y] = [integerOf(a), integerOf(b)]
  if (x && y) {
    const isSigned = x.isSigned || y.isSigned
    const bits = Math.max(...[x, y].map(each => (isSigned && !each.isSigned ? 2 * each.bits : each.bits)))
    if (bits <= 64) return { type: `${isSigned ? '' : 'u'}int${bits}` as Type['type'] }
  }
  const [p, q] = [digitsOf(a), digitsOf(b)]
  if (p && q) {
    const scale = Math.max(p.scale, q.scale)
    return { type: 'decimal', scale, precision: Math.max(p.whole, q.whole) + scale }
  }
  const ranks = [a, b].map(floatRank)
  return ranks.includes(-1) ? undefined : { type: FLOATS[Math.max(...ranks)] }
}

/** INT96 says nothing of its zone, and its writers keep microseconds. A value that then does not fit is an error. */
function widerTime(first: Field, second: Field): Type | undefined {
  const [a, b] = [first, second].map((field, side) => {
    const other = side === 0 ? second : first
    return field.type === 'int96' && other.type === 'timestamp' ? { ...other, unit: 'us' as const } : field
  })
  if ((a.type !== 'time' && a.type !== 'timestamp') || b.type !== a.type || (a.type === 'timestamp' && a.utc !== b.utc))
    return undefined
  return { type: a.type, utc: a.utc, unit: NANOSECONDS_PER[a.unit] < NANOSECONDS_PER[b.unit] ? a.unit : b.unit }
}

export function widerPrimitive(a: PrimitiveField, b: PrimitiveField): PrimitiveField | undefined {
  if ('crs' in a && 'crs' in b && a.crs !== b.crs) return undefined
  if (fitsAsItIs({ ...b, nullable: false }, a)) return a
  const isAlike = a.type === b.type && a.type === 'binary'
  const type: Type | undefined =
    isText(a) && isText(b) ? { type: 'string' } : isAlike ? { type: 'binary' } : (widerNumber(a, b) ?? widerTime(a, b))
  return type && (resolveFields([{ ...type, name: a.name }])[0] as PrimitiveField)
}

/** Whether merging could have made `wide` from `narrow`. Such a conversion keeps the order of values. */
export function isWidening(narrow: PrimitiveField, wide: PrimitiveField): boolean {
  const wider = widerPrimitive(wide, narrow)
  return !!wider && fitsAsItIs({ ...wider, nullable: false }, wide)
}
