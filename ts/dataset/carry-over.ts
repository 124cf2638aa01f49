// What a merged file takes over from the files that it replaces, besides their rows.
import { type Field, isPrimitive } from '../format/fields.js'
import { geoOfAnyRows } from '../format/geoparquet.js'
import type { OpenFile } from '../read/context.js'
import { describeFile, type FileMetadata } from '../read/metadata.js'
import { resolveFields } from '../write/fields.js'
import type { CodecName, WriteOptions } from '../write/options.js'

const CODECS: Record<string, CodecName> = { ZSTD: 'zstd', GZIP: 'gzip', BROTLI: 'brotli', LZ4_RAW: 'lz4' }
const SPARK_SCHEMA = 'org.apache.spark.sql.parquet.row.metadata'
/** They hold types that Parquet's schema lacks, such as time zones, and are true only of files with that schema. */
export const SCHEMA_KEYS = ['ARROW:schema', 'pandas', 'parquet.avro.schema', SPARK_SCHEMA]

export const metadataOf = ({ footer, source }: OpenFile): FileMetadata => describeFile(footer, source.byteLength)

/** For files of one kind: the codec, Bloom filters and types of the first, and the metadata on which all agree. */
export function inheritedOptions(files: OpenFile[]): WriteOptions {
  const all = files.map(metadataOf)
  const chunks = all.find(({ rowGroups }) => rowGroups.length > 0)?.rowGroups[0].columns ?? []
  const entries = Object.entries(all[0].keyValue).flatMap(([key, value]) => {
    const isShared = all.every(({ keyValue }) => String(keyValue[key]) === String(value))
    if (isShared || SCHEMA_KEYS.includes(key)) return [[key, value]]
    return key === 'geo' ? [[key, geoOfAnyRows(value) ?? value]] : []
  })
  return {
    codec: CODECS[chunks[0]?.codec],
    bloomFilters: chunks.flatMap(chunk => (chunk.hasBloomFilter ? [chunk.path.join('.')] : [])),
    // pyarrow cannot read delta-encoded text into a column that the stored schema calls a dictionary.
    encodings: 'ARROW:schema' in all[0].keyValue ? ['plain', 'dictionary'] : undefined,
    metadata: Object.fromEntries(entries),
  }
}

function withInstants(field: Field): Field {
  if (field.type === 'int96') return resolveFields([{ ...field, type: 'timestamp', unit: 'us', utc: true }])[0]
  if (isPrimitive(field)) return field
  if (field.type === 'struct') return { ...field, fields: field.fields.map(withInstants) }
  if (field.type === 'list') return { ...field, element: withInstants(field.element) }
  return { ...field, key: withInstants(field.key), value: withInstants(field.value) }
}

/** INT96 is never written. Spark's is an instant in microseconds, and Spark reads no nanoseconds. */
export function fieldsToWrite(fields: Field[], first: OpenFile): Field[] {
  return SPARK_SCHEMA in metadataOf(first).keyValue ? fields.map(withInstants) : fields
}
