// Which encodings a column may use.
import { Encoding } from '../format/enums.js'
import type { PrimitiveField } from '../format/fields.js'
import type { EncodingName } from './options.js'

const { PLAIN, RLE_DICTIONARY, DELTA_BINARY_PACKED, DELTA_LENGTH_BYTE_ARRAY, DELTA_BYTE_ARRAY, BYTE_STREAM_SPLIT } =
  Encoding

type ByType = Partial<Record<PrimitiveField['physicalType'], number[]>>

const FIXED_TYPES = ['INT32', 'INT64', 'FLOAT', 'DOUBLE', 'FIXED_LEN_BYTE_ARRAY']
const forTypes = (types: string[], encoding: number): ByType =>
  Object.fromEntries(types.map(type => [type, [encoding]]))

const ENCODINGS: Record<EncodingName, ByType> = {
  plain: forTypes([...FIXED_TYPES, 'BYTE_ARRAY', 'BOOLEAN'], PLAIN),
  dictionary: forTypes([...FIXED_TYPES, 'BYTE_ARRAY'], RLE_DICTIONARY),
  delta: {
    ...forTypes(['INT32', 'INT64'], DELTA_BINARY_PACKED),
    BYTE_ARRAY: [DELTA_LENGTH_BYTE_ARRAY, DELTA_BYTE_ARRAY],
    FIXED_LEN_BYTE_ARRAY: [DELTA_BYTE_ARRAY],
  },
  'byte-stream-split': forTypes(FIXED_TYPES, BYTE_STREAM_SPLIT),
  alp: forTypes(['FLOAT', 'DOUBLE'], Encoding.ALP),
}

export const encodingsNamed = (names: readonly EncodingName[], field: PrimitiveField): number[] =>
  [...new Set(names)].flatMap(name => ENCODINGS[name][field.physicalType] ?? [])

/**
 * What pyarrow, DuckDB, Polars and Spark all read. Spark has no BYTE_STREAM_SPLIT, and readers have had faults with
 * the delta encodings on bytes that stand for something else.
 */
export function defaultEncodings(field: PrimitiveField): number[] {
  const takesDelta =
    !field.physicalType.endsWith('BYTE_ARRAY') ||
    field.type === 'string' ||
    (field.type === 'binary' && !field.typeLength)
  return encodingsNamed(takesDelta ? ['plain', 'dictionary', 'delta'] : ['plain', 'dictionary'], field)
}
