// The last rows that pass a filter, found from the end.
import { streamBatches } from '../read/api/results.js'
import type { ResolvedOptions } from '../read/file/options.js'
import type { Scannable } from '../read/scan/parts.js'
import type { Table } from '../table/table.js'

/** By which the number of row groups that are searched grows. */
const GROWTH = 4

/** The last `rowGroupCount` of the row groups that a read plans for. Planning tells whether it left any out. */
function endOf(source: Scannable, rowGroupCount: number): Scannable & { isWhole: boolean } {
  const { name, columns, footer, closed } = source
  return {
    ...{ name, columns, footer, closed, rowGroupCount, isWhole: true },
    async plan(request, signal) {
      const parts = await source.plan(request, signal)
      const plans = parts.flatMap(part => part.plans.map(plan => ({ ...part, plans: [plan] })))
      this.isWhole = plans.length <= rowGroupCount
      return plans.slice(-rowGroupCount)
    },
  }
}

/** `options` have a filter, and no order or range. */
export async function* lastMatches(
  source: Scannable,
  rowCount: number,
  options: ResolvedOptions,
): AsyncGenerator<Table> {
  for (let rowGroupCount = 1; ; rowGroupCount *= GROWTH) {
    const end = endOf(source, rowGroupCount)
    let matches = 0
    for await (const { numRows } of streamBatches(end, { ...options, columns: [] })) matches += numRows
    if (matches >= rowCount || end.isWhole)
      return yield* streamBatches(end, { ...options, offset: Math.max(matches - rowCount, 0) })
  }
}
