// The schemas that other writers keep in a file's metadata. That of a merged file must be true of all its rows.
import { type DataType, int32, type Schema, Table, Type, tableFromIPC, tableToIPC } from '@uwdata/flechette'
import { geoOfAnyRows } from '../format/geoparquet.js'
import type { OpenFile } from '../read/context.js'
import type { WriteOptions } from '../write/options.js'
import { metadataOf, SCHEMA_KEYS } from './carry-over.js'

/** They say by which calendar Spark wrote old dates. */
const CALENDAR_KEYS = ['legacyDateTime', 'legacyINT96', 'timeZone'].map(name => `org.apache.spark.${name}`)
/** What pandas says of the rows and the writer, and not of types. */
const PANDAS_DETAILS = ['start', 'stop', 'num_categories', 'creator', 'pandas_version']

const ARROW_SCHEMA = 'ARROW:schema'

const readArrowSchema = (text: string): Schema =>
  tableFromIPC(Uint8Array.from(atob(text), character => character.charCodeAt(0))).schema

/** Changes `type`, and returns whether it had to. */
function widenIndices(type: DataType): boolean {
  if ('children' in type) return type.children.filter(child => widenIndices(child.type)).length > 0
  if (type.typeId !== Type.Dictionary || type.indices.bitWidth >= 32) return false
  type.indices = int32()
  return true
}

/** Merged files may have more categories than the indices of one can count, and pyarrow then refuses the file. */
export function withWideIndices(metadata: WriteOptions['metadata']): WriteOptions['metadata'] {
  try {
    const schema = readArrowSchema(String(metadata?.[ARROW_SCHEMA]))
    if (schema.fields.filter(field => widenIndices(field.type)).length === 0) return metadata
    const bytes = tableToIPC(new Table(schema, []), { format: 'stream' }) as Uint8Array
    return { ...metadata, [ARROW_SCHEMA]: btoa(Array.from(bytes, byte => String.fromCharCode(byte)).join('')) }
  } catch {
    // There is none, or it cannot be made out.
    return metadata
  }
}

function typesIn(key: string, text: string): unknown {
  try {
    if (key === 'pandas') return JSON.parse(text, (name, value) => (PANDAS_DETAILS.includes(name) ? undefined : value))
    if (key !== ARROW_SCHEMA) return text
    // Beside its fields, an Arrow schema repeats what pandas says.
    const { fields } = readArrowSchema(text)
    for (const field of fields) widenIndices(field.type)
    return fields
  } catch {
    // What cannot be made out must be the same to the letter.
    return text
  }
}

/** Only files of one kind can be merged without a loss of types. */
export function kindOf(file: OpenFile): string {
  const { keyValue, schema } = metadataOf(file)
  const stored = [...SCHEMA_KEYS, ...CALENDAR_KEYS].flatMap(key =>
    key in keyValue ? [[key, typesIn(key, String(keyValue[key]))]] : [],
  )
  return JSON.stringify([stored, stored.length > 0 && schema, geoOfAnyRows(keyValue.geo)], (_, value) =>
    value instanceof Map ? [...value] : typeof value === 'bigint' ? String(value) : value,
  )
}
