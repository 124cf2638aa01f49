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
import { TooLargeError } from './faults.js'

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

  /** The chunks of each of `fields`. */
  read(fields: Field[], range: RowRange): Promise<ColumnChunk[][]> {
    return settleAll(
      fields.map(field => this.#context.fetcher.withLease(lease => this.#readColumn(field, range, lease))),
    )
  }

  /** One chunk, unless its offsets would pass 32 bits or the back end's memory. */
  async #readColumn(field: Field, range: RowRange, lease: Lease): Promise<ColumnChunk[]> {
    const { start, end } = range
    try {
      const readers = primitivesOf(field).map(leaf => this.#readers.get(leaf) as ChunkReader)
      return [assembleChunk(field, await settleAll(readers.map(reader => reader.decode(range, lease))), end - start)]
    } catch (error) {
      if (!(error instanceof TooLargeError) || end - start === 1)
        throw placed(error, { column: field.name, rowGroup: this.#rowGroup })
      const middle = Math.floor((start + end) / 2)
      const firstHalf = await this.#readColumn(field, { start, end: middle }, lease)
      return [...firstHalf, ...(await this.#readColumn(field, { start: middle, end }, lease))]
    }
  }
}
