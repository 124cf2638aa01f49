// A read of the first rows decodes only the keys of all the others.
import type { Footer } from '../../format/footer.js'
import { planRows } from '../../plan/plan.js'
import { project } from '../../plan/projection.js'
import type { Part, Scannable, ScanRequest } from '../../read/scan/parts.js'
import { scan } from '../../read/scan/scan.js'
import { withoutNulls } from '../../table/assemble.js'
import type { ColumnChunk, FixedChunk } from '../../table/chunk.js'
import type { RowOrigin } from '../../table/origin.js'
import { forEachBlock } from '../values.js'
import { FirstRows } from './first-rows.js'
import { withoutLateRowGroups } from './row-group-bounds.js'
import { SortKeys } from './sort-keys.js'

function withPlan(source: Scannable, change: (parts: Part[]) => Part[]): Scannable {
  const { name, columns, footer, closed } = source
  return {
    name,
    columns,
    footer,
    closed,
    get rowGroupCount() {
      return source.rowGroupCount
    },
    plan: async (request, signal) => change(await source.plan({ ...request, rows: undefined }, signal)),
  }
}

const chunkOf = (values: Float64Array): ColumnChunk => ({
  layout: 'fixed',
  ...withoutNulls(values.length),
  values,
  stride: 1,
})

/** The numbers of the first `rowCount` rows, in each file that has some. */
async function findFirstRows(
  source: Scannable,
  request: ScanRequest,
  rowCount: number,
): Promise<Map<Footer, number[]>> {
  const { orderBy = [] } = request.options
  const fields = project(source.columns, SortKeys.namesOf(orderBy))
  const keys = new SortKeys(fields, orderBy)
  const narrowed = withPlan(source, parts =>
    keys.keys[0] ? withoutLateRowGroups(parts, keys.keys[0], rowCount) : parts,
  )
  const first = new FirstRows(keys, rowCount)
  const footers: Footer[] = []
  for await (const batch of scan(narrowed, { ...request, fields }, batch => batch)) {
    const origin = batch.origin as RowOrigin
    if (footers.at(-1) !== origin.footer) footers.push(origin.footer)
    await forEachBlock(batch, (block, start) =>
      first.add(keys.before(block, []), slots => {
        const rowNumbers = origin.rowNumbers(start, start + block.rowCount)
        const picked = new Float64Array(slots).map(slot => rowNumbers[slot])
        return [chunkOf(new Float64Array(slots.length).fill(footers.length - 1)), chunkOf(picked)]
      }),
    )
  }
  const found = await first.finish()
  const [files = [], rows = []] = (found ? keys.without(found).columns : []).map(
    chunk => (chunk as FixedChunk).values as Float64Array,
  )
  const rowsOf = new Map(footers.map((footer): [Footer, number[]] => [footer, []]))
  for (const [index, file] of files.entries()) rowsOf.get(footers[file])?.push(rows[index])
  return rowsOf
}

/** A source of just the first `rowCount` rows by `orderBy`, still in file order. */
export async function winnersOf(source: Scannable, request: ScanRequest, rowCount: number): Promise<Scannable> {
  const rowsOf = await findFirstRows(source, request, rowCount)
  return withPlan(source, parts =>
    parts.map(part => {
      const rows = Float64Array.from(rowsOf.get(part.file.footer) ?? []).sort()
      return { ...part, filtering: undefined, plans: planRows(part.file.footer, rows) }
    }),
  )
}
