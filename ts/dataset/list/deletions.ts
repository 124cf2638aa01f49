// Rows that a file still holds, but that are no longer part of the dataset.
import type { Footer } from '../../format/footer.js'
import { planRows, type RowGroupPlan } from '../../plan/plan.js'
import { ParquetError } from '../../support/errors.js'

/** Plain data, so that a split can carry it. */
export interface Deletions {
  /** In the whole file. */
  rowCount: number
  /** For each row group that has lost rows, the start and the end of each run of those that remain. */
  remaining: Record<number, number[]>
}

/** `rowNumbers` count from the file's first row, and may come in any order and repeat. */
export function deletionsOf(footer: Footer, rowNumbers: ArrayLike<number>): Deletions {
  const rows = Float64Array.from(rowNumbers)
    .sort()
    .filter((row, index, sorted) => row !== sorted[index - 1])
  const stray = rows.find(row => !Number.isInteger(row) || row < 0 || row >= footer.rowCount)
  if (stray !== undefined)
    throw new ParquetError(
      'CORRUPT_METADATA',
      `Row ${stray} is listed as deleted from a file of ${footer.rowCount} rows.`,
    )
  const remaining: Deletions['remaining'] = {}
  for (const { rowGroup, start, end, cuts = [] } of planRows(footer, rows)) {
    const { rowCount } = footer.rowGroups[rowGroup]
    // The gaps between the deleted runs, without an empty one at either end.
    remaining[rowGroup] = [0, ...cuts, rowCount].slice(start === 0 ? 2 : 0, end === rowCount ? -2 : undefined)
  }
  return { rowCount: rows.length, remaining }
}

/** `plans` are of whole row groups. */
export function withoutDeleted(plans: RowGroupPlan[], deletions: Deletions | undefined): RowGroupPlan[] {
  if (!deletions) return plans
  return plans.flatMap(plan => {
    const cuts = deletions.remaining[plan.rowGroup]
    if (!cuts) return plan
    return cuts.length > 0 ? { ...plan, start: cuts[0], end: cuts[cuts.length - 1], cuts } : []
  })
}
