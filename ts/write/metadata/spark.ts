// What Spark keeps in a footer: its own schema, which it trusts over Parquet's, and the calendar of old dates.
import type { Footer } from '../../format/footer.js'
import { fromJson, type Metadata, type NewColumns } from './keys.js'

export const SPARK_SCHEMA_KEY = 'org.apache.spark.sql.parquet.row.metadata'
export const SPARK_VERSION_KEY = 'org.apache.spark.version'
const CALENDAR_KEYS = ['legacyDateTime', 'legacyINT96', 'timeZone'].map(name => `org.apache.spark.${name}`)
/** Spark takes the files of this version and later to be in today's calendar, unless they say otherwise. */
const GREGORIAN_VERSION = '3.1.0'

export const isBySpark = (footer: Footer): boolean =>
  !!(footer.storedValue(SPARK_SCHEMA_KEY) ?? footer.storedValue(SPARK_VERSION_KEY))

/** Undefined unless every new column is in it as it was. */
export const sparkSchemaFor = (stored: Metadata[string], columns: NewColumns): string | undefined =>
  fromJson(stored, (schema: { fields: { name: string }[] }) => {
    if (columns.areAllUnchanged) return stored as string
    const byName = new Map(schema.fields.map(field => [field.name, field]))
    const fields = columns.fields.map(({ name }) => columns.isUnchanged(name) && byName.get(name))
    return fields.every(Boolean) ? JSON.stringify({ ...schema, fields }) : undefined
  })

/** We write only today's calendar, so keys that were copied from a file in the old one would move its dates. */
export function inTodaysCalendar(metadata: Metadata): Metadata {
  const kept = Object.fromEntries(Object.entries(metadata).filter(([key]) => !CALENDAR_KEYS.includes(key)))
  if (!(SPARK_SCHEMA_KEY in kept || SPARK_VERSION_KEY in kept)) return kept
  // Spark compares versions as text.
  const isRecent = String(kept[SPARK_VERSION_KEY] ?? '') >= GREGORIAN_VERSION
  return isRecent ? kept : { ...kept, [SPARK_VERSION_KEY]: GREGORIAN_VERSION }
}
