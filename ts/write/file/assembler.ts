// The layout of a file: row groups, each followed by its Bloom filters; then the page indexes; then the footer.

import { withChecksum } from '../../format/checksum.js'
import { OffsetIndex } from '../../format/page-index.js'
import { writeThrift } from '../../format/thrift/writer.js'
import { FileMetaData, RowGroup, StoredChunk } from '../../format/written-structs.js'
import { ParquetError } from '../../support/errors.js'
import { sum } from '../../support/sum.js'
import { VERSION } from '../../support/version.js'
import type { WrittenChunk } from '../encode/chunk-writer.js'
import type { Metadata } from '../metadata/keys.js'
import type { WriteSummary } from '../options.js'
import type { Layout } from './layout.js'

export const MAGIC = new TextEncoder().encode('PAR1')

export interface PlacedChunk {
  meta: NonNullable<StoredChunk['meta']>
  columnIndex: Uint8Array | undefined
  offsetIndex: Uint8Array
}

export interface PlacedRowGroup {
  rowCount: number
  byteOffset: number
  chunks: PlacedChunk[]
}

export class FileAssembler {
  readonly #layout: Layout
  readonly #magic: Uint8Array
  protected readonly rowGroups: PlacedRowGroup[] = []
  readonly #unwritten: Uint8Array[] = []
  #byteLength = 0
  #rowCount = 0

  constructor(layout: Layout, magic: Uint8Array = MAGIC) {
    this.#layout = layout
    this.#magic = magic
    this.#append(magic)
  }

  get summary(): WriteSummary {
    return { rows: this.#rowCount, bytes: this.#byteLength, rowGroups: this.rowGroups.length }
  }

  /** The bytes that were added since the last call. */
  takeParts(): Uint8Array[] {
    return this.#unwritten.splice(0)
  }

  addRowGroup(written: WrittenChunk[], rowCount: number): void | Promise<void> {
    const byteOffset = this.#byteLength
    const chunks = written.map(({ parts, meta, locations, columnIndex }, index): PlacedChunk => {
      const start = this.#byteLength
      for (const part of parts) this.#append(part)
      const offsets = {
        dictionaryPageOffset: meta.dataPageOffset > 0 ? start : undefined,
        dataPageOffset: start + meta.dataPageOffset,
      }
      const offsetIndex = withChecksum(
        writeThrift(OffsetIndex, {
          locations: locations.map(page => ({ ...page, byteOffset: start + page.byteOffset })),
        }),
      )
      return { meta: { ...meta, ...offsets, path: this.#layout.leaves[index].storedPath }, columnIndex, offsetIndex }
    })
    for (const [index, { bloomFilter }] of written.entries()) {
      if (bloomFilter)
        Object.assign(chunks[index].meta, {
          bloomFilterOffset: this.#append(bloomFilter),
          bloomFilterLength: bloomFilter.length,
        })
    }
    this.rowGroups.push({ rowCount, byteOffset, chunks })
    this.#rowCount += rowCount
  }

  addFooter(metadata: Metadata): void | Promise<void> {
    this.end(withChecksum(writeThrift(FileMetaData, this.describeFile(metadata))))
  }

  protected chunkBytes(fields: StoredChunk, _chunk: PlacedChunk): Uint8Array {
    return writeThrift(StoredChunk, fields)
  }

  protected rowGroupBytes(fields: RowGroup, _ordinal: number): Uint8Array {
    return writeThrift(RowGroup, fields)
  }

  protected end(footer: Uint8Array): void {
    if (footer.length >= 2 ** 31)
      throw new ParquetError('LIMIT_EXCEEDED', 'The footer passes 2 GiB. Raise rowGroupRows.')
    for (const part of [footer, new Uint8Array(Uint32Array.of(footer.length).buffer), this.#magic]) this.#append(part)
  }

  /** Appends the page indexes too, since the footer says where they are. */
  protected describeFile(metadata: Metadata): FileMetaData {
    const { elements, leaves, sortKeys } = this.#layout
    const all = this.rowGroups.flatMap(rowGroup => rowGroup.chunks)
    const columnIndexOffsets = new Map(all.map(chunk => [chunk, chunk.columnIndex && this.#append(chunk.columnIndex)]))
    const describeChunk = (chunk: PlacedChunk): Uint8Array =>
      this.chunkBytes(
        {
          fileOffset: 0,
          meta: chunk.meta,
          columnIndexOffset: columnIndexOffsets.get(chunk),
          columnIndexLength: chunk.columnIndex?.length,
          offsetIndexOffset: this.#append(chunk.offsetIndex),
          offsetIndexLength: chunk.offsetIndex.length,
        },
        chunk,
      )
    const sortingColumns =
      sortKeys.length > 0 ? sortKeys.map(({ leaf, ...order }) => ({ leafIndex: leaf.index, ...order })) : undefined
    const rowGroups = this.rowGroups.map(({ rowCount, byteOffset, chunks }, ordinal) =>
      this.rowGroupBytes(
        {
          chunkPositions: chunks.map(describeChunk),
          uncompressedSize: sum(chunks, ({ meta }) => meta.uncompressedSize),
          compressedSize: sum(chunks, ({ meta }) => meta.compressedSize),
          rowCount,
          byteOffset,
          sortingColumns,
        },
        ordinal,
      ),
    )
    const keyValues = Object.entries(metadata).map(([key, value]) => ({
      key,
      value: typeof value === 'string' ? new TextEncoder().encode(value) : (value ?? undefined),
    }))
    return {
      version: 1,
      schema: elements,
      rowCount: this.#rowCount,
      rowGroups,
      keyValues: keyValues.length > 0 ? keyValues : undefined,
      createdBy: `marquetry version ${VERSION}`,
      columnOrders: leaves.map(() => ({ TYPE_ORDER: {} })),
    }
  }

  /** Returns where the bytes will be in the file. */
  #append(bytes: Uint8Array): number {
    this.#unwritten.push(bytes)
    this.#byteLength += bytes.length
    return this.#byteLength - bytes.length
  }
}
