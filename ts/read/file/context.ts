import type { Backend } from '../../backend/backend.js'
import type { Footer } from '../../format/footer.js'
import { Fetcher } from '../../io/fetcher.js'
import type { ByteSource } from '../../io/source.js'
import { selectBackend } from '../../platform/select-backend.js'
import { onAbort, throwIfAborted } from '../../support/abort.js'
import { type Limiter, threadLimiter, Workspace } from '../../support/concurrency.js'
import { ParquetError, placed } from '../../support/errors.js'
import { type InTurn, sharedTurns } from '../../support/turns.js'
import type { ReadStats } from '../../table/table.js'
import type { Meter } from '../chunk/budget.js'
import type { IndexCache } from './cache.js'
import type { ResolvedOptions } from './options.js'

/** What lasts as long as a file is open. */
export interface OpenFile {
  source: ByteSource
  footer: Footer
  cache: IndexCache
  /** Aborted by `close()`. */
  closed: AbortSignal
  close(): Promise<void>
}

/** Names the file in an error. A file that was rewritten looks damaged, so its change is reported in place of the damage. */
export function placedInFile({ source }: OpenFile, error: unknown): ParquetError {
  try {
    source.checkUnchanged?.()
    return placed(error, { source: source.name })
  } catch (change) {
    return placed(change, { source: source.name })
  }
}

/** What the parts of one read share. */
export interface ReadContext {
  file: OpenFile
  options: ResolvedOptions
  backend: Backend
  fetcher: Fetcher
  /** Holds the read to its number of threads, and stops its work once it has ended. */
  onThread: Limiter
  /** For other work on the calling thread. */
  inTurn: InTurn
  /** The most that one leaf's strings may expand to in a batch of several rows. */
  byteLimit: number
  /** Holds the pages that are being decoded to `limits.decodedBytes`. */
  workspace: Workspace
  /** What has been decoded, unless the read streams. */
  table?: Meter
  /** Whether later reads are likely to want other rows of the same pages. */
  isRandomAccess: boolean
  stats: ReadStats
}

/** What the contexts of all the files of a read have in common. */
export type SharedContext = Omit<ReadContext, 'file' | 'fetcher'> & { signal: AbortSignal }

export function contextOf(shared: SharedContext, file: OpenFile): ReadContext {
  const { options, backend, stats, onThread, inTurn, workspace, byteLimit, isRandomAccess, table, signal } = shared
  const fetcher = new Fetcher(file.source, { signal, traffic: stats }, backend, inTurn)
  return { file, fetcher, options, backend, stats, onThread, inTurn, workspace, byteLimit, isRandomAccess, table }
}

/** Stops what ran ahead; no caller sees it. */
const READ_ENDED = new ParquetError('ABORTED', 'The read has ended.')

export interface Read {
  /** Aborted when the read ends, for whatever reason. */
  signal: AbortSignal
  contexts(manner: Pick<ReadContext, 'byteLimit' | 'isRandomAccess' | 'table'>): Promise<SharedContext>
  end(): void
}

export function beginRead(closed: AbortSignal, options: ResolvedOptions, stats: ReadStats): Read {
  const ending = new AbortController()
  const { signal } = ending
  const listeners = [options.signal, closed].map(outer => onAbort(outer, error => ending.abort(error)))
  return {
    signal,
    async contexts({ byteLimit, isRandomAccess, table }) {
      throwIfAborted(signal)
      const backend = await selectBackend(options.backend)
      const onThread = threadLimiter(options.threads, backend.threads, signal)
      const workspace = new Workspace(options.limits.decodedBytes)
      const inTurn = sharedTurns()
      return { options, backend, stats, onThread, inTurn, workspace, byteLimit, isRandomAccess, table, signal }
    },
    end() {
      for (const stopListening of listeners) stopListening()
      ending.abort(READ_ENDED)
    },
  }
}
