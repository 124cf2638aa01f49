import { nextSetBit } from '../../format/bitmap.js'
import type { Footer } from '../../format/footer.js'
import type { Selection } from '../../plan/selection.js'
import type { RowOrigin } from '../../table/origin.js'

/** The number of the first row of each row group, as far as they have been asked for. */
const firstRows = new WeakMap<Footer, number[]>()

/** Few reads are asked for their row numbers, so they are worked out only then. */
export class SelectionOrigin implements RowOrigin {
  readonly footer: Footer
  readonly rowCount: number
  readonly rowGroup: number
  readonly #rows: Selection
  #numbers: Float64Array | undefined

  constructor(footer: Footer, rowGroup: number, rows: Selection) {
    this.footer = footer
    this.rowCount = rows.count
    this.rowGroup = rowGroup
    this.#rows = rows
  }

  rowNumbers(from: number, to: number): Float64Array {
    if (!this.#numbers) {
      const { start, mask, list, count } = this.#rows
      const rowsBefore = this.#rowsBefore()
      this.#numbers = new Float64Array(count)
      for (let index = 0, row = -1; index < count; index++) {
        row = mask ? nextSetBit(mask, row + 1) : index
        this.#numbers[index] = rowsBefore + (list ? list[index] : start + row)
      }
    }
    return this.#numbers.subarray(from, to)
  }

  rowNumbersAt(slots: Uint32Array): Float64Array {
    const { start, mask, list } = this.#rows
    const [all, first] = mask || list ? [this.rowNumbers(0, this.rowCount), 0] : [undefined, this.#rowsBefore() + start]
    return new Float64Array(slots).map(slot => (all ? all[slot] : first + slot))
  }

  #rowsBefore(): number {
    const starts = firstRows.get(this.footer) ?? [0]
    firstRows.set(this.footer, starts)
    for (let at = starts.length - 1; at < this.rowGroup; at++)
      starts.push(starts[at] + this.footer.rowGroups[at].rowCount)
    return starts[this.rowGroup]
  }
}
