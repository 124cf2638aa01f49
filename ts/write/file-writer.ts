// The layout of a file: row groups, each followed by its Bloom filters; then the page indexes; then the footer.
import { ParquetError } from '../errors.js'
import { primitivesOf } from '../format/fields.js'
import { OffsetIndex } from '../format/page-index.js'
import { writeThrift } from '../format/thrift-writer.js'
import { ColumnChunk, FileMetaData, RowGroup } from '../format/written-structs.js'
import { joinBytes, type Sink } from '../io/sink.js'
import { ignore, limitConcurrency, settleAll } from '../promises.js'
import { inTurn } from '../turns.js'
import { VERSION } from '../version.js'
import { type Batch, type BatchConsumer, Batcher } from './batch.js'
import { type Engine, type WrittenChunk, writeChunk } from './chunk-writer.js'
import type { Layout } from './layout.js'
import type { WriteOptions, WriteSummary } from './options.js'
import { shred } from './shred.js'

const MAGIC = new TextEncoder().encode('PAR1')
const DEFAULT_ROW_GROUP = { rows: 2 ** 18, bytes: 2 ** 26 }
/** Ends a row group even where `rowGroupRows` asks for more, well before a chunk's 32-bit sizes run out. */
const MAX_ROW_GROUP_BYTES = 2 ** 30
/** Small parts are joined up to this before the sink gets them. */
const WRITE_BYTES = 2 ** 20

interface PlacedChunk {
  meta: NonNullable<ColumnChunk['meta']>
  columnIndex: Uint8Array | undefined
  offsetIndex: Uint8Array
}

interface PlacedRowGroup {
  rowCount: number
  byteOffset: number
  chunks: PlacedChunk[]
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0)

export class FileWriter implements BatchConsumer {
  readonly #sink: Sink
  readonly #engine: Engine
  readonly #layout: Layout
  readonly #options: WriteOptions
  readonly #batcher: Batcher
  readonly #rowGroups: PlacedRowGroup[] = []
  /** Bounds the copies of columns that wait for a thread. */
  readonly #inSlot: ReturnType<typeof limitConcurrency>
  readonly #unwritten: Uint8Array[] = []
  #byteLength = 0
  #rowCount = 0
  /** Settles when the last row group that was begun is in the sink. */
  #written = Promise.resolve()

