import type { DecodedRun } from '../../backend/contract.js'
import { type Field, primitivesOf } from '../../format/fields.js'
import type { Chunk } from '../../format/footer.js'
import type { Leaf } from '../../format/schema.js'
import type { Lease } from '../../io/fetcher.js'
import type { Selection } from '../../plan/selection.js'
import { placed } from '../../support/errors.js'
import { checkLimit } from '../../support/limits.js'
import { allSoon, ignore, type Soon } from '../../support/promises.js'
import { assembleChunk } from '../../table/assemble.js'
import type { ColumnChunk } from '../../table/chunk.js'
import type { ReadContext } from '../file/context.js'
import { correctionOf } from '../file/correction.js'
import { SelectionOrigin } from '../scan/origin.js'
import { checkBatchBytes, Meter } from './budget.js'
import { ChunkReader, type Kept } from './chunk-reader.js'
import { type Run, WholeChunk } from './whole-chunk.js'

/** What a stored byte of tiny pages or of an index can become in objects. */
const PARSED_BYTES_PER_BYTE = 64

interface Slice {
  rows: Selection
  lease: Lease | undefined
  /** Whether it is the whole row group, and nothing of that has been read yet. */
  isWhole: boolean
  batch: Meter
}

/** Decodes selections of rows from some columns of one row group. */
export class RowGroupReader {
  readonly rowGroup: number
  /** Of the columns that are read. */
  readonly chunks: Chunk[]
  /** Set once the rows are known to come in several slices, which then share dictionaries and long pages. */
  isCut = false
  readonly #context: ReadContext
  readonly #fields: Field[]
  readonly #chunksOfFields: Chunk[][] = []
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
    for (const field of fields) {
      const chunks: Chunk[] = []
      for (const leaf of primitivesOf(field)) chunks.push(this.chunkOf(footer.leafOf(leaf)))
      this.#chunksOfFields.push(chunks)
    }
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

  originOf(rows: Selection): SelectionOrigin {
    return new SelectionOrigin(this.#context.file.footer, this.rowGroup, rows)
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
    const { file, options, table } = this.#context
    const isWhole = !this.#isCounted && rows.count === file.footer.rowGroups[this.rowGroup].rowCount
    if (!isWhole) this.countAsRead()
    const slice = { rows, lease, isWhole, batch: new Meter(options.limits, checkBatchBytes, table) }
    const runs: Soon<Run>[] = []
    for (const chunks of this.#chunksOfFields) for (const chunk of chunks) runs.push(this.#decode(chunk, slice))
    const settled = allSoon(runs)
    if (!(settled instanceof Promise)) return this.#assemble(settled, slice)
    return settled.then(
      all => this.#assemble(all, slice),
      error => {
        slice.batch.refund()
        throw error
      },
    )
  }

  /** Fails only by a rejection. */
  #decode(chunk: Chunk, slice: Slice): Soon<Run> {
    if (!slice.isWhole || chunk.cipher) return this.#decodePages(chunk, slice)
    return new WholeChunk(this.#context, chunk, slice.batch, lease =>
      this.#decodePages(chunk, { ...slice, lease }),
    ).decode()
  }

  #decodePages({ leaf }: Chunk, { rows, batch, lease }: Slice): Promise<DecodedRun> {
    const reader = this.chunkReader(leaf)
    if (lease) return reader.decode(rows, lease, null, batch)
    return this.#context.fetcher.withLease(own => reader.decode(rows, own, null, batch))
  }

  #assemble(runs: Run[], { rows, isWhole }: Slice): ColumnChunk[] {
    const { stats, file } = this.#context
    if (isWhole) stats.rowGroupsRead++
    for (const run of runs) stats.pagesRead += run.dataPageCount ?? 0
    const columns: ColumnChunk[] = []
    let next = 0
    for (const field of this.#fields) {
      const chunks = this.#chunksOfFields[columns.length]
      const first = next
      try {
        for (const { leaf } of chunks) {
          runs[next] = correctionOf(file.footer, leaf)?.values(runs[next]) ?? runs[next]
          next++
        }
        columns.push(assembleChunk(field, runs.slice(first, next), rows.count))
      } catch (error) {
        throw placed(error, { column: field.name, rowGroup: this.rowGroup })
      }
    }
    return columns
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
