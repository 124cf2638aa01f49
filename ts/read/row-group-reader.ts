import type { DecodedRun } from '../backend/contract.js'
import { placed } from '../errors.js'
import { type Field, primitivesOf } from '../format/fields.js'
import type { Chunk } from '../format/footer.js'
import type { Leaf } from '../format/schema.js'
import type { Lease } from '../io/fetcher.js'
import type { Selection } from '../plan/selection.js'
import { allSoon, andThen, ignore, mending, type Soon } from '../promises.js'
import { assembleChunk } from '../table/assemble.js'
import type { ColumnChunk } from '../table/chunk.js'
import { checkBatchBytes, Meter } from './budget.js'
import { ChunkReader, type Kept } from './chunk-reader.js'
import type { ReadContext } from './context.js'
import { checkLimit } from './limits.js'
import { decodeWhole } from './whole-chunk.js'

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
  readonly #chunksOfFields: Chunk[][]
  readonly #chunks = new Map<Leaf, Chunk>()
  readonly #readers = new Map<Leaf, ChunkReader>()
  #kept: Kept | undefined
  #storedBytes = 0
  #isCounted = false

  constructor(context: ReadContext, rowGroup: number, fields: Field[]) {
    const { footer } = context.file
    this.rowGroup = rowGroup
    this.#context = context
    this.#fields = fields
    this.#chunksOfFields = fields.map(field => primitivesOf(field).map(leaf => this.chunkOf(footer.leafOf(leaf))))
    this.chunks = [...this.#chunks.values()]
  }

  chunkOf(leaf: Leaf): Chunk {
    let chunk = this.#chunks.get(leaf)
    if (!chunk) {
      chunk = this.#context.file.footer.chunk(this.rowGroup, leaf)
      this.#checkOverlap(chunk)
      this.#chunks.set(leaf, chunk)
    }
    return chunk
  }

  chunkReader(leaf: Leaf): ChunkReader {
    let reader = this.#readers.get(leaf)
    if (!reader) {
      this.#kept ??= { dictionaries: new Meter(this.#context.options.limits), pageBytes: 0 }
      reader = new ChunkReader(this.#context, this.chunkOf(leaf), this.#kept, () => !this.isCut)
      this.#readers.set(leaf, reader)
    }
    return reader
  }

  /** Its pages count as skipped until they are read. */
  countAsRead(): void {
    if (this.#isCounted) return
    this.#isCounted = true
    this.#context.stats.rowGroupsRead++
    for (const leaf of this.#chunks.keys()) this.chunkReader(leaf).countPages()
  }

  /** Starts on the offset indexes that `rows` will need, to spare them a round trip of their own later. */
  prefetchIndexes(rows: Selection): void {
    for (const { leaf } of this.chunks) this.chunkReader(leaf).finder.usableIndex(rows)?.catch(ignore)
  }

  /** One chunk for each field. Without a `lease` that already holds some pages, each leaf frees its own when done. */
  read(rows: Selection, lease?: Lease): Soon<ColumnChunk[]> {
    const { file, options, stats, table } = this.#context
    const batch = new Meter(options.limits, checkBatchBytes, table)
    const isWhole = !this.#isCounted && rows.count === file.footer.rowGroups[this.rowGroup].rowCount
    if (!isWhole) this.countAsRead()
    const counts = { pagesRead: 0 }
    const decode = (chunk: Chunk): Soon<DecodedRun> =>
      isWhole && !chunk.cipher
        ? andThen(decodeWhole(this.#context, chunk, batch, counts), run => run ?? this.#decode(chunk, rows, batch))
        : this.#decode(chunk, rows, batch, lease)
    const readColumn = (field: Field, index: number): Soon<ColumnChunk> =>
      andThen(allSoon(this.#chunksOfFields[index].map(decode)), runs => this.#assemble(field, runs, rows.count))
    return mending(
      () =>
        andThen(allSoon(this.#fields.map(readColumn)), columns => {
          if (isWhole) stats.rowGroupsRead++
          stats.pagesRead += counts.pagesRead
          return columns
        }),
      error => {
        batch.refund()
        throw error
      },
    )
  }

  #decode({ leaf }: Chunk, rows: Selection, batch: Meter, lease?: Lease): Promise<DecodedRun> {
    const decode = (held: Lease): Promise<DecodedRun> => this.chunkReader(leaf).decode(rows, held, null, batch)
    return lease ? decode(lease) : this.#context.fetcher.withLease(decode)
  }

  /** A failure is a rejection, so that it waits its turn among those of the other columns. */
  #assemble(field: Field, runs: DecodedRun[], rowCount: number): Soon<ColumnChunk> {
    try {
      return assembleChunk(field, runs, rowCount)
    } catch (error) {
      return Promise.reject(placed(error, { column: field.name, rowGroup: this.rowGroup }))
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
}
