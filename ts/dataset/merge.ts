// One schema for files whose schemas drifted: columns match by name, and types widen where no value can change.
import { ParquetError } from '../errors.js'
import { type Field, groupAnnotationOf, isPrimitive, isText, type PrimitiveField } from '../format/fields.js'
import { NANOSECONDS_PER } from '../table/timestamp.js'
import { fitsAsItIs, resolveFields } from '../write/fields.js'
import type { FieldDescription } from '../write/schema-builder.js'

type Type = Omit<FieldDescription, 'name'>

/** Two types that nothing holds both of. */
class Conflict extends Error {
  readonly path: string[]

  constructor(path: string[], earlier: Field, later: Field) {
    const describe = (field: Field): string =>
      field.type === 'timestamp' && !field.utc ? 'zoneless timestamp' : (groupAnnotationOf(field) ?? field.type)
    const areVariants = [earlier, later].every(field => describe(field) === 'variant')
    super(`${describe(earlier)}\0${describe(later)}${areVariants ? ', shredded another way,' : ''}`)
    this.path = path
  }

  between(earlierFile: string | undefined, laterFile: string | undefined): ParquetError {
    const [earlier, later] = this.message.split('\0')
    const reason = `The column is of type ${earlier} in ${earlierFile}, and of type ${later} in ${laterFile}. No type holds both.`
    return new ParquetError('SCHEMA_MISMATCH', reason, { column: this.path.join('.') })
  }
}

function integerOf({ type }: Field): { bits: number; isSigned: boolean } | undefined {
  const [, unsigned, bits] = /^(u?)int(8|16|32|64)$/.exec(type) ?? []
  return bits ? { bits: Number(bits), isSigned: !unsigned } : undefined
}

const FLOATS = ['float16', 'float', 'double'] as const

/** The narrowest float that holds every value of the type, as a place in FLOATS. */
function floatRank(field: Field): number {
  const bits = integerOf(field)?.bits
  return bits ? [8, 16, 32].indexOf(bits) : (FLOATS as readonly string[]).indexOf(field.type)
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

function widerPrimitive(a: PrimitiveField, b: PrimitiveField): Field | undefined {
  if ('crs' in a && 'crs' in b && a.crs !== b.crs) return undefined
  if (fitsAsItIs({ ...b, nullable: false }, a)) return a
  const isAlike = a.type === b.type && a.type === 'binary'
  const type: Type | undefined =
    isText(a) && isText(b) ? { type: 'string' } : isAlike ? { type: 'binary' } : (widerNumber(a, b) ?? widerTime(a, b))
  return type && resolveFields([{ ...type, name: a.name }])[0]
}

function mergeField(a: Field, b: Field, path: string[]): Field {
  const base = { name: a.name, nullable: a.nullable || b.nullable }
  if (a.type === 'null' || b.type === 'null') return { ...(a.type === 'null' ? b : a), name: a.name, nullable: true }
  if (groupAnnotationOf(a) !== groupAnnotationOf(b)) throw new Conflict(path, a, b)
  // Merged columns would change the types of values, and hide the members that only one side shreds.
  if (groupAnnotationOf(a) === 'variant' && !fitsAsItIs({ ...b, ...base }, { ...a, ...base }))
    throw new Conflict(path, a, b)
  if (a.type === 'struct' && b.type === 'struct')
    return { ...a, ...base, fields: mergeFields(a.fields, b.fields, path) }
  if (a.type === 'list' && b.type === 'list') return { ...a, ...base, element: mergeField(a.element, b.element, path) }
  if (a.type === 'map' && b.type === 'map') {
    return {
      ...a,
      ...base,
      key: mergeField(a.key, b.key, [...path, 'key']),
      value: mergeField(a.value, b.value, [...path, 'value']),
    }
  }
  const wider = isPrimitive(a) && isPrimitive(b) && widerPrimitive(a, b)
  if (!wider) throw new Conflict(path, a, b)
  return { ...wider, ...base }
}

/** Throws a Conflict. A field that one side lacks becomes nullable; new ones go last. */
function mergeFields(earlier: Field[], later: Field[], path: string[] = []): Field[] {
  const others = new Map(later.map(field => [field.name, field]))
  if (others.size < later.length)
    throw new ParquetError(
      'AMBIGUOUS_COLUMN',
      'Two columns have one name, so they cannot be matched with those of other files.',
    )
  const merged = earlier.map(field => {
    const other = others.get(field.name)
    others.delete(field.name)
    return other ? mergeField(field, other, [...path, field.name]) : { ...field, nullable: true }
  })
  return [...merged, ...Array.from(others.values(), field => ({ ...field, nullable: true }))]
}

export interface FileFields {
  name: string | undefined
  fields: Field[]
}

export function mergeSchemas(schemas: FileFields[]): Field[] {
  const conflictOf = (earlier: Field[], later: Field[]): Field[] | Conflict => {
    try {
      return mergeFields(earlier, later)
    } catch (error) {
      if (error instanceof Conflict) return error
      throw error
    }
  }
  return schemas.reduce((merged, later, index) => {
    const result = conflictOf(merged, later.fields)
    if (!(result instanceof Conflict)) return result
    for (const earlier of schemas.slice(0, index)) {
      const pair = conflictOf(earlier.fields, later.fields)
      if (pair instanceof Conflict) throw pair.between(earlier.name, later.name)
    }
    throw result.between(`the files up to ${schemas[index - 1].name}`, later.name)
  }, schemas[0].fields)
}
