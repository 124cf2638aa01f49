import type { Backend } from '../backend/contract.js'
import type { Footer } from '../format/footer.js'
import type { Fetcher } from '../io/fetcher.js'
import type { ByteSource } from '../io/source.js'
import type { Limiter } from '../promises.js'
import type { ReadStats } from '../table/table.js'
import type { ResolvedOptions } from './options.js'

/** What lasts as long as a file is open. */
export interface OpenFile {
  source: ByteSource
  footer: Footer
  /** Aborted by `close()`. */
  closed: AbortSignal
  close(): Promise<void>
}

/** What the parts of one read share. */
export interface ReadContext {
  file: OpenFile
  options: ResolvedOptions
  backend: Backend
  fetcher: Fetcher
  /** Holds the read to its number of threads, and stops its work once it has ended. */
  onThread: Limiter
  /** The most that one leaf's strings may expand to in a batch of several rows. */
  byteLimit: number
  stats: ReadStats
}

export function emptyStats(): ReadStats {
  return { bytesRead: 0, requests: 0, rowGroupsRead: 0, rowGroupsSkipped: 0, pagesRead: 0, pagesSkipped: 0 }
}
