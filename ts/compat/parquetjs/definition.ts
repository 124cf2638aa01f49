// A schema as a parquetjs program writes it down.
import type { PhysicalType } from '../../format/enums.js'

export type PrimitiveType = keyof typeof PhysicalType

/** Each annotation's number in the footer, and the type that stores it. */
export const ORIGINAL_TYPES = {
  UTF8: [0, 'BYTE_ARRAY'],
  MAP: [1, undefined],
  LIST: [3, undefined],
  ENUM: [4, 'BYTE_ARRAY'],
  DECIMAL: [5, 'INT64'],
  DATE: [6, 'INT32'],
  TIME_MILLIS: [7, 'INT32'],
  TIME_MICROS: [8, 'INT64'],
  TIMESTAMP_MILLIS: [9, 'INT64'],
  TIMESTAMP_MICROS: [10, 'INT64'],
  UINT_8: [11, 'INT32'],
  UINT_16: [12, 'INT32'],
  UINT_32: [13, 'INT32'],
  UINT_64: [14, 'INT64'],
  INT_8: [15, 'INT32'],
  INT_16: [16, 'INT32'],
  INT_32: [17, 'INT32'],
  INT_64: [18, 'INT64'],
  JSON: [19, 'BYTE_ARRAY'],
  BSON: [20, 'BYTE_ARRAY'],
  INTERVAL: [21, 'FIXED_LEN_BYTE_ARRAY'],
} as const

export type OriginalType = keyof typeof ORIGINAL_TYPES
export type ParquetType = PrimitiveType | OriginalType
export type SchemaDefinition = Record<string, FieldDefinition>

export interface FieldDefinition {
  type?: ParquetType
  typeLength?: number
  logicalType?: unknown
  encoding?: string
  compression?: string
  optional?: boolean
  repeated?: boolean
  fields?: SchemaDefinition
  statistics?: unknown
  precision?: number
  scale?: number
}
