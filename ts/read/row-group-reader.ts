import { placed } from '../errors.js'
import { type Field, primitivesOf } from '../format/fields.js'
import type { Chunk } from '../format/footer.js'
import type { Leaf } from '../format/schema.js'
import type { Lease } from '../io/fetcher.js'
import type { Selection } from '../plan/selection.js'
import { ignore, settleAll } from '../promises.js'
import { assembleChunk } from '../table/assemble.js'
import type { ColumnChunk } from '../table/chunk.js'
import { checkBatchBytes, Meter } from './budget.js'
import { ChunkReader, type Kept } from './chunk-reader.js'
import type { ReadContext } from './context.js'
import { checkLimit } from './limits.js'

/** What a stored byte of tiny pages or of an index can become in objects. */
const PARSED_BYTES_PER_BYTE = 64

/** Decodes selections of rows from some columns of one row group. */
export class RowGroupReader {
  readonly rowGroup: number
  /** Of the columns that are read. */
  readonly chunks: Chunk[]
  /** Set once the rows are known to come in several slices, which then share dictionaries and long pages. */
  isCut = false
  readonly #context: ReadContext
  readonly #fields: Field[]
  readonly #readers = new Map<Leaf, ChunkReader>()
  readonly #kept: Kept
  #storedBytes = 0
  #isCounted = false

  constructor(context: ReadContext, rowGroup: number, fields: Field[]) {
    const { footer } = context.file
    this.rowGroup = rowGroup
    this.#context = context
    this.#fields = fields
    this.#kept = { dictionaries: new Meter(context.options.limits), pageBytes: 0 }
    this.chunks = fields.flatMap(primitivesOf).map(field => this.chunkReader(footer.leafOf(field)).chunk)
  }

  chunkReader(leaf: Leaf): ChunkReader {
    let reader = this.#readers.get(leaf)
    if (!reader) {
      const chunk = this.#context.file.footer.chunk(this.rowGroup, leaf)
      this.#checkOverlap(chunk)
      reader = new ChunkReader(this.#context, chunk, this.#kept, () => !this.isCut)
      this.#readers.set(leaf, reader)
    }
    return reader
  }

  countAsRead(): void {
    if (this.#isCounted) return
    this.#isCounted = true
    this.#context.stats.rowGroupsRead++
    for (const reader of this.#readers.values()) reader.countPages()
  }

  /** Starts on the offset indexes that `rows` will need, to spare them a round trip of their own later. */
  prefetchIndexes(rows: Selection): void {
    for (const { leaf } of this.chunks) this.chunkReader(leaf).finder.usableIndex(rows)?.catch(ignore)
  }

  /** One chunk for each field. Without a `lease` that already holds some pages, each column frees its own when done. */
  async read(rows: Selection, lease?: Lease): Promise<ColumnChunk[]> {
    const { fetcher, options, table } = this.#context
    const batch = new Meter(options.limits, checkBatchBytes, table)
    const readColumn = (field: Field): Promise<ColumnChunk> =>
      lease
        ? this.#readColumn(field, rows, lease, batch)
        : fetcher.withLease(own => this.#readColumn(field, rows, own, batch))
    try {
      return await settleAll(this.#fields.map(readColumn))
    } catch (error) {
      batch.refund()
      throw error
    }
  }

  /** Chunks that share their bytes would multiply the file. A little is let pass, as writers overstate sizes. */
  #checkOverlap({ byteLength, offsetIndexLength = 0, columnIndexLength = 0 }: Chunk): void {
    const { file, options } = this.#context
    const dataBytes = file.footer.byteOffset
    this.#storedBytes += Math.min(byteLength + Math.abs(offsetIndexLength) + Math.abs(columnIndexLength), dataBytes)
    const excess = PARSED_BYTES_PER_BYTE * (this.#storedBytes - 4 * dataBytes)
    checkLimit(options.limits, 'decodedBytes', excess, 'The column chunks overlap, and could take')
  }

  async #readColumn(field: Field, rows: Selection, lease: Lease, batch: Meter): Promise<ColumnChunk> {
    const { footer } = this.#context.file
    const runs = await settleAll(
      primitivesOf(field).map(leaf => this.chunkReader(footer.leafOf(leaf)).decode(rows, lease, null, batch)),
    )
    try {
      return assembleChunk(field, runs, rows.count)
    } catch (error) {
      throw placed(error, { column: field.name, rowGroup: this.rowGroup })
    }
  }
}
