// Where the rows of an ordered read came from, so that a write of them carries their file's metadata over.
import type { Field } from '../../format/fields.js'
import type { Footer } from '../../format/footer.js'
import { type Batch, type FixedChunk, withoutNulls } from '../../table/chunk.js'
import type { RowOrigin } from '../../table/origin.js'
import { planIndex } from '../../write/metadata/index-column.js'

const ROW_NUMBER: Field = { name: 'row', nullable: false, type: 'double', physicalType: 'DOUBLE' }

/** Whether they have a pandas index that gives each row a label by its number. */
const labelRows = (footers: Footer[]): boolean => planIndex(footers).length > 0

export class OrderedOrigins {
  /** To be sorted along with the columns. Row numbers cost time, so only files that label their rows get them. */
  readonly fields: Field[]
  /** For each file, the rows of those that came before it. */
  readonly #firstRows = new Map<Footer, number>()
  #rowCount = 0
  #hasAllOrigins = true
  #files: Pick<RowOrigin, 'footer' | 'footers'> | false | undefined

  /** `footers` are those that are known before the read. */
  constructor(footers: Footer[]) {
    this.fields = labelRows(footers) ? [ROW_NUMBER] : []
  }

  /** Takes each batch in file order, and adds the chunks of `fields`. */
  numbered(batch: Batch): Batch {
    const { origin, rowCount, columns } = batch
    if (origin && !this.#firstRows.has(origin.footer)) {
      this.#firstRows.set(origin.footer, this.#rowCount)
      this.#rowCount += origin.footer.rowCount
    }
    if (this.fields.length === 0) return batch
    this.#hasAllOrigins &&= !!origin
    const firstRow = (origin && this.#firstRows.get(origin.footer)) ?? 0
    const values = origin?.rowNumbers(0, rowCount).map(row => firstRow + row) ?? new Float64Array(rowCount)
    return { rowCount, columns: [...columns, { layout: 'fixed', ...withoutNulls(rowCount), values, stride: 1 }] }
  }

  /** False where labels are needed that the read did not keep, as when a table's log has stood in for its footers. */
  #describeFiles(): Pick<RowOrigin, 'footer' | 'footers'> | false {
    const footers = [...this.#firstRows.keys()]
    const isKnown = this.fields.length > 0 ? this.#hasAllOrigins : !labelRows(footers)
    return isKnown && footers.length > 0 && { footer: footers[0], footers: footers.length > 1 ? footers : undefined }
  }

  /** For a sorted batch. */
  of({ rowCount, columns }: Batch): RowOrigin | undefined {
    this.#files ??= this.#describeFiles()
    if (!this.#files) return undefined
    const numbers = this.fields.length > 0 ? ((columns.at(-1) as FixedChunk).values as Float64Array) : undefined
    const rowNumbers = (start: number, end: number): Float64Array =>
      numbers?.subarray(start, end) ?? new Float64Array(end - start).fill(Number.NaN)
    return { ...this.#files, rowCount, rowNumbers }
  }
}
