// A read of the first rows decodes only the keys of all the others.
import type { QueryKernels } from '../../backend/query-contract.js'
import type { Field } from '../../format/fields.js'
import type { Footer } from '../../format/footer.js'
import type { Key } from '../../format/order.js'
import { planRows, type RowGroupPlan } from '../../plan/plan.js'
import { project } from '../../plan/projection.js'
import type { ResolvedOptions } from '../../read/file/options.js'
import type { SelectionOrigin } from '../../read/scan/origin.js'
import type { Part, Scannable, ScanRequest } from '../../read/scan/parts.js'
import { scan } from '../../read/scan/scan.js'
import { unlessAborted } from '../../support/abort.js'
import { sum } from '../../support/sum.js'
import type { Batch, FixedChunk } from '../../table/chunk.js'
import type { SortKey } from '../../write/sort/sort-order.js'
import { keyAt } from '../column-source.js'
import { withKernels } from '../kernels.js'
import { withPlan } from '../with-plan.js'
import { FirstRows } from './first-rows.js'
import { chunkOf, placeKey } from './places.js'
import { RowGroupQueue } from './row-group-queue.js'
import { keyNamesOf, type OrderKey, orderKeysOf } from './sort-keys.js'

/** Row groups are not read in file order, so ties are settled by two more columns: the file's position, and the row's. */
const placeKeys = (fields: Field[]): SortKey[] => [placeKey(fields.length), placeKey(fields.length + 1)]

/** Undefined for a null. */
const lastKeyOf = (batch: Batch, { field, vectorIn }: OrderKey): Key | undefined =>
  keyAt(field, vectorIn(batch), batch.rowCount - 1) ?? undefined

/** Several scans report their progress as one. */
function progressOver(
  plans: RowGroupPlan[],
  { onProgress }: ResolvedOptions,
): (later: RowGroupPlan[]) => ResolvedOptions['onProgress'] {
  const rowsOf = (some: RowGroupPlan[]): number => sum(some, ({ start, end }) => end - start)
  const totalRows = rowsOf(plans)
  return later => {
    const rowsLater = rowsOf(later)
    return (
      onProgress &&
      (now => onProgress({ ...now, totalRows, rowsRead: totalRows - rowsLater - now.totalRows + now.rowsRead }))
    )
  }
}

/** The numbers of the first `rowCount` rows, in each file that has some. */
async function findFirstRows(
  kernels: QueryKernels,
  source: Scannable,
  request: ScanRequest,
  parts: Part[],
  rowCount: number,
): Promise<Map<Footer, number[]>> {
  const { fields, options, stats } = request
  const keys = orderKeysOf(fields, options.orderBy ?? [])
  const first = new FirstRows(kernels, [...keys, ...placeKeys(fields)], rowCount)
  const positions = new Map(parts.map(({ file }, position) => [file.footer, position]))
  const reduce = async (all: Batch): Promise<Batch> => {
    const origin = all.origin as SelectionOrigin
    const { batch, slots } = await first.narrow(all, keys)
    const files = new Float64Array(batch.rowCount).fill(positions.get(origin.footer) as number)
    const rows = slots ? origin.rowNumbersAt(slots) : origin.rowNumbers(0, batch.rowCount)
    return { rowCount: batch.rowCount, columns: [...batch.columns, chunkOf(files), chunkOf(rows)] }
  }

  const queue = new RowGroupQueue(parts, keys[0], rowCount)
  const progressBefore = progressOver(queue.plans, options)
  let found: Batch | undefined
  for (let round = queue.takeEarliest(); round.length > 0; ) {
    const [scanned, onProgress] = [round, progressBefore(queue.plans)]
    const narrowed = withPlan(source, async () => scanned)
    for await (const batch of scan(narrowed, { ...request, options: { ...options, onProgress } }, reduce))
      await first.add(batch)
    found = await first.soFar()
    round = found?.rowCount === rowCount ? queue.takeUpTo(lastKeyOf(found, keys[0])) : queue.takeEarliest()
  }
  stats.rowGroupsSkipped = source.rowGroupCount - stats.rowGroupsRead

  const [files = [], rows = []] =
    found?.columns.slice(-2).map(chunk => (chunk as FixedChunk).values as Float64Array) ?? []
  const rowsOf = new Map(parts.map(({ file }): [Footer, number[]] => [file.footer, []]))
  for (const [index, position] of files.entries()) rowsOf.get(parts[position].file.footer)?.push(rows[index])
  return rowsOf
}

/** A source of just the first `rowCount` rows by `orderBy`, still in file order. */
export async function winnersOf(source: Scannable, request: ScanRequest, rowCount: number): Promise<Scannable> {
  const ofKeys = { ...request, fields: project(source.columns, keyNamesOf(request.options.orderBy ?? [])) }
  const rowsOf = await withKernels(source, request, async (kernels, signal) =>
    findFirstRows(kernels, source, ofKeys, await unlessAborted(source.plan(ofKeys, signal), signal), rowCount),
  )
  return withPlan(source, async (asked, signal) =>
    (await source.plan({ ...asked, rows: undefined }, signal)).map(part => {
      const rows = Float64Array.from(rowsOf.get(part.file.footer) ?? []).sort()
      return { ...part, filtering: undefined, plans: planRows(part.file.footer, rows) }
    }),
  )
}
