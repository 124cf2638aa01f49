// Lays out an encrypted file: the same parts as in any other, each sealed on its way.

import { Cipher, type FileIdentity, identify, type Key, randomBytes } from '../../encryption/cipher.js'
import { bytesOf, type EncryptionOptions } from '../../encryption/options.js'
import { Algorithm, ColumnCrypto, FileCrypto } from '../../encryption/structs.js'
import { withChecksum } from '../../format/checksum.js'
import { leafName } from '../../format/schema.js'
import { binary, extend, i16 } from '../../format/thrift/shape.js'
import { writeThrift } from '../../format/thrift/writer.js'
import { ColumnMetaData, FileMetaData, RowGroup, StoredChunk } from '../../format/written-structs.js'
import { joinBytes } from '../../support/bytes.js'
import { ParquetError } from '../../support/errors.js'
import type { WrittenChunk } from '../encode/chunk-writer.js'
import { FileAssembler, MAGIC, type PlacedChunk } from '../file/assembler.js'
import type { Layout } from '../file/layout.js'
import type { Metadata } from '../metadata/keys.js'
import { sealChunk } from './seal-chunk.js'

const SEALED_MAGIC = new TextEncoder().encode('PARE')
const FILE_ID_BYTES = 8

const SealedChunk = extend(StoredChunk, { cryptoMetadata: [8, ColumnCrypto], sealedMeta: [9, binary] })
const NumberedRowGroup = extend(RowGroup, { ordinal: [7, i16] })
const SignedMetaData = extend(FileMetaData, { algorithm: [8, Algorithm], keyMetadata: [9, binary] })

export interface ColumnKey {
  key: Key
  crypto: ColumnCrypto
}

export interface FilePlan {
  options: EncryptionOptions
  footerKey: Key
  /** One for each leaf; undefined for one that stays plain. */
  columns: (ColumnKey | undefined)[]
  /** The most row groups of a file, and pages of a chunk. */
  maxCount: number
}

/** What readers without the key need to pass over a chunk. Listed, so that no statistic can slip in. */
function publicPart(meta: PlacedChunk['meta']): PlacedChunk['meta'] {
  const { type, codec, encodings, path, levelCount, compressedSize, uncompressedSize } = meta
  const { dataPageOffset, dictionaryPageOffset } = meta
  return {
    type,
    codec,
    encodings,
    path,
    levelCount,
    compressedSize,
    uncompressedSize,
    dataPageOffset,
    dictionaryPageOffset,
  }
}

export class EncryptingAssembler extends FileAssembler {
  readonly #plan: FilePlan
  readonly #names: string[]
  readonly #stated: FileCrypto
  readonly #file: FileIdentity
  /** What the footer says of each encrypted chunk, in place of its plain metadata. */
  readonly #sealed = new Map<PlacedChunk, object>()

  constructor(layout: Layout, plan: FilePlan) {
    const { algorithm = 'AES_GCM_V1', plaintextFooter, storeAadPrefix = true, footerKey } = plan.options
    super(layout, plaintextFooter ? MAGIC : SEALED_MAGIC)
    const [aadPrefix, fileId] = [bytesOf(plan.options.aadPrefix), randomBytes(FILE_ID_BYTES)]
    const aes = storeAadPrefix ? { fileId, aadPrefix } : { fileId, needsAadPrefix: !!aadPrefix }
    this.#plan = plan
    this.#names = layout.leaves.map(leafName)
    this.#stated = { algorithm: { [algorithm]: aes }, keyMetadata: bytesOf(footerKey.keyMetadata) }
    this.#file = identify(algorithm !== 'AES_GCM_V1', aadPrefix, fileId)
  }

  override async addRowGroup(written: WrittenChunk[], rowCount: number): Promise<void> {
    const rowGroup = this.rowGroups.length
    this.#checkCounts(written, rowGroup)
    const { columns, options } = this.#plan
    const ciphers = columns.map((column, index) => column && new Cipher(this.#file, column.key, [rowGroup, index]))
    const sealing = written.map((chunk, index) => (ciphers[index] ? sealChunk(ciphers[index], chunk) : chunk))
    super.addRowGroup(await Promise.all(sealing), rowCount)

    const describing = this.rowGroups[rowGroup].chunks.map(async (chunk, index) => {
      const [cipher, cryptoMetadata] = [ciphers[index], columns[index]?.crypto]
      if (!cipher) return
      chunk.offsetIndex = await cipher.seal('offset index', chunk.offsetIndex)
      const hidden = (options.plaintextFooter || cryptoMetadata?.columnKey) && {
        sealedMeta: await cipher.seal('column metadata', writeThrift(ColumnMetaData, chunk.meta)),
        meta: options.plaintextFooter ? publicPart(chunk.meta) : undefined,
      }
      this.#sealed.set(chunk, { cryptoMetadata, ...hidden })
    })
    await Promise.all(describing)
  }

  override async addFooter(metadata: Metadata): Promise<void> {
    const cipher = new Cipher(this.#file, this.#plan.footerKey)
    const fields = this.describeFile(metadata)
    if (this.#plan.options.plaintextFooter) {
      // No checksum: Arrow verifies the signature on the fields that it knows, written out again.
      const footer = writeThrift<object>(SignedMetaData, { ...fields, ...this.#stated })
      this.end(joinBytes([footer, await cipher.sign(footer)]))
    } else {
      const footer = await cipher.seal('footer', withChecksum(writeThrift(FileMetaData, fields)))
      this.end(joinBytes([writeThrift(FileCrypto, this.#stated), footer]))
    }
  }

  protected override chunkBytes(fields: StoredChunk, chunk: PlacedChunk): Uint8Array {
    return writeThrift<object>(SealedChunk, { ...fields, ...this.#sealed.get(chunk) })
  }

  protected override rowGroupBytes(fields: RowGroup, ordinal: number): Uint8Array {
    return writeThrift(NumberedRowGroup, { ...fields, ordinal })
  }

  #checkCounts(written: WrittenChunk[], rowGroup: number): void {
    const { maxCount, columns } = this.#plan
    const tooMany = (what: string, column?: string): ParquetError =>
      new ParquetError('LIMIT_EXCEEDED', `An encrypted file holds at most ${maxCount} ${what}.`, { column })
    if (rowGroup >= maxCount) throw tooMany('row groups. Raise rowGroupRows')
    if (written.length > maxCount) throw tooMany('columns')
    const long = written.findIndex((chunk, index) => columns[index] && chunk.locations.length > maxCount)
    if (long >= 0) throw tooMany('pages in a chunk. Raise pageBytes', this.#names[long])
  }
}
