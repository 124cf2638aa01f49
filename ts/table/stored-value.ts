import { byteWidthOf, type PrimitiveField } from '../format/fields.js'
import { primitiveChunk } from './chunk.js'
import { isReadAsString } from './scalars.js'
import { utf8 } from './strings.js'
import { readValues } from './values.js'

/** Text, or the bytes themselves where they are not UTF-8, as a truncated bound may not be. */
export function textOrBytes(bytes: Uint8Array): string | Uint8Array {
  try {
    return utf8.decode(bytes)
  } catch {
    return bytes.slice()
  }
}

/** The JavaScript value of a bound in statistics or an index. Bytes of the wrong length stay bytes. */
export function storedValue(field: PrimitiveField, bytes: Uint8Array): unknown {
  if (isReadAsString(field, {})) return textOrBytes(bytes)
  const isVariable = field.physicalType === 'BYTE_ARRAY'
  if (!isVariable && bytes.length !== (byteWidthOf(field) ?? 1)) return bytes.slice()
  const values = { count: 1, bytes: bytes.slice(), offsets: isVariable ? Int32Array.of(0, bytes.length) : null }
  return readValues(field, primitiveChunk(field, values), {}, 0, 1)[0]
}