  constructor(sink: Sink, engine: Engine, layout: Layout, options: WriteOptions) {
    this.#sink = sink
    this.#engine = engine
    this.#layout = layout
    this.#options = options
    this.#inSlot = limitConcurrency(2 * engine.backend.threads + 1)
    const { rowGroupRows } = options
    const maxBytes = rowGroupRows ? MAX_ROW_GROUP_BYTES : DEFAULT_ROW_GROUP.bytes
    this.#batcher = new Batcher(rowGroupRows ?? DEFAULT_ROW_GROUP.rows, maxBytes, batches =>
      this.#beginRowGroup(batches),
    )
    this.#append(MAGIC)
  }

  add(batch: Batch): Promise<void> {
    return this.#batcher.add(batch)
  }

  /** Writes the footer, and leaves the sink open. */
  async finish(): Promise<WriteSummary> {
    const rest = this.#batcher.takeRest()
    if (rest.length > 0) await this.#beginRowGroup(rest)
    await this.#written
    const footer = this.#footer()
    if (footer.length >= 2 ** 31)
      throw new ParquetError('LIMIT_EXCEEDED', 'The footer passes 2 GiB. Raise rowGroupRows.')
    for (const part of [footer, new Uint8Array(Uint32Array.of(footer.length).buffer), MAGIC]) this.#append(part)
    await this.#flush()
    return { rows: this.#rowCount, bytes: this.#byteLength, rowGroups: this.#rowGroups.length }
  }

  /** Resolves once the row group before this one is written, so that one is encoded while the next fills. */
  #beginRowGroup(batches: Batch[]): Promise<void> {
    const previous = this.#written
    const encoding = this.#encode(batches)
    const rowCount = sum(batches.map(batch => batch.rowCount))
    this.#written = settleAll<unknown>([previous, encoding]).then(async () => this.#write(await encoding, rowCount))
    // Its failure comes out at the next row group, or at the end.
    this.#written.catch(ignore)
    return previous
  }

  async #encode(batches: Batch[]): Promise<WrittenChunk[]> {
    const { schema, columns } = this.#layout
    const chunks: Promise<WrittenChunk>[] = []
    for (const [index, field] of schema.fields.entries()) {
      let shredding: Promise<ReturnType<typeof shred>[]> | undefined
      const leafCount = primitivesOf(field).length
      for (let leaf = 0; leaf < leafCount; leaf++) {
        const plan = columns[chunks.length]
        const write = async (): Promise<WrittenChunk> => {
          shredding ??= settleAll(batches.map(batch => inTurn(() => shred(field, batch.columns[index]))))
          return writeChunk(
            this.#engine,
            plan,
            (await shredding).map(leaves => leaves[leaf]),
          )
        }
        chunks.push(this.#inSlot(write))
      }
    }
    return settleAll(chunks)
  }

  async #write(written: WrittenChunk[], rowCount: number): Promise<void> {
    const byteOffset = this.#byteLength
    const chunks = written.map(({ parts, meta, locations, columnIndex }, index): PlacedChunk => {
      const start = this.#byteLength
      for (const part of parts) this.#append(part)
      const offsets = {
        dictionaryPageOffset: meta.dataPageOffset > 0 ? start : undefined,
        dataPageOffset: start + meta.dataPageOffset,
      }
      const offsetIndex = writeThrift(OffsetIndex, {
        locations: locations.map(page => ({ ...page, byteOffset: start + page.byteOffset })),
      }).slice()
      return { meta: { ...meta, ...offsets, path: this.#layout.leaves[index].storedPath }, columnIndex, offsetIndex }
    })
    for (const [index, { bloomFilter }] of written.entries()) {
      if (bloomFilter)
        Object.assign(chunks[index].meta, {
          bloomFilterOffset: this.#append(bloomFilter),
          bloomFilterLength: bloomFilter.length,
        })
    }
    this.#rowGroups.push({ rowCount, byteOffset, chunks })
    this.#rowCount += rowCount
    await this.#flush()
    await this.#options.onProgress?.({ rowsWritten: this.#rowCount, bytesWritten: this.#byteLength })
  }

  /** Appends the page indexes too, since the footer says where they are. */
  #footer(): Uint8Array {
    const { elements, leaves, sortKeys } = this.#layout
    const all = this.#rowGroups.flatMap(rowGroup => rowGroup.chunks)
    const columnIndexOffsets = new Map(all.map(chunk => [chunk, chunk.columnIndex && this.#append(chunk.columnIndex)]))
    const describeChunk = (chunk: PlacedChunk): Uint8Array =>
      writeThrift(ColumnChunk, {
        fileOffset: 0,
        meta: chunk.meta,
        columnIndexOffset: columnIndexOffsets.get(chunk),
        columnIndexLength: chunk.columnIndex?.length,
        offsetIndexOffset: this.#append(chunk.offsetIndex),
        offsetIndexLength: chunk.offsetIndex.length,
      })
    const sortingColumns =
      sortKeys.length > 0 ? sortKeys.map(({ leaf, ...order }) => ({ leafIndex: leaf.index, ...order })) : undefined
    const rowGroups = this.#rowGroups.map(({ rowCount, byteOffset, chunks }) =>
      writeThrift(RowGroup, {
        chunkPositions: chunks.map(describeChunk),
        uncompressedSize: sum(chunks.map(({ meta }) => meta.uncompressedSize)),
        compressedSize: sum(chunks.map(({ meta }) => meta.compressedSize)),
        rowCount,
        byteOffset,
        sortingColumns,
      }),
    )
    const keyValues = Object.entries(this.#options.metadata ?? {}).map(([key, value]) => ({
      key,
      value: typeof value === 'string' ? new TextEncoder().encode(value) : (value ?? undefined),
    }))
    return writeThrift(FileMetaData, {
      version: 1,
      schema: elements,
      rowCount: this.#rowCount,
      rowGroups,
      keyValues: keyValues.length > 0 ? keyValues : undefined,
      createdBy: `marquetry version ${VERSION}`,
      columnOrders: leaves.map(() => ({ TYPE_ORDER: {} })),
    })
  }

  /** Returns where the bytes will be in the file. */
  #append(bytes: Uint8Array): number {
    this.#unwritten.push(bytes)
    this.#byteLength += bytes.length
    return this.#byteLength - bytes.length
  }

  async #flush(): Promise<void> {
    const parts = this.#unwritten.splice(0)
    for (let start = 0, end = 0; start < parts.length; start = end) {
      for (let bytes = 0; end < parts.length && bytes < WRITE_BYTES; end++) bytes += parts[end].length
      await this.#sink.write(joinBytes(parts.slice(start, end)))
    }
  }
}
