// Which rows of which row groups a read covers, before any filter.
import type { Footer } from '../format/footer.js'
import type { RowRange } from './slices.js'

export interface RowGroupPlan extends RowRange {
  rowGroup: number
  /** If only some rows of the range are wanted, the start and the end of each run of them. */
  cuts?: number[]
}

export function planRange(footer: Footer, offset = 0, limit = Number.POSITIVE_INFINITY): RowGroupPlan[] {
  const plans: RowGroupPlan[] = []
  let firstRow = 0
  for (let rowGroup = 0; rowGroup < footer.rowGroups.length; rowGroup++) {
    const { rowCount } = footer.rowGroups[rowGroup]
    const start = Math.max(offset - firstRow, 0)
    const end = Math.min(offset + limit - firstRow, rowCount)
    if (start < end) plans.push({ rowGroup, start, end })
    firstRow += rowCount
  }
  return plans
}

/** `rows` ascend without repeats, and are all in the file. */
export function planRows(footer: Footer, rows: Float64Array): RowGroupPlan[] {
  const plans: RowGroupPlan[] = []
  let [firstRow, next] = [0, 0]
  for (const [rowGroup, { rowCount }] of footer.rowGroups.entries()) {
    const cuts: number[] = []
    for (; next < rows.length && rows[next] < firstRow + rowCount; next++) {
      const row = rows[next] - firstRow
      if (cuts.at(-1) === row) cuts[cuts.length - 1]++
      else cuts.push(row, row + 1)
    }
    if (cuts.length > 0) plans.push({ rowGroup, start: cuts[0], end: cuts[cuts.length - 1], cuts })
    firstRow += rowCount
  }
  return plans
}
