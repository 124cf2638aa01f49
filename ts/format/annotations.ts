// What a primitive's logical or converted type means.
import { ParquetError } from '../support/errors.js'
import { PhysicalType } from './enums.js'
import type { IntegerType, PrimitiveType, TimeUnit } from './fields.js'
import type { LogicalType, SchemaElement } from './structs.js'

const { INT32, INT64, BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY } = PhysicalType

/** Far past any real decimal, and small enough that a value can always be printed. */
const MAX_SCALE = 10_000

/** A converted type outside the specification, with which early versions of parquet-cpp marked a column of nulls. */
const OLD_ARROW_NULL = 24

export const ConvertedType = { MAP: 1, MAP_KEY_VALUE: 2, LIST: 3, DECIMAL: 5 } as const

/** The other converted types, by their numbers. */
export const CONVERTED_PRIMITIVES: Record<number, PrimitiveType> = {
  0: { type: 'string' },
  4: { type: 'enum' },
  6: { type: 'date' },
  7: { type: 'time', unit: 'ms', utc: true },
  8: { type: 'time', unit: 'us', utc: true },
  9: { type: 'timestamp', unit: 'ms', utc: true },
  10: { type: 'timestamp', unit: 'us', utc: true },
  11: { type: 'uint8' },
  12: { type: 'uint16' },
  13: { type: 'uint32' },
  14: { type: 'uint64' },
  15: { type: 'int8' },
  16: { type: 'int16' },
  17: { type: 'int32' },
  18: { type: 'int64' },
  19: { type: 'json' },
  20: { type: 'bson' },
  21: { type: 'interval' },
}

/** The logical types that have no parameters. */
export const MARKERS = {
  STRING: 'string',
  ENUM: 'enum',
  DATE: 'date',
  UNKNOWN: 'null',
  JSON: 'json',
  BSON: 'bson',
  UUID: 'uuid',
  FLOAT16: 'float16',
} as const

export const EDGE_ALGORITHMS = ['spherical', 'vincenty', 'thomas', 'andoyer', 'karney']

/** By physical type. */
export const UNANNOTATED = ['boolean', 'int32', 'int64', 'int96', 'float', 'double', 'binary', 'binary'] as const

function fromLogicalType(logical: LogicalType): PrimitiveType | undefined {
  const { DECIMAL, INTEGER, TIME, TIMESTAMP, GEOMETRY, GEOGRAPHY } = logical
  if (DECIMAL) return { type: 'decimal', precision: DECIMAL.precision, scale: DECIMAL.scale }
  if (INTEGER && [8, 16, 32, 64].includes(INTEGER.bitWidth)) {
    return { type: `${INTEGER.isSigned ? '' : 'u'}int${INTEGER.bitWidth}` as IntegerType }
  }
  const time = TIME ?? TIMESTAMP
  if (time) {
    const { MILLIS, MICROS, NANOS } = time.unit
    const unit: TimeUnit | undefined = (MILLIS && 'ms') ?? (MICROS && 'us') ?? (NANOS && 'ns')
    return unit && { type: TIME ? 'time' : 'timestamp', unit, utc: time.isAdjustedToUtc }
  }
  if (GEOMETRY) return { type: 'geometry', ...GEOMETRY }
  if (GEOGRAPHY) {
    const { algorithm = 0, ...rest } = GEOGRAPHY
    return { type: 'geography', ...rest, algorithm: EDGE_ALGORITHMS[algorithm] ?? `unknown-${algorithm}` }
  }
  const marker = MARKERS[Object.keys(logical)[0] as keyof typeof MARKERS]
  return marker && { type: marker }
}

function fromConvertedType({ convertedType, precision = 0, scale = 0 }: SchemaElement): PrimitiveType | undefined {
  if (convertedType === ConvertedType.DECIMAL) return { type: 'decimal', precision, scale }
  if (convertedType === OLD_ARROW_NULL) return { type: 'null' }
  return convertedType === undefined ? undefined : CONVERTED_PRIMITIVES[convertedType]
}

function fits(annotation: PrimitiveType, { type, typeLength }: SchemaElement): boolean {
  const isFixed = (width: number): boolean => type === FIXED_LEN_BYTE_ARRAY && typeLength === width
  switch (annotation.type) {
    case 'null':
      return true
    case 'decimal':
      return type === INT32 || type === INT64 || type === BYTE_ARRAY || type === FIXED_LEN_BYTE_ARRAY
    case 'time':
      return type === (annotation.unit === 'ms' ? INT32 : INT64)
    case 'timestamp':
    case 'int64':
    case 'uint64':
      return type === INT64
    case 'uuid':
      return isFixed(16)
    case 'interval':
      return isFixed(12)
    case 'float16':
      return isFixed(2)
    case 'string':
    case 'enum':
    case 'json':
    case 'bson':
    case 'geometry':
    case 'geography':
      return type === BYTE_ARRAY
    default:
      return type === INT32
  }
}

/** Undefined also for an annotation that is unknown, or is not defined for the physical type. */
export function annotationOf(element: SchemaElement): PrimitiveType | undefined {
  const annotation = (element.logicalType && fromLogicalType(element.logicalType)) ?? fromConvertedType(element)
  if (!annotation || !fits(annotation, element)) return undefined
  if (annotation.type === 'decimal' && (annotation.scale < 0 || annotation.scale > MAX_SCALE)) {
    const reason = `The schema is damaged: a decimal has the scale ${annotation.scale}.`
    throw new ParquetError('CORRUPT_METADATA', reason, { column: element.name })
  }
  return annotation
}
