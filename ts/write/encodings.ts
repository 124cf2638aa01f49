// Which encodings a column may use.
import { Encoding } from '../format/enums.js'
import type { PrimitiveField } from '../format/fields.js'
import type { EncodingCandidates, EncodingName } from './options.js'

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

/** Others are misread or refused by programs in wide use, such as fastparquet and Spark 3. */
export const DEFAULT_ENCODINGS: readonly EncodingName[] = ['plain', 'dictionary']
/** ALP is left out while the specification calls it a preview. */
const COMPACT_ENCODINGS: readonly EncodingName[] = ['plain', 'dictionary', 'delta', 'byte-stream-split']

/** Those of the candidates that are defined for the field's type. */
export function encodingsNamed(candidates: EncodingCandidates | EncodingName, field: PrimitiveField): number[] {
  const names = candidates === 'compact' ? COMPACT_ENCODINGS : [candidates].flat()
  return [...new Set(names)].flatMap(name => ENCODINGS[name][field.physicalType] ?? [])
}
