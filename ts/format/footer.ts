import { viewOf } from '../support/bytes.js'
import { type ErrorPlace, ParquetError, quote } from '../support/errors.js'
import { type Limits, overLimit } from '../support/limits.js'
import { failsChecksum, hasChecksum } from './checksum.js'
import type { Decryptor } from './decryptor.js'
import { PhysicalType } from './enums.js'
import type { Field, Schema } from './fields.js'
import {
  type FileSchema,
  isInList,
  type Leaf,
  leafName,
  parseSchema,
  type Renamer,
  type TraitsByLeaf,
} from './schema.js'
import {
  type ColumnMetaData,
  ColumnOrder,
  FileMetaData,
  type RowGroup,
  type SchemaElement,
  StoredChunk,
} from './structs.js'
import { type MemberMemo, ThriftReader, TooManyEntries } from './thrift/reader.js'
import type { Shape } from './thrift/shape.js'
import { ThriftError } from './thrift/skip.js'

export const MAGIC_BYTES = 4
export const ARROW_SCHEMA_KEY = 'ARROW:schema'
export const PANDAS_KEY = 'pandas'
/** A page has fewer than 2^31 values, and a header of more than 8 bytes. */
const MAX_ROWS_PER_BYTE = 2 ** 28

/** "PAR1" */
const MAGIC = 0x50_41_52_31

const damaged = (what: string, place?: ErrorPlace): ParquetError =>
  new ParquetError('CORRUPT_METADATA', `The footer is damaged: ${what}.`, place)

const isCount = (value: number): boolean => Number.isSafeInteger(value) && value >= 0

/** fastparquet edits a footer in place. If it shrinks, its new length and magic are followed by the end of the old one. */
const isTrailerAt = (bytes: Uint8Array, at: number): boolean =>
  at + 4 + MAGIC_BYTES <= bytes.length &&
  viewOf(bytes).getUint32(at, true) === at &&
  viewOf(bytes).getUint32(at + 4) === MAGIC

/** An encrypted chunk has a `cipher` if its key is at hand, or a `lock` that says why it is not. */
export type StatedChunk = StoredChunk & { cipher?: Decryptor<Chunk>; lock?: ParquetError }

/** A column chunk that can be read: its metadata is there, and its pages start inside the file. */
export interface Chunk extends StatedChunk {
  meta: ColumnMetaData
  leaf: Leaf
  rowGroup: number
  rowCount: number
  /** Of its first page. */
  byteOffset: number
  /** As stated, but never past the start of the footer. */
  byteLength: number
}

export const placeOf = (chunk: Chunk, byteOffset?: number): ErrorPlace => ({
  column: leafName(chunk.leaf),
  rowGroup: chunk.rowGroup,
  byteOffset,
})

export type ParsedSchema = FileSchema & { elements: SchemaElement[] }

export const parseElements = (elements: SchemaElement[], depthLimit: number, traits?: TraitsByLeaf): ParsedSchema => ({
  ...parseSchema(elements, depthLimit, traits),
  elements,
})

/** Lets files that were written alike share one parsed schema. */
export interface SchemaMemo {
  last: MemberMemo
  parse: typeof parseElements
}

/** A file's metadata. Column chunks are parsed only when asked for, as a wide file has tens of thousands. */
export class Footer {
  readonly raw: FileMetaData
  readonly rowGroups: RowGroup[]
  /** The sum over the row groups; some writers leave the file's own count at 0. */
  readonly rowCount: number = 0
  /** Where the footer starts, and so where pages and indexes end. */
  readonly byteOffset: number
  /** Set for a footer that is only planned from, whose chunks lie in other files. */
  isSummary = false
  readonly isEncrypted: boolean
  /** Whether the footer is as our writer left it. */
  readonly hasChecksum: boolean
  readonly #bytes: Uint8Array
  readonly #limits: Limits
  #parsed: ParsedSchema

  constructor(bytes: Uint8Array, byteOffset: number, limits: Limits, schemas?: SchemaMemo) {
    this.#limits = limits
    this.#bytes = bytes
    this.byteOffset = byteOffset
    const reader = this.#readerAt(0, schemas?.last)
    this.raw = this.#read(FileMetaData, reader)
    const end = reader.position
    const own = isTrailerAt(bytes, end) ? bytes.subarray(0, end) : bytes
    if (failsChecksum(own)) throw damaged('it does not match its checksum')
    this.hasChecksum = hasChecksum(own)
    // Only a signature or padding may follow. Anything else is a part of the footer that the parser did not reach.
    if (!this.raw.algorithm && own.subarray(end).some(Boolean))
      throw damaged('it ends too early', { byteOffset: byteOffset + end })
    this.#parsed = this.#parseSchema(schemas)
    const { leaves, elements } = this.#parsed
    this.raw.schema = elements
    this.isEncrypted = !!this.raw.algorithm
    this.rowGroups = this.raw.rowGroups
    for (const [rowGroup, { rowCount, chunkPositions }] of this.rowGroups.entries()) {
      this.rowCount += rowCount
      if (!isCount(rowCount) || !isCount(this.rowCount)) throw damaged(`it counts ${rowCount} rows`, { rowGroup })
      if (chunkPositions.length !== leaves.length && rowCount > 0) {
        throw damaged(`it lists ${chunkPositions.length} column chunks for ${leaves.length} columns`, { rowGroup })
      }
    }
    // A `_common_metadata` file has no data, and may keep the count of its dataset.
    const { rowCount = 0 } = this.raw
    if (rowCount > 0 && rowCount !== this.rowCount && byteOffset > MAGIC_BYTES)
      throw damaged(`it counts ${rowCount} rows, and its row groups ${this.rowCount}`)
  }

