// One read, from its plan to batches in file order.
import { onAbort, throwIfAborted, unlessAborted } from '../abort.js'
import { type Backend, MAX_OFFSET } from '../backend/contract.js'
import { selectBackend } from '../backend/select.js'
import { ParquetError, placed } from '../errors.js'
import type { Field } from '../format/fields.js'
import { Fetcher } from '../io/fetcher.js'
import { chunksOf, planRows, type RowGroupPlan } from '../plan/plan.js'
import { cutRange, decodedBytes, type RowRange } from '../plan/slices.js'
import { type Limiter, limitConcurrency } from '../promises.js'
import { byteArrayBytes, type ColumnChunk } from '../table/chunk.js'
import type { ReadStats } from '../table/table.js'
import type { OpenFile, ReadContext } from './context.js'
import { TooLargeError } from './faults.js'
import { checkLimit } from './limits.js'
import type { ResolvedOptions } from './options.js'
import { runAhead, type Task } from './pipeline.js'
import { RowGroupReader } from './row-group-reader.js'

export interface Batch {
  rowCount: number
  columns: ColumnChunk[]
}

/** A batch, or else the ways to get its rows in parts. */
type Outcome = Batch | (() => Promise<Outcome>)[]

export interface ScanRequest {
  fields: Field[]
  options: ResolvedOptions
  stats: ReadStats
  /** Whether the consumer lets go of each batch before it takes many more. */
  isStreaming: boolean
}

const MIB = 2 ** 20
const STREAMING = { sliceBytes: 32 * MIB, budgetBytes: 48 * MIB, byteLimit: 64 * MIB }
const COLLECTING = { sliceBytes: 256 * MIB, budgetBytes: 256 * MIB, byteLimit: MAX_OFFSET }
/** Charged for each job, so that a burst of tiny ones does not hold up the event loop. */
const JOB_BYTES = MIB / 2

function createContext(
  file: OpenFile,
  { options, stats, isStreaming }: ScanRequest,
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
  const byteLimit = Math.min((isStreaming ? STREAMING : COLLECTING).byteLimit, options.limits.decodedBytes)
  return {
    byteLimit,
    file,
    options,
    backend,
    stats,
    onThread,
    fetcher: new Fetcher(file.source, { signal, traffic: stats }, backend),
  }
}

/** No footer tells how far strings expand from a dictionary or from prefixes, so a slice may prove too large. */
async function readSlice(reader: RowGroupReader, fields: Field[], { start, end }: RowRange): Promise<Outcome> {
  try {
    return { rowCount: end - start, columns: await reader.read(fields, { start, end }) }
  } catch (error) {
    if (!(error instanceof TooLargeError) || end - start === 1) throw error
    const middle = Math.floor((start + end) / 2)
    return [
      { start, end: middle },
      { start: middle, end },
    ].map(half => () => readSlice(reader, fields, half))
  }
}

async function* batchesOf(outcome: Outcome, signal: AbortSignal): AsyncGenerator<Batch> {
  if (!Array.isArray(outcome)) yield outcome
  else for (const readPart of outcome) yield* batchesOf(await unlessAborted(readPart(), signal), signal)
}

function checkTableSize({ options, isStreaming }: ScanRequest, byteLength: number): void {
  if (isStreaming) return
  const advice = 'Read fewer columns or rows, or use batches(). '
  checkLimit(options.limits, 'decodedBytes', byteLength, 'The table would take at least', advice)
}

function* planTasks(context: ReadContext, plans: RowGroupPlan[], request: ScanRequest): Generator<Task<Outcome>> {
  const { file, options, backend, stats } = context
  const { fields, isStreaming } = request
  const { sliceBytes } = isStreaming ? STREAMING : COLLECTING
  const threads = Math.min(options.threads ?? backend.threads, backend.threads) / plans.length
  let totalBytes = 0
  for (const plan of plans) {
    const chunks = chunksOf(file.footer, plan.rowGroup, fields)
    totalBytes += decodedBytes(chunks, plan)
    checkTableSize(request, totalBytes)
    const reader = new RowGroupReader(context, plan.rowGroup, chunks)
    for (const range of cutRange(plan, chunks, { sliceBytes, threads })) {
      const start = (): Promise<Outcome> => {
        if (range.start === plan.start) stats.rowGroupsRead++
        return readSlice(reader, fields, range)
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
    const context = createContext(file, request, await selectBackend(options.backend), ending.signal)
    const plans = planRows(file.footer, options.offset ?? 0, options.limit ?? Number.POSITIVE_INFINITY)
    stats.rowGroupsSkipped = file.footer.rowGroups.length - plans.length
    const totalRows = plans.reduce((sum, { start, end }) => sum + end - start, 0)
    const { budgetBytes } = request.isStreaming ? STREAMING : COLLECTING
    let [rowsRead, expandedBytes] = [0, 0]
    for await (const outcome of runAhead(planTasks(context, plans, request), budgetBytes, ending.signal)) {
      for await (const batch of batchesOf(outcome, ending.signal)) {
        rowsRead += batch.rowCount
        for (const chunk of batch.columns) expandedBytes += byteArrayBytes(chunk)
        checkTableSize(request, expandedBytes)
        options.onProgress?.({ rowsRead, totalRows, bytesRead: stats.bytesRead })
        yield batch
        throwIfAborted(ending.signal)
      }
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
