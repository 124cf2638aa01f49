// From the rows of parquetjs to checked copies for the main writer, which would give the file up at a bad one.

import type { PrimitiveField } from '../../format/fields.js'
import { signedBigEndian, toLittleEndian } from '../../format/numbers.js'
import type { FieldDescription } from '../../index.js'
import { ParquetError } from '../../support/errors.js'
import { isBytes } from '../../support/validate.js'
import { Decimal } from '../../table/decimal.js'
import { Misfit, refuse } from '../../table/misfit.js'
import type { Row } from '../../table/row.js'
import { MILLISECONDS_PER_DAY } from '../../table/timestamp.js'
import { bytesStorer, numberStorer } from '../../write/input/stored-values.js'
import { resolveFields } from '../../write/schema/fields.js'
import { childrenOf, type ParquetField } from './schema.js'

type Prepare = (value: unknown) => unknown
type Carrier = Omit<FieldDescription, 'name'>

/** The type in which the main writer stores a field, and the way to its values. The footer names the true type. */
interface Plan {
  carrier: Carrier
  prepare: Prepare
}

const INT96_BYTES = 12

const resolve = (carrier: Carrier, name: string = carrier.type) =>
  resolveFields([{ ...carrier, name }])[0] as PrimitiveField

function toInteger(value: unknown): unknown {
  if (typeof value === 'string' && /^[-+]?\d+$/.test(value)) return BigInt(value)
  return typeof value === 'number' ? Math.trunc(value) : value
}

const toFloat: Prepare = value =>
  typeof value === 'string' && !Number.isNaN(Number.parseFloat(value)) ? Number.parseFloat(value) : value

const toTicks =
  (fromMilliseconds: (milliseconds: number) => unknown): Prepare =>
  value => {
    if (!(value instanceof Date)) return toInteger(value)
    return Number.isNaN(value.getTime()) ? refuse('a valid Date', value) : fromMilliseconds(value.getTime())
  }

function toText(value: unknown): string {
  if (typeof value !== 'string' && !isBytes(value)) refuse('a string', value)
  // The trip through UTF-8 replaces lone surrogates.
  return typeof value === 'string' && !/\p{Cs}/u.test(value) ? value : Buffer.from(value as string).toString()
}

function toJson(value: unknown): string {
  try {
    return toText(JSON.stringify(value))
  } catch {
    return refuse('a value that JSON can hold', value)
  }
}

function numeric(type: Carrier['type'], coerce: Prepare = toInteger): Plan {
  const store = numberStorer(resolve({ type }))
  return { carrier: { type }, prepare: value => store(coerce(value)) }
}

function binary(typeLength?: number): Plan {
  const carrier: Carrier = { type: 'binary', typeLength }
  const store = bytesStorer(resolve(carrier))
  return {
    carrier,
    prepare: value => store(typeof value === 'string' || isBytes(value) ? Buffer.from(value as string) : value),
  }
}

function decimal({ name, precision, scale = 0, primitiveType: physicalType, typeLength }: ParquetField): Plan {
  const carrier: Carrier = { type: 'decimal', precision, scale, physicalType, typeLength }
  const field = resolve(carrier, name)
  if (typeLength && field.typeLength !== typeLength) {
    throw new ParquetError('INVALID_ARGUMENT', `${typeLength} bytes cannot hold ${precision} digits.`, { column: name })
  }
  const store = physicalType === 'INT64' ? numberStorer(field) : bytesStorer(field)
  const prepare: Prepare = value => {
    const exact = isBytes(value) ? new Decimal(signedBigEndian(value, 0, value.length), scale) : value
    const digits = typeof exact === 'number' ? roundedDigits(exact, scale) : String(exact)
    store(digits)
    return digits
  }
  return { carrier, prepare }
}

/** The digits that a number prints as, rounded only if there are too many. */
function roundedDigits(value: number, scale: number): string {
  const rounded = value.toFixed(Math.min(scale, 100))
  return Number(rounded) === value ? String(value) : rounded
}

