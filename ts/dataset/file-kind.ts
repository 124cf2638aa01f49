// Which files can be merged without a loss of types. A merged file has one stored schema, which must be true of all.
import { tableFromIPC } from '@uwdata/flechette'
import { geoOfAnyRows } from '../format/geoparquet.js'
import type { OpenFile } from '../read/context.js'
import { metadataOf, SCHEMA_KEYS } from './carry-over.js'

/** They say by which calendar Spark wrote old dates. */
const CALENDAR_KEYS = ['legacyDateTime', 'legacyINT96', 'timeZone'].map(name => `org.apache.spark.${name}`)
/** What pandas says of the rows and the writer, and not of types. */
const PANDAS_DETAILS = ['start', 'stop', 'num_categories', 'creator', 'pandas_version']

function typesIn(key: string, text: string): unknown {
  try {
    if (key === 'pandas') return JSON.parse(text, (name, value) => (PANDAS_DETAILS.includes(name) ? undefined : value))
    if (key !== 'ARROW:schema') return text
    // Beside its fields, an Arrow schema repeats what pandas says.
    return tableFromIPC(Uint8Array.from(atob(text), character => character.charCodeAt(0))).schema.fields
  } catch {
    // What cannot be made out must be the same to the letter.
    return text
  }
}

export function kindOf(file: OpenFile): string {
  const { keyValue, schema } = metadataOf(file)
  const stored = [...SCHEMA_KEYS, ...CALENDAR_KEYS].flatMap(key =>
    key in keyValue ? [[key, typesIn(key, String(keyValue[key]))]] : [],
  )
  return JSON.stringify([stored, stored.length > 0 && schema, geoOfAnyRows(keyValue.geo)], (_, value) =>
    value instanceof Map ? [...value] : typeof value === 'bigint' ? String(value) : value,
  )
}