  get schema(): Schema {
    return this.#parsed.schema
  }

  get leaves(): Leaf[] {
    return this.#parsed.leaves
  }

  leafOf(field: Field): Leaf {
    return this.#parsed.leafOf.get(field) as Leaf
  }

  /** From the key-value metadata. */
  storedValue(key: string): Uint8Array | undefined {
    return this.raw.keyValues?.findLast(entry => entry.key === key)?.value
  }

  /** Makes new fields and leaves, so it must come before any is handed out. */
  addTraits(traits: TraitsByLeaf, schemas?: SchemaMemo): void {
    this.#parsed = this.#parseSchema(schemas, traits)
  }

  /** Like `addTraits`, which it must follow, it makes new fields and leaves. */
  rename(renamer: Renamer): void {
    this.#parsed = { ...this.#parsed, ...renamer(this.#parsed) }
  }

  /** Empty if the file declares none, or not one for each leaf. */
  columnOrder(leaf: Leaf): ColumnOrder {
    const positions = this.raw.orderPositions
    return positions?.length === this.leaves.length
      ? this.#read(ColumnOrder, this.#readerAt(positions[leaf.index]))
      : {}
  }

  /** As the file states it, unchecked. */
  rawChunk(rowGroup: number, leaf: Leaf): StatedChunk {
    const position = this.rowGroups[rowGroup].chunkPositions.at(leaf.index)
    return position === undefined ? {} : this.#read(StoredChunk, this.#readerAt(position))
  }

  chunk(rowGroup: number, leaf: Leaf): Chunk {
    const raw = this.rawChunk(rowGroup, leaf)
    const { meta, filePath } = raw
    const place = (): ErrorPlace => ({ column: leafName(leaf), rowGroup })
    if (raw.cryptoMetadata && !raw.cipher) {
      const reason = 'This column is encrypted. Pass the decryption option, or leave it out with the columns option.'
      throw raw.lock ?? new ParquetError('ENCRYPTED', reason, place())
    }
    if (filePath && !this.isSummary) {
      throw new ParquetError(
        'UNSUPPORTED',
        `This is a summary of other files. Open it as a dataset, or read ${quote(filePath)} itself.`,
        place(),
      )
    }
    if (!meta) throw damaged('a column chunk has no metadata', place())
    if (meta.type !== PhysicalType[leaf.field.physicalType])
      throw damaged('a column chunk has another type than the schema', place())

    const byteOffset = firstPageOffset(meta)
    if (!isCount(meta.compressedSize) || !isCount(meta.uncompressedSize) || !isCount(meta.levelCount)) {
      throw damaged('a column chunk has an impossible size', place())
    }
    if (!this.isSummary && (byteOffset < MAGIC_BYTES || byteOffset >= this.byteOffset)) {
      throw damaged('a column chunk lies outside the data, of which a part may be missing', { ...place(), byteOffset })
    }
    const byteLength = Math.min(meta.compressedSize, this.byteOffset - byteOffset)
    const { rowCount } = this.rowGroups[rowGroup]
    if (!this.isSummary && rowCount > (byteLength + 1) * MAX_ROWS_PER_BYTE)
      throw damaged(`a column chunk of ${byteLength} bytes cannot hold ${rowCount} rows`, place())
    // Too few values show when the pages run out, and some writers state none.
    if (meta.levelCount > rowCount && !isInList(leaf))
      throw damaged(`a column chunk has ${meta.levelCount} values for ${rowCount} rows`, place())
    return Object.assign(raw, { meta, leaf, rowGroup, rowCount, byteOffset, byteLength })
  }

  #parseSchema(schemas: SchemaMemo | undefined, traits?: TraitsByLeaf): ParsedSchema {
    const { schemaDepth } = this.#limits
    return schemas?.parse(this.raw.schema, schemaDepth, traits) ?? parseElements(this.raw.schema, schemaDepth, traits)
  }

  #readerAt(position: number, memo?: MemberMemo): ThriftReader {
    return new ThriftReader(this.#bytes, position, memo, this.#limits.footerEntries)
  }

  #read<T>(shape: Shape<T>, reader: ThriftReader): T {
    try {
      return reader.read(shape)
    } catch (error) {
      if (error instanceof TooManyEntries) {
        const reason = overLimit(this.#limits, 'footerEntries', 'The lists of the footer have too many entries')
        throw new ParquetError('LIMIT_EXCEEDED', reason)
      }
      if (error instanceof ThriftError) throw damaged(error.message, { byteOffset: this.byteOffset + error.position })
      throw error
    }
  }
}

/** With no dictionary offset, or one of 0, any dictionary page is at the data page offset. */
export function firstPageOffset({ dictionaryPageOffset = 0, dataPageOffset }: ColumnMetaData): number {
  const isUsable =
    dictionaryPageOffset >= MAGIC_BYTES && (dictionaryPageOffset < dataPageOffset || dataPageOffset === 0)
  return isUsable ? dictionaryPageOffset : dataPageOffset
}
