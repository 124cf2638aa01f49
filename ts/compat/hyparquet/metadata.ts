import { byteWidthOf, type PrimitiveField } from '../../format/fields.js'
import { int32At } from '../../format/numbers.js'
import { asBytes } from '../../io/memory.js'
import { ParquetError } from '../../support/errors.js'
import { checkLimit, DEFAULT_LIMITS } from '../../support/limits.js'
import { primitiveChunk } from '../../table/chunk.js'
import type { ColumnIndex, FileMetaData, OffsetIndex, SchemaElement } from './metadata-types.js'
import { markGeoColumns, parseElements } from './schema.js'
import { COLUMN_INDEX, FILE_METADATA, OFFSET_INDEX, readStruct } from './structs.js'
import type { AsyncBuffer, DataReader, MetadataOptions, ParquetParsers } from './types.js'
import { primitiveReader } from './values.js'

export { parquetSchema } from './schema.js'

/** The footer's length, then the magic. */
export const TRAILER_BYTES = 8
const INITIAL_FETCH_BYTES = 2 ** 19

/** The bytes that metadata was parsed from, so that a read which is given it fetches no footer. */
const footerBytesOf = new WeakMap<FileMetaData, Uint8Array>()

/** The footer that was last fetched for a copy of metadata, and that copy as text. */
const copiedFooterOf = new WeakMap<AsyncBuffer, { text: string; bytes: Promise<Uint8Array> }>()

function footerLength(tail: Uint8Array, byteLength: number): number {
  const magic = tail.length < TRAILER_BYTES ? '' : String.fromCharCode(...tail.subarray(-4))
  if (magic === 'PARE') throw new ParquetError('ENCRYPTED', 'The footer is encrypted, and cannot be read.')
  if (magic !== 'PAR1')
    throw new ParquetError('NOT_PARQUET', 'This is not a whole Parquet file: it does not end in "PAR1".')
  const length = int32At(tail, tail.length - TRAILER_BYTES) >>> 0
  if (length > byteLength - TRAILER_BYTES) {
    throw new ParquetError('CORRUPT_METADATA', `The footer claims ${length} bytes, and there are only ${byteLength}.`)
  }
  checkLimit(DEFAULT_LIMITS, 'footerBytes', length, 'The footer has')
  return length
}

function checkFile(file: AsyncBuffer): void {
  if (typeof file?.slice !== 'function' || !Number.isSafeInteger(file.byteLength)) {
    throw new ParquetError('INVALID_ARGUMENT', 'Expected an ArrayBuffer or { byteLength, slice } for file.')
  }
}

async function fetchFooter(file: AsyncBuffer, initialFetchSize = INITIAL_FETCH_BYTES): Promise<Uint8Array> {
  checkFile(file)
  const tailStart = Math.max(file.byteLength - Math.max(initialFetchSize, TRAILER_BYTES), 0)
  const tail = asBytes(await file.slice(tailStart, file.byteLength))
  const footer = new Uint8Array(footerLength(tail, file.byteLength))
  const missing = Math.max(footer.length + TRAILER_BYTES - tail.length, 0)
  footer.set(tail.subarray(-(footer.length + TRAILER_BYTES - missing), -TRAILER_BYTES), missing)
  if (missing > 0) footer.set(asBytes(await file.slice(tailStart - missing, tailStart)))
  return footer
}

/**
 * A copy of metadata lacks parts of the footer, such as sort orders and checksums, so that is fetched: once for a
 * file, however many equal copies come with it, as they do in messages to a worker.
 */
export async function footerFor(file: AsyncBuffer, metadata: FileMetaData | undefined): Promise<Uint8Array> {
  if (!metadata) return fetchFooter(file)
  const known = footerBytesOf.get(metadata)
  if (known) return known
  checkFile(file)
  const text = JSON.stringify(metadata, (_, value) => (typeof value === 'bigint' ? String(value) : value))
  let fetched = copiedFooterOf.get(file)
  if (fetched?.text !== text) {
    const length = metadata.metadata_length
    fetched = { text, bytes: fetchFooter(file, Number.isSafeInteger(length) ? length + TRAILER_BYTES : undefined) }
    copiedFooterOf.set(file, fetched)
    fetched.bytes.catch(() => copiedFooterOf.delete(file))
  }
  const bytes = await fetched.bytes
  footerBytesOf.set(metadata, bytes)
  return bytes
}

/** Bounds of text-like types are text, as they may be cut short. Bytes of the wrong length stay bytes. */
function boundReader(
  field: PrimitiveField,
  parsers: Partial<ParquetParsers> | undefined,
): (bytes: Uint8Array) => never {
  const isVariable = field.physicalType === 'BYTE_ARRAY'
  const read = primitiveReader(isVariable && field.type !== 'decimal' ? { ...field, type: 'string' } : field, {
    parsers,
  })
  return bytes => {
    // A page of nulls has empty bounds.
    if (field.physicalType === 'BOOLEAN') return (bytes[0] === 1) as never
    if (!isVariable && bytes.length !== (byteWidthOf(field) ?? 1)) return bytes as never
    const offsets = isVariable ? Int32Array.of(0, bytes.length) : null
    return read(primitiveChunk(field, { count: 1, bytes, offsets }), 0, 1)[0] as never
  }
}

function parseFooter(bytes: Uint8Array, { parsers, geoparquet = true }: MetadataOptions): FileMetaData {
  const metadata = { ...readStruct<FileMetaData>(FILE_METADATA, bytes), metadata_length: bytes.length }
  for (const { field, index } of parseElements(metadata.schema).leaves) {
    const readBound = boundReader(field, parsers)
    for (const { columns } of metadata.row_groups) {
      const statistics = columns[index]?.meta_data?.statistics ?? {}
      for (const key of ['min', 'max', 'min_value', 'max_value'] as const) {
        if (statistics[key]) statistics[key] = readBound(statistics[key] as Uint8Array)
      }
    }
  }
  if (geoparquet) markGeoColumns(metadata)
  footerBytesOf.set(metadata, bytes)
  return metadata
}

/** From a whole file, or from an end of it that holds the footer. */
export function parquetMetadata(buffer: ArrayBuffer | Uint8Array, options: MetadataOptions = {}): FileMetaData {
  const bytes = asBytes(buffer ?? new Uint8Array(0))
  return parseFooter(bytes.slice(-TRAILER_BYTES - footerLength(bytes, bytes.length), -TRAILER_BYTES), options)
}

export async function parquetMetadataAsync(
  file: AsyncBuffer,
  options: MetadataOptions & { initialFetchSize?: number } = {},
): Promise<FileMetaData> {
  return parseFooter(await fetchFooter(file, options.initialFetchSize), options)
}

export function readColumnIndex(
  reader: DataReader,
  element: SchemaElement,
  parsers?: Partial<ParquetParsers>,
): ColumnIndex {
  const index = readStruct<ColumnIndex>(COLUMN_INDEX, asBytes(reader.view), reader)
  const [{ field }] = parseElements([{ name: 'root', num_children: 1 }, element]).leaves
  const readBound = boundReader(field, parsers)
  return { ...index, min_values: index.min_values.map(readBound), max_values: index.max_values.map(readBound) }
}

export function readOffsetIndex(reader: DataReader): OffsetIndex {
  return readStruct(OFFSET_INDEX, asBytes(reader.view), reader)
}
