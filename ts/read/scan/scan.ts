// One read, from its plan to batches in order.

import { MAX_OFFSET } from '../../backend/contract.js'
import { leastRowBytes } from '../../plan/slices.js'
import { throwIfAborted, unlessAborted } from '../../support/abort.js'
import { placed } from '../../support/errors.js'
import { checkLimit } from '../../support/limits.js'
import type { Soon } from '../../support/promises.js'
import { sum } from '../../support/sum.js'
import type { Batch } from '../../table/chunk.js'
import { loadGeoJson } from '../../table/scalars.js'
import { prepareValues } from '../../table/values.js'
import { checkTableBytes, isStrict, Meter } from '../chunk/budget.js'
import { beginRead, type Read } from '../file/context.js'
import type { Part, Scannable, ScanRequest } from './parts.js'
import { Pipeline } from './pipeline.js'
import { blame, type Outcome, type SliceResult, SliceTasks } from './tasks.js'

const MIB = 2 ** 20
const STREAMING = { sliceBytes: 32 * MIB, budgetBytes: 48 * MIB, byteLimit: 64 * MIB }
const COLLECTING = { sliceBytes: 256 * MIB, budgetBytes: 256 * MIB, byteLimit: MAX_OFFSET }

const ONE_THREAD_BUDGET_BYTES = 8 * MIB

/** No page has to back the rows of a file without columns. */
const EMPTY_ROW_BYTES = 16

function handOver({ file, adapt }: Part, batch: Batch): Soon<Batch> {
  file.source.checkUnchanged?.()
  return adapt?.(batch).catch(error => Promise.reject(blame(file, error))) ?? batch
}

async function* batchesOf(outcome: Outcome, part: Part, signal: AbortSignal): AsyncGenerator<Batch> {
  if (!Array.isArray(outcome)) yield handOver(part, outcome)
  else {
    for (const readPart of outcome) {
      const inner = await unlessAborted(readPart(), signal).catch(error => Promise.reject(blame(part.file, error)))
      yield* batchesOf(inner, part, signal)
    }
  }
}

/** Whether its batch can be handed over with no more work. */
const isFinished = ({ part, outcome }: SliceResult): boolean => !part.adapt && !Array.isArray(outcome)

/** Refuses at once what the footers alone show to be too much. */
function checkPlan(parts: Part[], { fields, options: { limits }, isStreaming }: ScanRequest, rowCount: number): void {
  for (const { file } of parts) {
    const { leaves, rowCount: claimed } = file.footer
    if (leaves.length > 0) continue
    const what = `The file has no columns, and its ${claimed} rows count as`
    checkLimit(limits, 'decodedBytes', claimed * EMPTY_ROW_BYTES, what)
  }
  if (isStreaming || parts.some(part => part.filtering)) return
  checkTableBytes(limits, rowCount * Math.max(leastRowBytes(fields), 1 / 8))
}

async function start(source: Scannable, request: ScanRequest, read: Read) {
  const { fields, options, stats, isStreaming, rows } = request
  const { signal } = read
  const { limits } = options
  const byteLimit = Math.min((isStreaming ? STREAMING : COLLECTING).byteLimit, Math.ceil(limits.decodedBytes / 8))
  const tableMeter = (): Meter | undefined => (isStreaming ? undefined : new Meter(limits, checkTableBytes))
  const { backend, contextOf } = await read.contexts({ byteLimit, isRandomAccess: !!rows, table: tableMeter() })
  await unlessAborted(prepareValues(fields), signal)
  if (options.geometry === 'geojson') await loadGeoJson()
  const parts = await unlessAborted(source.plan(request, signal), signal)
  const plans = parts.flatMap(part => part.plans)
  const isFiltered = parts.some(part => part.filtering)
  stats.rowGroupsSkipped = source.rowGroupCount - plans.length
  const totalRows = sum(plans, ({ start, end }) => end - start)
  checkPlan(parts, request, rows?.length ?? totalRows)

  // With a filter, a limit may be reached anywhere, so little is done ahead at first.
  const { limit = Number.POSITIVE_INFINITY } = options
  const startsSlowly = isFiltered && Number.isFinite(limit)
  const sizes = isStreaming || startsSlowly ? STREAMING : COLLECTING
  // Any slice may prove as large as the limit, whatever the footer says. And what one thread fetches from nearby, far
  // ahead of its own decoding, only leaves the processor's cache.
  const isAlone = backend.threads === 1 && !parts.some(({ file }) => file.source.costs.isRemote)
  const budgetBytes = isStrict(limits) ? 0 : isAlone ? ONE_THREAD_BUDGET_BYTES : sizes.budgetBytes
  const tasks = new SliceTasks(parts, contextOf, {
    options,
    rowGroupCount: plans.length,
    sliceBytes: Math.min(sizes.sliceBytes, limits.decodedBytes / 8),
    estimate: tableMeter(),
  })
  return { parts, totalRows, pipeline: new Pipeline(tasks, { budgetBytes, startsSlowly, signal }) }
}

/** Yields as many batches at a time as are finished, since a step of a generator costs more than a small batch does. */
export async function* scan(source: Scannable, request: ScanRequest): AsyncGenerator<Batch[]> {
  const { options, stats } = request
  const { limit = Number.POSITIVE_INFINITY, onProgress } = options
  const read = beginRead(source.closed, options, stats)
  try {
    const { parts, totalRows, pipeline } = await start(source, request, read)
    let [rowsRead, rowsFound] = [0, 0]
    const begin = ({ coveredRows }: SliceResult): void => {
      rowsRead += coveredRows
      onProgress?.({ rowsRead, totalRows, bytesRead: stats.bytesRead })
    }
    const finish = (result: SliceResult): Batch => {
      begin(result)
      rowsFound += (result.outcome as Batch).rowCount
      return handOver(result.part, result.outcome as Batch) as Batch
    }
    while (rowsFound < limit) {
      const results = await pipeline.take()
      if (results.length === 0) break
      if (results.every(isFinished)) yield results.map(finish)
      else {
        for (const result of results) {
          begin(result)
          for await (const batch of batchesOf(result.outcome, result.part, read.signal)) {
            rowsFound += batch.rowCount
            yield [batch]
          }
        }
      }
      throwIfAborted(read.signal)
    }
    for (const { file } of parts) file.source.checkUnchanged?.()
    stats.rowGroupsSkipped = source.rowGroupCount - stats.rowGroupsRead
  } catch (error) {
    throw placed(error, { source: source.name })
  } finally {
    read.end()
  }
}
