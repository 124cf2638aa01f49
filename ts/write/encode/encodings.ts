// Which encodings a column may use.
import { Encoding } from '../../format/enums.js'
import { childrenOf, type Field, isPrimitive, type PrimitiveField } from '../../format/fields.js'
import type { EncodingCandidates, EncodingName } from '../options.js'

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
const DEFAULT_ENCODINGS: readonly EncodingName[] = ['plain', 'dictionary']
/** ALP is left out while the specification calls it a preview. */
const COMPACT_ENCODINGS: readonly EncodingName[] = ['plain', 'dictionary', 'delta', 'byte-stream-split']

/** Those of the candidates that are defined for the field's type. */
export function encodingsNamed(candidates: EncodingCandidates | EncodingName, field: PrimitiveField): number[] {
  const names = candidates === 'compact' ? COMPACT_ENCODINGS : [candidates].flat()
  return [...new Set(names)].flatMap(name => ENCODINGS[name][field.physicalType] ?? [])
}

/**
 * The default candidates of each column of a field. fastparquet reads a list or map with PLAIN text directly in it as
 * null, and says nothing, so such text always has a dictionary. It reads no deeper nesting, whatever the encoding.
 */
export function defaultEncodings(field: Field, parent?: Field, isBelowList = false): number[][] {
  const isEntry = parent !== undefined && parent.type !== 'struct'
  if (!isPrimitive(field))
    return childrenOf(field).flatMap(child => defaultEncodings(child, field, isBelowList || isEntry))
  const needsDictionary = field.type === 'string' && isEntry && !isBelowList
  return [encodingsNamed(needsDictionary ? 'dictionary' : DEFAULT_ENCODINGS, field)]
}
