import { placed } from '../errors.js'
import { type Field, primitivesOf } from '../format/fields.js'
import type { Chunk } from '../format/footer.js'
import type { Lease } from '../io/fetcher.js'
import type { RowRange } from '../plan/slices.js'
import { settleAll } from '../promises.js'
import { assembleChunk } from '../table/assemble.js'
import type { ColumnChunk } from '../table/chunk.js'
import { ChunkReader } from './chunk-reader.js'
import type { ReadContext } from './context.js'

/** Decodes ranges of rows from the columns of one row group. */
export class RowGroupReader {
  readonly #context: ReadContext
  readonly #rowGroup: number
  readonly #readers = new Map<Field, ChunkReader>()

  constructor(context: ReadContext, rowGroup: number, chunks: Chunk[]) {
    this.#context = context
    this.#rowGroup = rowGroup
    for (const chunk of chunks) this.#readers.set(chunk.leaf.field, new ChunkReader(context, chunk))
  }

  /** One chunk for each of `fields`. */
  read(fields: Field[], range: RowRange): Promise<ColumnChunk[]> {
    return settleAll(
      fields.map(field => this.#context.fetcher.withLease(lease => this.#readColumn(field, range, lease))),
    )
  }

  async #readColumn(field: Field, range: RowRange, lease: Lease): Promise<ColumnChunk> {
    const readers = primitivesOf(field).map(leaf => this.#readers.get(leaf) as ChunkReader)
    const runs = await settleAll(readers.map(reader => reader.decode(range, lease)))
    try {
      return assembleChunk(field, runs, range.end - range.start)
    } catch (error) {
      throw placed(error, { column: field.name, rowGroup: this.#rowGroup })
    }
  }
}
