// One read, from its plan to batches in order.
import { throwIfAborted, unlessAborted } from '../abort.js'
import { MAX_OFFSET } from '../backend/contract.js'
import { placed } from '../errors.js'
import { leastRowBytes } from '../plan/slices.js'
import type { Batch } from '../table/chunk.js'
import { loadGeoJson } from '../table/scalars.js'
import { prepareValues } from '../table/values.js'
import { checkTableBytes, isStrict, Meter } from './budget.js'
import { beginRead, type Read } from './context.js'
import { checkLimit } from './limits.js'
import type { Part, Scannable, ScanRequest } from './parts.js'
import { runAhead } from './pipeline.js'
import { blame, type Outcome, planTasks } from './tasks.js'

const MIB = 2 ** 20
const STREAMING = { sliceBytes: 32 * MIB, budgetBytes: 48 * MIB, byteLimit: 64 * MIB }
const COLLECTING = { sliceBytes: 256 * MIB, budgetBytes: 256 * MIB, byteLimit: MAX_OFFSET }

/** No page has to back the rows of a file without columns. */
const EMPTY_ROW_BYTES = 16

function handOver({ file, adapt }: Part, batch: Batch): Batch | Promise<Batch> {
  file.source.checkUnchanged?.()
  return adapt?.(batch).catch(error => Promise.reject(blame(file, error))) ?? batch
}

async function* batchesOf(outcome: Outcome, part: Part, signal: AbortSignal): AsyncGenerator<Batch> {
  if (!Array.isArray(outcome)) yield outcome
  else {
    for (const readPart of outcome) {
      const inner = await unlessAborted(readPart(), signal).catch(error => Promise.reject(blame(part.file, error)))
      yield* batchesOf(inner, part, signal)
    }
  }
}

/** Refuses at once what the footers alone show to be too much. */
function checkPlan(parts: Part[], { fields, options: { limits }, isStreaming }: ScanRequest, rowCount: number): void {
  for (const { file } of parts) {
    const { leaves, rowCount: claimed } = file.footer
    const what = `The file has no columns, and its ${claimed} rows count as`
    if (leaves.length === 0) checkLimit(limits, 'decodedBytes', claimed * EMPTY_ROW_BYTES, what)
  }
  if (isStreaming || parts.some(part => part.filtering)) return
  checkTableBytes(limits, rowCount * Math.max(leastRowBytes(fields), 1 / 8))
}

async function* run(source: Scannable, request: ScanRequest, read: Read): AsyncGenerator<Batch> {
  const { fields, options, stats, isStreaming, rows } = request
  const { signal } = read
  const { limits } = options
  const byteLimit = Math.min((isStreaming ? STREAMING : COLLECTING).byteLimit, Math.ceil(limits.decodedBytes / 8))
  const tableMeter = (): Meter | undefined => (isStreaming ? undefined : new Meter(limits, checkTableBytes))
  const contextOf = await read.contexts({ byteLimit, isRandomAccess: !!rows, table: tableMeter() })
  await unlessAborted(prepareValues(fields), signal)
  if (options.geometry === 'geojson') await loadGeoJson()
  const parts = await unlessAborted(source.plan(request, signal), signal)
  const plans = parts.flatMap(part => part.plans)
  const isFiltered = parts.some(part => part.filtering)
  stats.rowGroupsSkipped = source.rowGroupCount - plans.length
  const totalRows = plans.reduce((sum, { start, end }) => sum + end - start, 0)
  checkPlan(parts, request, rows?.length ?? totalRows)

  // With a filter, a limit may be reached anywhere, so little is done ahead at first.
  const { limit = Number.POSITIVE_INFINITY } = options
  const startsSlowly = isFiltered && Number.isFinite(limit)
  const sizes = isStreaming || startsSlowly ? STREAMING : COLLECTING
  // Any slice may prove as large as the limit, whatever the footer says.
  const budgetBytes = isStrict(limits) ? 0 : sizes.budgetBytes
  const tasks = planTasks(parts, contextOf, {
    options,
    rowGroupCount: plans.length,
    sliceBytes: Math.min(sizes.sliceBytes, limits.decodedBytes / 8),
    estimate: tableMeter(),
  })
  let [rowsRead, rowsFound] = [0, 0]
  for await (const { part, coveredRows, outcome } of runAhead(tasks, { budgetBytes, startsSlowly, signal })) {
    rowsRead += coveredRows
    options.onProgress?.({ rowsRead, totalRows, bytesRead: stats.bytesRead })
    for await (const batch of Array.isArray(outcome) ? batchesOf(outcome, part, signal) : [outcome]) {
      rowsFound += batch.rowCount
      yield handOver(part, batch)
    }
    throwIfAborted(signal)
    if (rowsFound >= limit) break
  }
  for (const { file } of parts) file.source.checkUnchanged?.()
  stats.rowGroupsSkipped = source.rowGroupCount - stats.rowGroupsRead
}

export async function* scan(source: Scannable, request: ScanRequest): AsyncGenerator<Batch> {
  const read = beginRead(source.closed, request.options, request.stats)
  try {
    yield* run(source, request, read)
  } catch (error) {
    throw placed(error, { source: source.name })
  } finally {
    read.end()
  }
}
