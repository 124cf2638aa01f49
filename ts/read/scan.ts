// One read, from its plan to batches in file order.
import { onAbort, throwIfAborted } from '../abort.js'
import type { Backend } from '../backend/contract.js'
import { selectBackend } from '../backend/select.js'
import { ParquetError, placed } from '../errors.js'
import type { Field } from '../format/fields.js'
import { Fetcher } from '../io/fetcher.js'
import { chunksOf, planRows, type RowGroupPlan } from '../plan/plan.js'
import { cutRange, decodedBytes } from '../plan/slices.js'
import { type Limiter, limitConcurrency } from '../promises.js'
import type { ColumnChunk } from '../table/chunk.js'
import type { ReadStats } from '../table/table.js'
import type { OpenFile, ReadContext } from './context.js'
import { checkLimit } from './limits.js'
import type { ResolvedOptions } from './options.js'
import { runAhead, type Task } from './pipeline.js'
import { RowGroupReader } from './row-group-reader.js'

export interface Batch {
  rowCount: number
  columns: ColumnChunk[][]
}

export interface ScanRequest {
  fields: Field[]
  options: ResolvedOptions
  stats: ReadStats
  /** Whether the consumer lets go of each batch before it takes many more. */
  isStreaming: boolean
}

const MIB = 2 ** 20
const STREAMING = { sliceBytes: 32 * MIB, budgetBytes: 48 * MIB }
const COLLECTING = { sliceBytes: 256 * MIB, budgetBytes: 256 * MIB }
/** Charged for each job, so that a burst of tiny ones does not hold up the event loop. */
const JOB_BYTES = MIB / 2

function createContext(
  file: OpenFile,
  { options, stats }: ScanRequest,
  backend: Backend,
  signal: AbortSignal,
): ReadContext {
  // Unless the caller asks for fewer threads, jobs wait in the back end, where a thread finds the next one at once.
  const { threads = backend.threads } = options
  const limit = limitConcurrency(threads < backend.threads ? threads : 64 * backend.threads)
  const onThread: Limiter = work =>
    limit(() => {
      throwIfAborted(signal)
      return work()
    })
  return {
    file,
    options,
    backend,
    stats,
    onThread,
    fetcher: new Fetcher(file.source, { signal, traffic: stats }, backend),
  }
}

function* planTasks(context: ReadContext, plans: RowGroupPlan[], request: ScanRequest): Generator<Task<Batch>> {
  const { file, options, backend, stats } = context
  const { fields, isStreaming } = request
  const { sliceBytes } = isStreaming ? STREAMING : COLLECTING
  const threads = Math.min(options.threads ?? backend.threads, backend.threads) / plans.length
  let totalBytes = 0
  for (const plan of plans) {
    const chunks = chunksOf(file.footer, plan.rowGroup, fields)
    totalBytes += decodedBytes(chunks, plan)
    if (!isStreaming)
      checkLimit(
        options.limits,
        'decodedBytes',
        totalBytes,
        'The table would take at least',
        'Read fewer columns or rows, or use batches(). ',
      )
    const reader = new RowGroupReader(context, plan.rowGroup, chunks)
    for (const range of cutRange(plan, chunks, { sliceBytes, threads })) {
      const start = async (): Promise<Batch> => {
        if (range.start === plan.start) stats.rowGroupsRead++
        return { rowCount: range.end - range.start, columns: await reader.read(fields, range) }
      }
      yield { bytes: Math.max(decodedBytes(chunks, range), (chunks.length + 1) * JOB_BYTES), start }
    }
  }
}

export async function* scan(file: OpenFile, request: ScanRequest): AsyncGenerator<Batch> {
  const { options, stats } = request
  const ending = new AbortController()
  const listeners = [options.signal, file.closed].map(signal => onAbort(signal, error => ending.abort(error)))
  try {
    throwIfAborted(ending.signal)
    const context = createContext(file, request, await selectBackend(options.backend ?? 'auto'), ending.signal)
    const plans = planRows(file.footer, options.offset ?? 0, options.limit ?? Number.POSITIVE_INFINITY)
    stats.rowGroupsSkipped = file.footer.rowGroups.length - plans.length
    const totalRows = plans.reduce((sum, { start, end }) => sum + end - start, 0)
    const { budgetBytes } = request.isStreaming ? STREAMING : COLLECTING
    let rowsRead = 0
    for await (const batch of runAhead(planTasks(context, plans, request), budgetBytes, ending.signal)) {
      rowsRead += batch.rowCount
      options.onProgress?.({ rowsRead, totalRows, bytesRead: stats.bytesRead })
      yield batch
      throwIfAborted(ending.signal)
    }
  } catch (error) {
    throw placed(error, { source: file.source.name })
  } finally {
    for (const stopListening of listeners) stopListening()
    ending.abort(READ_ENDED)
  }
}

/** Stops what ran ahead; no caller sees it. */
const READ_ENDED = new ParquetError('ABORTED', 'The read has ended.')
