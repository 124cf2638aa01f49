// From what users and files say of a field to the field as it will be written.

import { EDGE_ALGORITHMS } from '../../format/annotations.js'
import {
  type ArrowTraits,
  childrenOf,
  type Field,
  groupAnnotationOf,
  isPrimitive,
  memberOf,
  type PrimitiveField,
  type PrimitiveType,
  type StructField,
} from '../../format/fields.js'
import { signedByteLength } from '../../format/numbers.js'
import { describe, ParquetError, quote } from '../../support/errors.js'
import { suggest } from '../../support/suggest.js'
import { isPlainObject, isWellFormed, isWhole } from '../../support/validate.js'
import type { FieldDescription } from './schema-builder.js'

/** Of fields within fields. A list or map is two levels in the file, which readers then take at their defaults. */
export const MAX_DEPTH = 49
const MAX_PRECISION = 1000

type Storage = Pick<PrimitiveField, 'physicalType' | 'typeLength'>
type Description = Omit<FieldDescription, 'name'>

const stored = (physicalType: Storage['physicalType'], ...types: string[]): [string, Storage][] =>
  types.map(type => [type, { physicalType }])
const fixed = (typeLength: number): Storage => ({ physicalType: 'FIXED_LEN_BYTE_ARRAY', typeLength })

const STORAGE = new Map<string, Storage>([
  ...stored('BOOLEAN', 'boolean'),
  ...stored('INT32', 'int8', 'int16', 'int32', 'uint8', 'uint16', 'uint32', 'date', 'null'),
  ...stored('INT64', 'int64', 'uint64'),
  ...stored('FLOAT', 'float'),
  ...stored('DOUBLE', 'double'),
  ...stored('BYTE_ARRAY', 'string', 'enum', 'json', 'bson', 'binary'),
  ['float16', fixed(2)],
  ['interval', fixed(12)],
  ['uuid', fixed(16)],
])
const OTHER_TYPES = ['decimal', 'time', 'timestamp', 'geometry', 'geography', 'list', 'map', 'struct', 'variant']
const UNSHREDDED = ['metadata', 'value'].map(name => ({ name, type: 'binary' }))

const wrong = (reason: string, path: string[]): ParquetError =>
  new ParquetError('INVALID_ARGUMENT', `The schema cannot be written: ${reason}`, {
    column: path.length > 0 ? path.join('.') : undefined,
  })

/** The stated storage if it holds every value, and otherwise the smallest that does. */
function decimalStorage(precision: number, { physicalType, typeLength = 0 }: Description): Storage {
  const byteLength = signedByteLength(10n ** BigInt(precision) - 1n)
  if (physicalType === 'BYTE_ARRAY' || (physicalType === 'INT64' && byteLength <= 8)) return { physicalType }
  if (physicalType === 'FIXED_LEN_BYTE_ARRAY') return fixed(Math.max(typeLength, byteLength))
  return byteLength > 8 ? fixed(byteLength) : { physicalType: byteLength > 4 ? 'INT64' : 'INT32' }
}

function primitiveOf(description: Description, path: string[]): PrimitiveType & Storage {
  const { type, precision, scale = 0, unit = 'us', utc, crs, algorithm, typeLength } = description
  if (type === 'decimal') {
    if (isWhole(precision) && isWhole(scale) && precision > 0 && precision <= MAX_PRECISION && scale <= precision) {
      return { type, precision, scale, ...decimalStorage(precision, description) }
    }
    throw wrong(`a decimal needs a precision from 1 to ${MAX_PRECISION}, and a scale from 0 to that.`, path)
  }
  if (type === 'time' || type === 'timestamp') {
    if (!['ms', 'us', 'ns'].includes(unit))
      throw wrong(`the unit must be 'ms', 'us' or 'ns', not ${describe(unit)}.`, path)
    return {
      type,
      unit,
      utc: utc ?? type === 'timestamp',
      physicalType: type === 'time' && unit === 'ms' ? 'INT32' : 'INT64',
    }
  }
  if (type === 'geometry' || type === 'geography') {
    if (algorithm !== undefined && !EDGE_ALGORITHMS.includes(algorithm))
      throw wrong(`the algorithm is unknown. ${suggest(algorithm, EDGE_ALGORITHMS)}`, path)
    return { type, crs, algorithm, physicalType: 'BYTE_ARRAY' }
  }
  if (type === 'binary' && typeLength !== undefined) {
    if (isWhole(typeLength) && typeLength > 0 && typeLength < 2 ** 31) return { type, ...fixed(typeLength) }
    throw wrong(`${describe(typeLength)} is no length.`, path)
  }
  const storage = STORAGE.get(type)
  if (!storage)
    throw wrong(
      `there is no type ${describe(type)}. ${suggest(String(type), [...STORAGE.keys(), ...OTHER_TYPES])}`,
      path,
    )
  return { type, ...storage } as PrimitiveType & Storage
}

function isTimeZone(name: unknown): boolean {
  // Arrow also takes an offset, which Intl does not on every runtime.
  if (typeof name !== 'string' || /^[+-]\d\d:?\d\d$/.test(name)) return typeof name === 'string'
  try {
    return !!new Intl.DateTimeFormat('en', { timeZone: name })
  } catch {
    return false
  }
}

