// hyparquet-writer's calls, which return when the file is complete and so run on the caller's thread.
import { writeFileNow } from '#platform'
import { Codec, Encoding } from '../../format/enums.js'
import { type Field, primitivesOf } from '../../format/fields.js'
import { SYNC_CODECS } from '../../platform/sync-encoder.js'
import { joinBytes } from '../../support/bytes.js'
import { invalidArgument, messageOf, ParquetError, quote } from '../../support/errors.js'
import { positiveNumber } from '../../support/validate.js'
import type { ColumnChunk } from '../../table/chunk.js'
import { inRow } from '../../table/misfit.js'
import { type SyncEngine, writeChunkSync } from '../../write/encode/chunk-writer-sync.js'
import { shred } from '../../write/encode/shred.js'
import { FileAssembler } from '../../write/file/assembler.js'
import { layOut } from '../../write/file/layout.js'
import { ChunkBuilder } from '../../write/input/builders.js'
import { matchNames } from '../../write/input/columns.js'
import { inTodaysCalendar } from '../../write/metadata/spark.js'
import { checkWriteOptions, type EncodingName, type WriteOptions } from '../../write/options.js'
import type { ColumnSource, ParquetWriteOptions } from './types.js'
import { converterOf, fieldsOf } from './write-input.js'

const DEFAULT_ROW_GROUP_SIZES = [1000, 100_000]
const DEFAULT_PAGE_BYTES = 2 ** 20

const ENCODINGS: Record<number, EncodingName | undefined> = {
  [Encoding.PLAIN]: 'plain',
  [Encoding.PLAIN_DICTIONARY]: 'dictionary',
  [Encoding.RLE_DICTIONARY]: 'dictionary',
  [Encoding.DELTA_BINARY_PACKED]: 'delta',
  [Encoding.DELTA_LENGTH_BYTE_ARRAY]: 'delta',
  [Encoding.DELTA_BYTE_ARRAY]: 'delta',
  [Encoding.BYTE_STREAM_SPLIT]: 'byte-stream-split',
}

function engineOptions({ columnData, kvMetadata = [] }: ParquetWriteOptions): WriteOptions {
  const encodings = columnData.map(({ name, encoding }) => [
    name,
    ENCODINGS[Encoding[encoding as keyof typeof Encoding]],
  ])
  return checkWriteOptions({
    metadata: Object.fromEntries(kvMetadata.map(({ key, value }) => [key, value ?? null])),
    bloomFilters: columnData.filter(column => column.bloomFilter).map(column => column.name),
    encodings: Object.fromEntries(encodings.filter(([, encoding]) => encoding)),
  })
}

function engineFor(column: ColumnSource, options: ParquetWriteOptions): SyncEngine {
  const name = column.codec ?? options.codec ?? 'SNAPPY'
  const { pageSize = DEFAULT_PAGE_BYTES, compressors } = options
  const [codec, compress] = [Codec[name], compressors?.[name]]
  positiveNumber(pageSize, 'pageSize')
  if (SYNC_CODECS.some(builtIn => builtIn === codec)) return { codec, pageBytes: pageSize }
  if (compress && Object.hasOwn(Codec, name)) return { codec, pageBytes: pageSize, compress }
  throw new ParquetError(
    'UNSUPPORTED',
    `The codec ${quote(name)} needs a function in compressors. writeParquet of 'marquetry' needs none.`,
    { column: column.name },
  )
}

function buildChunk(field: Field, { data }: ColumnSource, start: number, end: number): ColumnChunk {
  const builder = new ChunkBuilder(field, [field.name], { bytes: 0 })
  const convert = converterOf(field)
  try {
    for (let row = start; row < end; row++) builder.add(convert(data[row]))
  } catch (error) {
    throw inRow(error, start + builder.length)
  }
  return builder.finish()
}

/** One for each field, and all of one length. */
function columnsOf(fields: Field[], columnData: ColumnSource[]): ColumnSource[] {
  return matchNames(
    columnData.map(column => column.name),
    fields,
    0,
  ).map((position, index) => {
    const column = position === undefined ? undefined : columnData[position]
    if (column && column.data.length === columnData[0].data.length) return column
    throw new ParquetError('INVALID_ARGUMENT', 'Every column of the schema needs data of the same length.', {
      column: fields[index].name,
    })
  })
}

function encode(options: ParquetWriteOptions): Uint8Array {
  const { columnData, rowGroupSize = DEFAULT_ROW_GROUP_SIZES } = options
  if (!Array.isArray(columnData) || !columnData.every(column => typeof column?.data?.length === 'number')) {
    throw invalidArgument('columnData', 'an array of { name, data }', columnData)
  }
  const sizes = [rowGroupSize].flat()
  for (const size of sizes.length > 0 ? sizes : [0])
    if (size !== Number.POSITIVE_INFINITY) positiveNumber(size, 'rowGroupSize')
  const writeOptions = engineOptions(options)
  const layout = layOut(fieldsOf(options), writeOptions)
  const { fields } = layout.schema
  const columns = columnsOf(fields, columnData)
  const engines = columns.map(column => engineFor(column, options))
  const file = new FileAssembler(layout)
  const rowCount = columns[0].data.length
  for (let start = 0, end = 0, group = 0; start < rowCount; start = end, group++) {
    end = Math.min(start + sizes[Math.min(group, sizes.length - 1)], rowCount)
    const chunks = fields.flatMap((field, index) => {
      const plans = primitivesOf(field).map(leaf => layout.columns[layout.leafOf.get(leaf)?.index as number])
      return shred(field, buildChunk(field, columns[index], start, end)).map((piece, leaf) =>
        writeChunkSync(engines[index], plans[leaf], [piece]),
      )
    })
    file.addRowGroup(chunks, end - start)
  }
  file.addFooter(inTodaysCalendar(writeOptions.metadata ?? {}))
  return joinBytes(file.takeParts())
}

export function parquetWriteBuffer(options: ParquetWriteOptions): ArrayBuffer {
  const bytes = encode(options)
  return (bytes.length === bytes.buffer.byteLength ? bytes : bytes.slice()).buffer as ArrayBuffer
}

/** The file is not touched unless all the data can be encoded. */
export function parquetWriteFile(options: ParquetWriteOptions & { filename: string }): void {
  if (!writeFileNow) throw new ParquetError('UNSUPPORTED', 'There is no file system here. Use parquetWriteBuffer.')
  const bytes = encode(options)
  try {
    writeFileNow(options.filename, bytes)
  } catch (cause) {
    throw new ParquetError('IO', `The file could not be written: ${messageOf(cause)}`, {
      source: options.filename,
      cause,
    })
  }
}
