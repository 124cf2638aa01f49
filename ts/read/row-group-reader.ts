import { placed } from '../errors.js'
import { type Field, primitivesOf } from '../format/fields.js'
import type { Chunk } from '../format/footer.js'
import type { Leaf } from '../format/schema.js'
import type { Lease } from '../io/fetcher.js'
import type { Selection } from '../plan/selection.js'
import { ignore, settleAll } from '../promises.js'
import { assembleChunk } from '../table/assemble.js'
import type { ColumnChunk } from '../table/chunk.js'
import { ChunkReader } from './chunk-reader.js'
import type { ReadContext } from './context.js'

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
  #isCounted = false

  constructor(context: ReadContext, rowGroup: number, fields: Field[]) {
    const { footer } = context.file
    this.rowGroup = rowGroup
    this.#context = context
    this.#fields = fields
    this.chunks = fields.flatMap(primitivesOf).map(field => this.chunkReader(footer.leafOf(field)).chunk)
  }

  chunkReader(leaf: Leaf): ChunkReader {
    let reader = this.#readers.get(leaf)
    if (!reader) {
      reader = new ChunkReader(this.#context, this.#context.file.footer.chunk(this.rowGroup, leaf), () => !this.isCut)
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
  read(rows: Selection, lease?: Lease): Promise<ColumnChunk[]> {
    const { fetcher } = this.#context
    return settleAll(
      this.#fields.map(field =>
        lease ? this.#readColumn(field, rows, lease) : fetcher.withLease(own => this.#readColumn(field, rows, own)),
      ),
    )
  }

  async #readColumn(field: Field, rows: Selection, lease: Lease): Promise<ColumnChunk> {
    const { footer } = this.#context.file
    const runs = await settleAll(
      primitivesOf(field).map(leaf => this.chunkReader(footer.leafOf(leaf)).decode(rows, lease)),
    )
    try {
      return assembleChunk(field, runs, rows.count)
    } catch (error) {
      throw placed(error, { column: field.name, rowGroup: this.rowGroup })
    }
  }
}
