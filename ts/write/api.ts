import type { Destination } from '../io/sink.js'
import { atPlace } from '../support/errors.js'
import { lazy } from '../support/lazy.js'
import { ignore } from '../support/promises.js'
import type { NumericArray } from '../table/chunk.js'
import type { Row, Table } from '../table/table.js'
import { checkWriteOptions, type WriteOptions, type WriteSummary } from './options.js'
import type { Session } from './session.js'

// A page that only reads downloads none of it.
const loadSession = lazy(() => import('./session.js'))

/** A Table or RecordBatch of apache-arrow, or a Table of flechette. */
export interface ArrowTable {
  schema: unknown
  getChildAt(index: number): unknown
}

/** A RecordBatchReader of apache-arrow, sync or async. */
export interface ArrowReader {
  readAll(): unknown
  isAsync(): boolean
}

/** Bytes are an Arrow IPC stream or file. */
type ArrowData = ArrowTable | ArrowReader | Uint8Array | ArrayBuffer

export type Columns<T> = { [Name in keyof T]: readonly T[Name][] | NumericArray }

type Item<T> = T | Table<unknown> | Table | ArrowTable

export type WriteData<T = Row> =
  Table<unknown> | Table | ArrowData | Iterable<Item<T>> | AsyncIterable<Item<T>> | Columns<T>

export interface ParquetWriter<T = Row> {
  /** Resolves when the writer is ready for more; from then on `data` may be changed. After a failure the writer is aborted. */
  write(data: WriteData<T>): Promise<void>
  /** Writes the footer, and puts the file in place. */
  close(): Promise<WriteSummary>
  /** Leaves a path as it was, and destroys a stream. */
  abort(): Promise<void>
}

/** A Node stream's error ends the process unless someone listens, and the writer takes a moment to load. */
export function guard(stream: unknown): void {
  const { on, destroy } = Object(stream)
  if (typeof on === 'function' && typeof destroy === 'function') on.call(stream, 'error', ignore)
}

async function writeWhole(session: Session, data: unknown): Promise<WriteSummary> {
  await session.write(data, true)
  return session.close()
}

/** A path holds either its old content or the whole new file, whatever happens. */
export async function writeParquet<T = Row>(
  destination: Destination,
  data: WriteData<NoInfer<T>>,
  options?: WriteOptions<T>,
): Promise<WriteSummary> {
  const checked = checkWriteOptions(options)
  guard(destination)
  guard(data)
  const { Session, openSink } = await loadSession()
  return writeWhole(new Session(() => openSink(destination, checked), checked), data)
}

/** The bytes of a file. */
export async function encodeParquet<T = Row>(
  data: WriteData<NoInfer<T>>,
  options?: WriteOptions<T>,
): Promise<Uint8Array> {
  const checked = checkWriteOptions(options)
  guard(data)
  const { Session, joinBytes, memorySink } = await loadSession()
  const parts: Uint8Array[] = []
  await writeWhole(new Session(async () => memorySink(parts), checked), data)
  return atPlace({}, () => joinBytes(parts))
}

/** Writes a file piece by piece, with bounded memory. */
export function createWriter<T = Row>(destination: Destination, options?: WriteOptions<T>): ParquetWriter<T> {
  const checked = checkWriteOptions(options)
  guard(destination)
  const starting = loadSession().then(
    ({ Session, openSink }) => new Session(() => openSink(destination, checked), checked),
  )
  starting.catch(ignore)
  return {
    async write(data) {
      guard(data)
      return (await starting).write(data, false)
    },
    close: async () => (await starting).close(),
    abort: async () => (await starting).abort(),
  }
}
