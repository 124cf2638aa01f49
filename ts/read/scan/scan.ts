// One read, from its plan to batches in order.

import { MAX_OFFSET } from '../../backend/contract.js'
import { leastRowBytes } from '../../plan/slices.js'
import { throwIfAborted, unlessAborted } from '../../support/abort.js'
import { placed } from '../../support/errors.js'
import { checkLimit } from '../../support/limits.js'
import { sum } from '../../support/sum.js'
import { loadGeoJson } from '../../table/scalars.js'
import { prepareValues } from '../../table/values.js'
import { checkTableBytes, Meter, reservesExpansion } from '../chunk/budget.js'
import { beginRead, contextOf, placedInFile, type Read, type SharedContext } from '../file/context.js'
import type { Part, Reducer, Scannable, ScanRequest } from './parts.js'
import { runAhead, type Task } from './pipeline.js'
import { type Outcome, Slices, type Slicing } from './slices.js'
import { Window } from './window.js'

const MIB = 2 ** 20
const STREAMING = { sliceBytes: 32 * MIB, budgetBytes: 48 * MIB, byteLimit: 64 * MIB }
const COLLECTING = { sliceBytes: 256 * MIB, budgetBytes: 256 * MIB, byteLimit: MAX_OFFSET }

const ONE_THREAD_BUDGET_BYTES = 8 * MIB
/** More would keep no thread busier, and their objects would live long enough to burden the garbage collector. */
const LOCAL_SLICES_PER_THREAD = 16

/** No page has to back the rows of a file without columns. */
const EMPTY_ROW_BYTES = 16

interface SliceResult<T> {
  part: Part
  /** How many rows the slice spans, wanted or not. */
  coveredRows: number
  outcome: Outcome<T>
}

/** The slices of all the parts, in order. A row group is planned only when its turn comes. */
function* tasksOf<T>(parts: Part[], shared: SharedContext, slicing: Slicing<T>): Generator<Task<SliceResult<T>>> {
  for (const part of parts) {
    const context = contextOf(shared, part.file)
    const fail = (error: unknown): never => {
      throw placedInFile(part.file, error)
    }
    try {
      for (const plan of part.plans) {
        const slices = new Slices(context, part, plan, slicing)
        for (let start = plan.start; start < plan.end; start += slices.rowCount) {
          const range = { start, end: Math.min(start + slices.rowCount, plan.end) }
          const finish = (outcome: Outcome<T>): SliceResult<T> => ({ part, coveredRows: range.end - start, outcome })
          yield { bytes: slices.bytesOf(range), start: () => slices.read(range).then(finish, fail) }
        }
      }
    } catch (error) {
      fail(error)
    }
  }
}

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

async function start<T>(source: Scannable, request: ScanRequest, reduce: Reducer<T>, read: Read) {
  const { fields, options, stats, isStreaming, rows } = request
  const { signal } = read
  const { limits } = options
  const byteLimit = Math.min((isStreaming ? STREAMING : COLLECTING).byteLimit, Math.ceil(limits.decodedBytes / 8))
  const tableMeter = (): Meter | undefined => (isStreaming ? undefined : new Meter(limits, checkTableBytes))
  const shared = await read.contexts({ byteLimit, isRandomAccess: !!rows, table: tableMeter() })
  const { backend } = shared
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
  const isRemote = parts.some(({ file }) => file.source.costs.isRemote)
  // With one thread, local bytes that are fetched far ahead would leave the processor's cache before they are decoded.
  const isAlone = backend.threads === 1 && !isRemote
  const mostTasks = isRemote ? Number.POSITIVE_INFINITY : LOCAL_SLICES_PER_THREAD * backend.threads
  // Under a lowered limit little runs ahead, since any slice may prove as large as the limit, whatever the footer says.
  const budgetBytes = reservesExpansion(limits) ? 0 : isAlone ? ONE_THREAD_BUDGET_BYTES : sizes.budgetBytes
  const tasks = tasksOf(parts, shared, {
    threadsPerRowGroup:
      (request.sliceThreads ?? Math.min(options.threads ?? backend.threads, backend.threads)) / plans.length,
    sliceBytes: Math.min(sizes.sliceBytes, limits.decodedBytes / 8),
    rowBytes: leastRowBytes(fields),
    estimate: tableMeter(),
    window: new Window(options.offset, limit),
    reduce,
  })
  return {
    parts,
    totalRows,
    results: runAhead(tasks, { budgetBytes, mostTasks, startsSlowly, splitsBursts: !isRemote, signal }),
  }
}

/** Yields what `reduce` makes of each batch, in the order of the rows. */
export async function* scan<T>(source: Scannable, request: ScanRequest, reduce: Reducer<T>): AsyncGenerator<T> {
  const { options, stats } = request
  const { limit = Number.POSITIVE_INFINITY, onProgress } = options
  const read = beginRead(source.closed, options, stats)
  try {
    const { parts, totalRows, results } = await start(source, request, reduce, read)
    let [rowsRead, rowsFound] = [0, 0]
    for await (const { part, coveredRows, outcome: first } of results) {
      rowsRead += coveredRows
      onProgress?.({ rowsRead, totalRows, bytesRead: stats.bytesRead })
      const pending: (() => Promise<Outcome<T>>)[] = []
      for (let outcome = first; ; ) {
        if (Array.isArray(outcome)) pending.unshift(...outcome)
        else {
          part.file.source.checkUnchanged?.()
          rowsFound += outcome.rowCount
          yield outcome.reduced
        }
        const readRest = pending.shift()
        if (!readRest) break
        outcome = await unlessAborted(readRest(), read.signal).catch(error =>
          Promise.reject(placedInFile(part.file, error)),
        )
      }
      throwIfAborted(read.signal)
      if (rowsFound >= limit) break
    }
    for (const { file } of parts) file.source.checkUnchanged?.()
    stats.rowGroupsSkipped = source.rowGroupCount - stats.rowGroupsRead
  } catch (error) {
    throw placed(error, { source: source.name })
  } finally {
    read.end()
  }
}
