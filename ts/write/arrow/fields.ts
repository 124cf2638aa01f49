// The Parquet field for each Arrow field.

import type {
  ArrowTraits,
  DurationUnit,
  Field,
  FieldBase,
  IntegerType,
  PrimitiveField,
  PrimitiveType,
  TimeUnit,
} from '../../format/fields.js'
import { signedByteLength } from '../../format/numbers.js'
import { ParquetError } from '../../support/errors.js'
import { type ArrowField, type ArrowType, sizeOf, TypeId } from './source.js'

type Leaf = PrimitiveType & ArrowTraits & Pick<PrimitiveField, 'physicalType' | 'typeLength'>

/** By Arrow's number for the unit. Parquet has no seconds. */
const UNITS: TimeUnit[] = ['ms', 'ms', 'us', 'ns']
const DURATION_UNITS: DurationUnit[] = ['s', 'ms', 'us', 'ns']

const fixedBytes = (typeLength: number) => ({ physicalType: 'FIXED_LEN_BYTE_ARRAY', typeLength }) as const

const FLOATS: Leaf[] = [
  { type: 'float16', ...fixedBytes(2) },
  { type: 'float', physicalType: 'FLOAT' },
  { type: 'double', physicalType: 'DOUBLE' },
]

const unsupported = (what: string): ParquetError =>
  new ParquetError('UNSUPPORTED', `Parquet has no form for ${what}. Convert the column or leave it out.`)

function decimalLeaf({ precision, scale }: ArrowType): Leaf {
  if (precision < 1 || scale < 0 || scale > precision) {
    throw unsupported(`a decimal of precision ${precision} and scale ${scale}`)
  }
  const type = { type: 'decimal', precision, scale } as const
  if (precision <= 18) return { ...type, physicalType: precision <= 9 ? 'INT32' : 'INT64' }
  return { ...type, ...fixedBytes(signedByteLength(10n ** BigInt(precision) - 1n)) }
}

function timestampLeaf({ unit, timezone }: ArrowType): Leaf {
  const zone = timezone && timezone !== 'UTC' && { timeZone: timezone }
  return { type: 'timestamp', unit: UNITS[unit], utc: Boolean(timezone), ...zone, physicalType: 'INT64' }
}

function leafOf(type: ArrowType, extension: string | undefined): Leaf {
  switch (type.typeId) {
    case TypeId.Null:
      return { type: 'null', physicalType: 'INT32' }
    case TypeId.Bool:
      return { type: 'boolean', physicalType: 'BOOLEAN' }
    case TypeId.Int: {
      const name = `${(type.isSigned ?? type.signed) ? '' : 'u'}int${type.bitWidth}` as IntegerType
      return { type: name, physicalType: type.bitWidth === 64 ? 'INT64' : 'INT32' }
    }
    case TypeId.Float:
      return FLOATS[type.precision]
    case TypeId.Decimal:
      return decimalLeaf(type)
    case TypeId.Date:
      return { type: 'date', physicalType: 'INT32' }
    case TypeId.Time:
      return {
        type: 'time',
        unit: UNITS[type.unit],
        utc: false,
        physicalType: type.bitWidth === 64 ? 'INT64' : 'INT32',
      }
    case TypeId.Timestamp:
      return timestampLeaf(type)
    case TypeId.Duration:
      return { type: 'int64', duration: DURATION_UNITS[type.unit], physicalType: 'INT64' }
    case TypeId.Interval:
      return { type: 'interval', ...fixedBytes(12) }
    case TypeId.Utf8:
    case TypeId.LargeUtf8:
    case TypeId.Utf8View:
      return { type: extension === 'arrow.json' ? 'json' : 'string', physicalType: 'BYTE_ARRAY' }
    case TypeId.Binary:
    case TypeId.LargeBinary:
    case TypeId.BinaryView:
      return { type: 'binary', physicalType: 'BYTE_ARRAY' }
    case TypeId.FixedSizeBinary:
      if (sizeOf(type) === 0) throw unsupported('fixed-size binary of no bytes')
      return {
        type: extension === 'arrow.uuid' && sizeOf(type) === 16 ? 'uuid' : 'binary',
        ...fixedBytes(sizeOf(type)),
      }
    default:
      throw unsupported(type.typeId === TypeId.Union ? 'an Arrow union' : `Arrow type ${type.typeId}`)
  }
}

function dictionaryField(source: ArrowField): Field {
  const { dictionary, isOrdered, ordered } = source.type
  const field = fieldOf({ ...source, type: dictionary })
  if ((field.type !== 'string' && field.type !== 'binary') || field.typeLength) return field
  return { ...field, categorical: (isOrdered ?? ordered) ? 'ordered' : 'unordered' }
}

export function fieldOf(source: ArrowField): Field {
  const { name, type, metadata } = source
  const base: FieldBase = { name, nullable: source.nullable || type.typeId === TypeId.Null }
  const fieldId = metadata?.get('PARQUET:field_id') ?? ''
  if (/^\d{1,10}$/.test(fieldId) && Number(fieldId) < 2 ** 31) base.fieldId = Number(fieldId)
  switch (type.typeId) {
    case TypeId.Dictionary:
      return dictionaryField(source)
    case TypeId.RunEndEncoded:
      return fieldOf({ ...source, type: type.children[1].type })
    case TypeId.Struct:
      if (type.children.length === 0) throw unsupported('a struct without fields')
      return { ...base, type: 'struct', fields: type.children.map(fieldOf) }
    case TypeId.Map: {
      const [key, value] = type.children[0].type.children.map(fieldOf)
      return { ...base, type: 'map', key: { ...key, name: 'key', nullable: false }, value: { ...value, name: 'value' } }
    }
    case TypeId.List:
    case TypeId.LargeList:
    case TypeId.FixedSizeList:
    case TypeId.ListView:
    case TypeId.LargeListView:
      return { ...base, type: 'list', element: { ...fieldOf(type.children[0]), name: 'element' } }
    default:
      return { ...base, ...leafOf(type, metadata?.get('ARROW:extension:name')) }
  }
}