function scalarPlan(field: ParquetField): Plan {
  const type = field.originalType ?? (field.primitiveType as string)
  switch (type) {
    case 'BOOLEAN':
      return { carrier: { type: 'boolean' }, prepare: Boolean }
    case 'FLOAT':
    case 'DOUBLE':
      return numeric(type === 'FLOAT' ? 'float' : 'double', toFloat)
    case 'UTF8':
    case 'ENUM':
    case 'JSON':
      return { carrier: { type: 'string' }, prepare: type === 'JSON' ? toJson : toText }
    case 'BYTE_ARRAY':
    case 'BSON':
      return binary()
    case 'FIXED_LEN_BYTE_ARRAY':
      return binary(field.typeLength)
    case 'DECIMAL':
      return decimal(field)
    case 'DATE':
      return numeric(
        'int32',
        toTicks(milliseconds => Math.floor(milliseconds / MILLISECONDS_PER_DAY)),
      )
    case 'TIME_MILLIS':
      return numeric('int32')
    case 'TIME_MICROS':
      return numeric('int64')
    case 'TIMESTAMP_MILLIS':
      return numeric('int64', toTicks(BigInt))
    case 'TIMESTAMP_MICROS':
      return numeric(
        'int64',
        toTicks(milliseconds => BigInt(milliseconds) * 1000n),
      )
    case 'INT96': {
      const { prepare } = numeric('int64')
      return { ...binary(INT96_BYTES), prepare: value => toLittleEndian(prepare(value) as bigint, INT96_BYTES) }
    }
    case 'INTERVAL': {
      const store = bytesStorer(resolve({ type: 'interval' }))
      return { carrier: { type: 'interval' }, prepare: value => store(value) && { ...(value as object) } }
    }
    default:
      return numeric(type.replace('_', '').toLowerCase() as Carrier['type'])
  }
}

function fieldPlan(field: ParquetField): Plan {
  const { carrier, prepare } = field.isNested ? groupPlan(field) : scalarPlan(field)
  const isOptional = field.repetitionType === 'OPTIONAL'
  const one: Prepare = value => {
    try {
      if (value !== null && value !== undefined) return prepare(value)
      if (isOptional) return null
      throw new Misfit(`missing required field: ${field.name}`)
    } catch (error) {
      if (error instanceof Misfit) error.path ??= field.path
      throw error
    }
  }
  if (field.repetitionType !== 'REPEATED') return { carrier: { ...carrier, nullable: isOptional }, prepare: one }
  return {
    carrier: { type: 'list', element: carrier },
    prepare: value =>
      Array.isArray(value) ? Array.from(value, one) : value === null || value === undefined ? [] : [one(value)],
  }
}

/** Fields are carried under names made from their positions, which no path can mistake. */
const carriedName = (position: number): string => `c${position}`

export function groupPlan(group: Pick<ParquetField, 'fields'>): Plan {
  const members = childrenOf(group).map((field, i) => ({ name: field.name, key: carriedName(i), ...fieldPlan(field) }))
  return {
    carrier: { type: 'struct', fields: members.map(({ key, carrier }) => ({ ...carrier, name: key })) },
    prepare(value) {
      if (typeof value !== 'object' || value === null || Array.isArray(value)) refuse('an object', value)
      const copy: Row = {}
      for (const { name, key, prepare } of members) {
        const isBuiltIn = name in Object.prototype && !Object.hasOwn(value, name)
        copy[key] = prepare(isBuiltIn ? undefined : (value as Row)[name])
      }
      return copy
    },
  }
}

export function carriedPath(root: Pick<ParquetField, 'fields'>, branch: ParquetField[]): string {
  return branch.map((field, depth) => carriedName(childrenOf(branch[depth - 1] ?? root).indexOf(field))).join('.')
}
