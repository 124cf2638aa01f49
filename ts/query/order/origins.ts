// Where the rows of an ordered read came from, so that a write of them carries their file's metadata over.
import type { Field } from '../../format/fields.js'
import type { Footer } from '../../format/footer.js'
import { withoutNulls } from '../../table/assemble.js'
import type { Batch, FixedChunk } from '../../table/chunk.js'
import type { RowOrigin } from '../../table/origin.js'
import { planIndex } from '../../write/metadata/index-column.js'

const ROW_NUMBER: Field = { name: 'row', nullable: false, type: 'double', physicalType: 'DOUBLE' }

/** Whether it has a pandas index that gives each row a label by its number. */
const labelsRows = (footer: Footer): boolean => planIndex([footer]).length > 0

export class OrderedOrigins {
  /** To be sorted along with the columns. Row numbers cost time, so only a single file that labels its rows gets them. */
  readonly fields: Field[]
  readonly #footers = new Set<Footer>()
  #isKnown = true

  /** `footer` is that of a source of one file. */
  constructor(footer: Footer | undefined) {
    this.fields = footer && labelsRows(footer) ? [ROW_NUMBER] : []
  }

  /** Takes each batch in file order, and adds the chunks of `fields`. */
  numbered(batch: Batch): Batch {
    const { origin, rowCount, columns } = batch
    if (origin && !this.#footers.has(origin.footer)) {
      this.#footers.add(origin.footer)
      this.#isKnown &&= this.fields.length > 0 || !labelsRows(origin.footer)
    }
    if (this.fields.length === 0) return batch
    const values = (origin as RowOrigin).rowNumbers(0, rowCount)
    return { rowCount, columns: [...columns, { layout: 'fixed', ...withoutNulls(rowCount), values, stride: 1 }] }
  }

  /** For a sorted batch. The first file stands for all of a dataset, as it does in a write of unsorted rows. */
  of({ rowCount, columns }: Batch): RowOrigin | undefined {
    const [footer] = this.#footers
    if (!footer || !this.#isKnown) return undefined
    const numbers = this.fields.length > 0 ? ((columns.at(-1) as FixedChunk).values as Float64Array) : undefined
    const rowNumbers = (start: number, end: number): Float64Array =>
      numbers?.subarray(start, end) ?? new Float64Array(end - start).fill(Number.NaN)
    return { footer, rowCount, rowNumbers }
  }
}
