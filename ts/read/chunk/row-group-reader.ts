import type { DecodedRun } from '../../backend/contract.js'
import { type Field, primitivesOf } from '../../format/fields.js'
import type { Chunk } from '../../format/footer.js'
import type { Leaf } from '../../format/schema.js'
import type { Lease } from '../../io/fetcher.js'
import { type JobRows, rowsForJob, type Selection } from '../../plan/selection.js'
import { placed } from '../../support/errors.js'
import { checkLimit } from '../../support/limits.js'
import { settleAll } from '../../support/promises.js'
import { assembleChunk } from '../../table/assemble.js'
import type { ColumnChunk } from '../../table/chunk.js'
import type { ReadContext } from '../file/context.js'
import { correctionOf } from '../file/correction.js'
import { checkBatchBytes, Meter } from './budget.js'
import { ChunkReader, type RowGroupState } from './chunk-reader.js'

/** What a stored byte of tiny pages or of an index can become in objects. */
const PARSED_BYTES_PER_BYTE = 64

/** Decodes selections of rows from some columns of one row group. */
export class RowGroupReader implements RowGroupState {
  readonly rowGroup: number
  /** Of the leaves of the fields, in their order. */
  readonly readers: ChunkReader[] = []
  readonly dictionaries: Meter
  isSliced = false
  longPageBytes = 0
  readonly context: ReadContext
  readonly #fields: Field[]
  readonly #readerOfLeaf = new Map<Leaf, ChunkReader>()
  #storedBytes = 0
  #lastPart: [Selection, JobRows] | undefined

  constructor(context: ReadContext, rowGroup: number, fields: Field[]) {
    this.rowGroup = rowGroup
    this.dictionaries = new Meter(context.options.limits)
    this.context = context
    this.#fields = fields
    for (const field of fields)
      for (const leaf of primitivesOf(field)) this.readers.push(this.readerOf(context.file.footer.leafOf(leaf)))
  }

  readerOf(leaf: Leaf): ChunkReader {
    let reader = this.#readerOfLeaf.get(leaf)
    if (!reader) {
      reader = new ChunkReader(this.context, this.context.file.footer.chunk(this.rowGroup, leaf), this)
      this.#checkOverlap(reader.chunk)
      this.#readerOfLeaf.set(leaf, reader)
    }
    return reader
  }

  /** The columns ask for the same rows in turn, so the last answer is kept. */
  partOf(rows: Selection): JobRows {
    if (this.#lastPart?.[0] !== rows) this.#lastPart = [rows, rowsForJob(rows, [0, rows.end], [0])]
    return this.#lastPart[1]
  }

  /** The chunks of the fields and of `leaves`, each once. */
  chunksWith(leaves: Leaf[]): Chunk[] {
    const readers =
      leaves.length > 0 ? [...new Set([...this.readers, ...leaves.map(leaf => this.readerOf(leaf))])] : this.readers
    return readers.map(reader => reader.chunk)
  }

  /** One column for each field. */
  async read(rows: Selection, lease?: Lease): Promise<ColumnChunk[]> {
    const { options, table } = this.context
    const batch = new Meter(options.limits, checkBatchBytes, table)
    const count = async (run: DecodedRun): Promise<DecodedRun> => batch.addRun(run)
    const reading = this.readers.map(reader => {
      const known = rows.knownRuns?.get(reader.chunk.leaf)
      return known ? count(known(rows.count)) : reader.read(rows, lease, null, batch)
    })
    try {
      return this.#assemble(await settleAll(reading), rows.count)
    } catch (error) {
      batch.refund()
      throw error
    }
  }

  #assemble(runs: DecodedRun[], rowCount: number): ColumnChunk[] {
    const { footer } = this.context.file
    let next = 0
    return this.#fields.map(field => {
      try {
        const corrected = primitivesOf(field).map(() => {
          const [run, { chunk }] = [runs[next], this.readers[next++]]
          return correctionOf(footer, chunk.leaf)?.values(run) ?? run
        })
        return assembleChunk(field, corrected, rowCount)
      } catch (error) {
        throw placed(error, { column: field.name, rowGroup: this.rowGroup })
      }
    })
  }

  /** Chunks that share their bytes would multiply the file. A little is let pass, as writers overstate sizes. */
  #checkOverlap({ byteLength, offsetIndexLength = 0, columnIndexLength = 0 }: Chunk): void {
    const { file, options } = this.context
    const dataBytes = file.footer.byteOffset
    this.#storedBytes += Math.min(byteLength + Math.abs(offsetIndexLength) + Math.abs(columnIndexLength), dataBytes)
    const excess = PARSED_BYTES_PER_BYTE * (this.#storedBytes - 4 * dataBytes)
    checkLimit(options.limits, 'decodedBytes', excess, 'The column chunks overlap, and could take')
  }
}