/** A trait that the type cannot have is dropped, as it is left over when a field is copied with another type. */
function traitsOf(
  { timeZone, duration, categorical, physicalType }: Description,
  leaf: PrimitiveType & Storage,
  path: string[],
): ArrowTraits {
  if (timeZone !== undefined && leaf.type === 'timestamp') {
    if (!leaf.utc) throw wrong('a timestamp with a timeZone is a point in time, so utc cannot be false.', path)
    // A field that was read may name a zone that this runtime does not know yet.
    if (!physicalType && !isTimeZone(timeZone))
      throw wrong(`${describe(timeZone)} is no time zone such as 'Europe/Berlin' or '+05:30'.`, path)
    return timeZone === 'UTC' ? {} : { timeZone }
  }
  if (duration !== undefined && leaf.type === 'int64') {
    if (['s', 'ms', 'us', 'ns'].includes(duration)) return { duration }
    throw wrong(`the unit of a duration must be 's', 'ms', 'us' or 'ns', not ${describe(duration)}.`, path)
  }
  if (categorical === undefined || !(leaf.type === 'string' || (leaf.type === 'binary' && !leaf.typeLength))) return {}
  if (categorical === 'ordered' || categorical === 'unordered') return { categorical }
  throw wrong(`categorical must be 'ordered' or 'unordered', not ${describe(categorical)}.`, path)
}

function annotated(group: StructField, { annotation }: Description, path: string[]): StructField {
  if (annotation === undefined) return group
  if (annotation !== 'variant' && annotation !== 'file')
    throw wrong(`the annotation must be 'variant' or 'file', not ${describe(annotation)}.`, path)
  if (annotation === 'variant' && memberOf(group, 'metadata')?.type !== 'binary')
    throw wrong('a variant needs a binary field "metadata".', path)
  return { ...group, annotation }
}

function resolveField(given: unknown, name: string, path: string[], depth: number): Field {
  if (!isPlainObject(given)) throw wrong(`expected a type such as t.string(), but received ${describe(given)}.`, path)
  if (depth >= MAX_DEPTH) throw wrong(`it nests deeper than ${MAX_DEPTH} levels.`, path)
  const description = given as unknown as Description
  const { type, fieldId } = description
  if (Number.isInteger(fieldId) && fieldId !== Number(fieldId) >> 0)
    throw wrong(`the fieldId ${fieldId} does not fit 32 bits.`, path)
  const base = {
    name,
    nullable: type === 'null' || !!description.nullable,
    ...(Number.isInteger(fieldId) && { fieldId }),
  }
  const child = (inner: unknown, step: string): Field =>
    resolveField(inner, step, step === 'element' ? path : [...path, step], depth + 1)
  if (type === 'variant')
    return { ...base, type: 'struct', fields: resolveFields(UNSHREDDED, path, depth + 1), annotation: type }
  if (type === 'struct')
    return annotated({ ...base, type, fields: resolveFields(description.fields, path, depth + 1) }, description, path)
  if (type === 'list') return { ...base, type, element: child(description.element, 'element') }
  if (type === 'map') {
    const key = { ...child(description.key, 'key'), nullable: false }
    return { ...base, type, key, value: child(description.value, 'value') }
  }
  const leaf = primitiveOf(type === 'int96' ? { type: 'timestamp', unit: 'ns', utc: false } : description, path)
  return { ...base, ...leaf, ...(type !== 'int96' && traitsOf(description, leaf, path)) }
}

/** INT96 is never written. Where no rewrite has chosen a type for it by its values, it gets nanoseconds, which lose no digit. */
export function resolveFields(descriptions: unknown, path: string[] = [], depth = 0): Field[] {
  if (!Array.isArray(descriptions) || descriptions.length === 0)
    throw wrong('Parquet has no way to store a group without fields.', path)
  const names = new Set<string>()
  return descriptions.map(description => {
    const name = description?.name
    if (typeof name !== 'string' || !isWellFormed(name)) throw wrong(`${describe(name)} is no name for a field.`, path)
    if (names.has(name)) throw wrong(`two fields are named ${quote(name)}.`, path)
    names.add(name)
    return resolveField(description, name, [...path, name], depth)
  })
}

const TYPE_KEYS = ['type', 'physicalType', 'typeLength', 'precision', 'scale', 'unit', 'utc'] as const

/** Whether chunks of `source` can be written as `target` just as they are. */
export function fitsAsItIs(source: Field, target: Field): boolean {
  if (source.nullable && !target.nullable) return false
  if (isPrimitive(source)) {
    const [from, to]: FieldDescription[] = [source, target]
    const isOtherUnit = from.duration && to.duration && from.duration !== to.duration
    return !isOtherUnit && TYPE_KEYS.every(key => from[key] === to[key])
  }
  if (groupAnnotationOf(source) !== groupAnnotationOf(target)) return false
  const [from, to] = [childrenOf(source), childrenOf(target)]
  const fits = (child: Field, index: number): boolean =>
    (source.type !== 'struct' || child.name === to[index].name) && fitsAsItIs(child, to[index])
  return source.type === target.type && from.length === to.length && from.every(fits)
}
