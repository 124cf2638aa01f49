import { messageOf, ParquetError } from '../support/errors.js'
import { ignore } from '../support/promises.js'

/** What is needed of a Node `Writable`. */
export interface NodeWritable {
  write(bytes: Uint8Array, callback: (error?: Error | null) => void): unknown
  end(callback: (error?: Error | null) => void): unknown
  destroy(error?: Error): unknown
  errored?: Error | null
  on(event: 'error' | 'close', listener: (error?: Error) => void): unknown
}

/** A path, a Node `Writable` or a `WritableStream`. */
export type Destination = string | URL | NodeWritable | WritableStream<Uint8Array>

export interface Sink {
  readonly name?: string
  readonly keepsNoBytes?: boolean
  /** Resolves when the sink is ready for more. It may keep `bytes`, unless it says otherwise. */
  write(bytes: Uint8Array): Promise<void>
  /** Makes the output final. */
  close(): Promise<void>
  /** Leaves as little behind as it can. Never fails. */
  abort(reason: Error): Promise<void>
}

export function memorySink(parts: Uint8Array[]): Sink {
  return { write: async bytes => void parts.push(bytes), close: async () => {}, abort: async () => {} }
}

function streamError(cause: unknown): never {
  throw new ParquetError('IO', `The destination could not be written: ${messageOf(cause)}`, { cause })
}

export function nodeStreamSink(stream: NodeWritable): Sink {
  // A stream that is destroyed need not call back.
  let failPending: (error: Error) => void = ignore
  let failure = stream.errored ?? undefined
  const fail = (error = new Error('it was closed early')): void => {
    failure ??= error
    failPending(failure)
  }
  stream.on('error', fail)
  stream.on('close', () => fail())
  const call = (start: (done: (error?: Error | null) => void) => void): Promise<void> =>
    new Promise<void>((resolve, reject) => {
      failPending = reject
      if (failure) reject(failure)
      else start(error => (error ? reject(error) : resolve()))
    }).catch(streamError)
  // As `stream.pipeline` does, leave standard output open.
  const isOurs = stream !== (globalThis.process?.stdout as unknown)
  return {
    write: bytes => call(done => stream.write(bytes, done)),
    close: () => call(done => (isOurs ? stream.end(done) : done())),
    abort: async reason => void (isOurs && stream.destroy(reason)),
  }
}

export function webStreamSink(stream: WritableStream<Uint8Array>): Sink {
  if (stream.locked)
    throw new ParquetError('INVALID_ARGUMENT', 'The destination is locked: something else is writing to it.')
  const writer = stream.getWriter()
  return {
    write: bytes => writer.write(bytes).catch(streamError),
    close: () => writer.close().catch(streamError),
    // Not awaited, since it waits for a write that may never end.
    abort: async reason => void writer.abort(reason).catch(ignore),
  }
}
