// One read, from its plan to batches in file order.

import { throwIfAborted, unlessAborted } from '../abort.js'
import { MAX_OFFSET } from '../backend/contract.js'
import { placed } from '../errors.js'
import type { Field } from '../format/fields.js'
import { lazy } from '../lazy.js'
import { planRange, planRows, type RowGroupPlan } from '../plan/plan.js'
import { leastRowBytes } from '../plan/slices.js'
import { byteArrayBytes } from '../table/chunk.js'
import type { ReadStats } from '../table/table.js'
import { beginRead, type OpenFile, type ReadContext } from './context.js'
import type { Filtering } from './filtering.js'
import { checkLimit } from './limits.js'
import type { ResolvedOptions } from './options.js'
import { runAhead } from './pipeline.js'
import { type Batch, type Outcome, planTasks } from './tasks.js'

export interface ScanRequest {
  fields: Field[]
  options: ResolvedOptions
  stats: ReadStats
  /** Whether the consumer lets go of each batch before it takes many more. */
  isStreaming: boolean
  /** Ascending row numbers without repeats, in place of `filter`, `offset` and `limit`. */
  rows?: Float64Array
}

const loadFiltering = lazy(() => import('./filtering.js'))

const MIB = 2 ** 20
const STREAMING = { sliceBytes: 32 * MIB, budgetBytes: 48 * MIB, byteLimit: 64 * MIB }
const COLLECTING = { sliceBytes: 256 * MIB, budgetBytes: 256 * MIB, byteLimit: MAX_OFFSET }

async function* batchesOf(outcome: Outcome, signal: AbortSignal): AsyncGenerator<Batch> {
  if (!Array.isArray(outcome)) yield outcome
  else for (const readPart of outcome) yield* batchesOf(await unlessAborted(readPart(), signal), signal)
}

/** Returns what adds to a running estimate of the table's size, and throws once that is over the limit. */
function sizeMeter({ options, isStreaming }: ScanRequest): (byteLength: number) => void {
  const advice = 'Read fewer columns or rows, or use batches(). '
  let total = 0
  return byteLength => {
    total += byteLength
    if (!isStreaming) checkLimit(options.limits, 'decodedBytes', total, 'The table would take at least', advice)
  }
}

function plan({ footer }: OpenFile, { options, rows }: ScanRequest, filtering: Filtering | undefined): RowGroupPlan[] {
  if (rows) return planRows(footer, rows)
  if (!filtering) return planRange(footer, options.offset, options.limit)
  return options.limit === 0 ? [] : planRange(footer).filter(({ rowGroup }) => filtering.passesStatistics(rowGroup))
}

async function* run(context: ReadContext, request: ScanRequest): AsyncGenerator<Batch> {
  const { file, options, stats, signal } = context
  const { fields, isStreaming } = request
  const filtering = options.filter && new (await loadFiltering()).Filtering(file.footer, options)
  const plans = plan(file, request, filtering)
  const rowGroupCount = file.footer.rowGroups.length
  stats.rowGroupsSkipped = rowGroupCount - plans.length
  const totalRows = plans.reduce((sum, { start, end }) => sum + end - start, 0)
  if (!filtering) sizeMeter(request)((request.rows?.length ?? totalRows) * leastRowBytes(fields))

  // With a filter, a limit may be reached anywhere, so little is done ahead at first.
  const { limit = Number.POSITIVE_INFINITY } = options
  const startsSlowly = !!filtering && Number.isFinite(limit)
  const { sliceBytes, budgetBytes } = isStreaming || startsSlowly ? STREAMING : COLLECTING
  const tasks = planTasks(context, { fields, plans, filtering, sliceBytes, charge: sizeMeter(request) })
  const chargeExpanded = sizeMeter(request)
  let [rowsRead, rowsFound] = [0, 0]
  for await (const { coveredRows, outcome } of runAhead(tasks, { budgetBytes, startsSlowly, signal })) {
    rowsRead += coveredRows
    options.onProgress?.({ rowsRead, totalRows, bytesRead: stats.bytesRead })
    for await (const batch of batchesOf(outcome, signal)) {
      for (const chunk of batch.columns) chargeExpanded(byteArrayBytes(chunk))
      file.source.checkUnchanged?.()
      rowsFound += batch.rowCount
      yield batch
    }
    throwIfAborted(signal)
    if (rowsFound >= limit) break
  }
  file.source.checkUnchanged?.()
  stats.rowGroupsSkipped = rowGroupCount - stats.rowGroupsRead
}

/** A file that was rewritten looks damaged, but the change is the cause. */
function blame(file: OpenFile, error: unknown): unknown {
  try {
    file.source.checkUnchanged?.()
    return error
  } catch (change) {
    return change
  }
}

export async function* scan(file: OpenFile, request: ScanRequest): AsyncGenerator<Batch> {
  const { options, stats, isStreaming, rows } = request
  const byteLimit = Math.min((isStreaming ? STREAMING : COLLECTING).byteLimit, options.limits.decodedBytes)
  const read = beginRead(file, options, stats)
  try {
    yield* run(await read.context({ byteLimit, isRandomAccess: !!rows }), request)
  } catch (error) {
    throw placed(blame(file, error), { source: file.source.name })
  } finally {
    read.end()
  }
}
