// One read, from its plan to batches in order.
import { throwIfAborted, unlessAborted } from '../abort.js'
import { MAX_OFFSET } from '../backend/contract.js'
import { placed } from '../errors.js'
import { leastRowBytes } from '../plan/slices.js'
import { type Batch, byteArrayBytes } from '../table/chunk.js'
import { loadGeoJson } from '../table/scalars.js'
import { prepareValues } from '../table/values.js'
import { beginRead, type Read } from './context.js'
import { checkLimit } from './limits.js'
import type { Part, Scannable, ScanRequest } from './parts.js'
import { runAhead } from './pipeline.js'
import { blame, type Outcome, planTasks } from './tasks.js'

const MIB = 2 ** 20
const STREAMING = { sliceBytes: 32 * MIB, budgetBytes: 48 * MIB, byteLimit: 64 * MIB }
const COLLECTING = { sliceBytes: 256 * MIB, budgetBytes: 256 * MIB, byteLimit: MAX_OFFSET }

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

/** Returns what adds to a running estimate of the table's size, and throws once that is over the limit. */
function sizeMeter({ options, isStreaming }: ScanRequest): (byteLength: number) => void {
  const advice = 'Read fewer columns or rows, or use batches(). '
  let total = 0
  return byteLength => {
    total += byteLength
    if (!isStreaming) checkLimit(options.limits, 'decodedBytes', total, 'The table would take at least', advice)
  }
}

async function* run(source: Scannable, request: ScanRequest, read: Read): AsyncGenerator<Batch> {
  const { fields, options, stats, isStreaming, rows } = request
  const { signal } = read
  const byteLimit = Math.min((isStreaming ? STREAMING : COLLECTING).byteLimit, options.limits.decodedBytes)
  const contextOf = await read.contexts({ byteLimit, isRandomAccess: !!rows })
  await unlessAborted(prepareValues(fields), signal)
  if (options.geometry === 'geojson') await loadGeoJson()
  const parts = await unlessAborted(source.plan(request, signal), signal)
  const plans = parts.flatMap(part => part.plans)
  const isFiltered = parts.some(part => part.filtering)
  stats.rowGroupsSkipped = source.rowGroupCount - plans.length
  const totalRows = plans.reduce((sum, { start, end }) => sum + end - start, 0)
  if (!isFiltered) sizeMeter(request)((rows?.length ?? totalRows) * leastRowBytes(fields))

  // With a filter, a limit may be reached anywhere, so little is done ahead at first.
  const { limit = Number.POSITIVE_INFINITY } = options
  const startsSlowly = isFiltered && Number.isFinite(limit)
  const { sliceBytes, budgetBytes } = isStreaming || startsSlowly ? STREAMING : COLLECTING
  const tasks = planTasks(parts, contextOf, {
    options,
    rowGroupCount: plans.length,
    sliceBytes,
    charge: sizeMeter(request),
  })
  const chargeExpanded = sizeMeter(request)
  let [rowsRead, rowsFound] = [0, 0]
  for await (const { part, coveredRows, outcome } of runAhead(tasks, { budgetBytes, startsSlowly, signal })) {
    rowsRead += coveredRows
    options.onProgress?.({ rowsRead, totalRows, bytesRead: stats.bytesRead })
    for await (const batch of Array.isArray(outcome) ? batchesOf(outcome, part, signal) : [outcome]) {
      for (const chunk of batch.columns) chargeExpanded(byteArrayBytes(chunk))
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
