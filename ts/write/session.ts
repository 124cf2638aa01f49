// One file being written: its steps run in order, and the first failure ends it and clears up.

import type { Sink } from '../io/sink.js'
import { onAbort, throwIfAborted, unlessAborted } from '../support/abort.js'
import { ParquetError, placed } from '../support/errors.js'
import { ignore } from '../support/promises.js'
import type { BatchConsumer } from './batch.js'
import { startEngine } from './file/engine.js'
import { FileWriter } from './file/file-writer.js'
import { layOut } from './file/layout.js'
import { Intake } from './input/intake.js'
import type { Metadata } from './metadata/keys.js'
import type { WriteOptions, WriteSummary } from './options.js'
import { withoutValues } from './redact.js'
import { Sorter } from './sort/sorter.js'

export { memorySink } from '../io/sink.js'
export { openSink } from '../platform/open-sink.js'
export { joinBytes } from '../support/bytes.js'

const WRITER_CLOSED = new ParquetError('CLOSED', 'The writer has been closed.')

export class Session {
  readonly #options: WriteOptions
  readonly #ending = new AbortController()
  readonly #stopListening: () => void
  /** The steps so far. */
  #queue: Promise<unknown>
  #opening: Promise<Sink> | undefined
  #sink: Sink | undefined
  #intake: Intake | undefined
  #file: FileWriter | undefined
  #sorter: Sorter | undefined
  #describe: (() => Promise<Metadata>) | undefined
  #closing: Promise<WriteSummary> | undefined
  #clearing: Promise<void> | undefined
  /** Past this point the file is in place, or about to be, and an abort comes too late. */
  #isCommitted = false

  constructor(openSink: () => Promise<Sink>, options: WriteOptions) {
    this.#options = options
    this.#stopListening = onAbort(options.signal, error => queueMicrotask(() => this.abort(error)))
    this.#queue = Promise.resolve()
    this.#step(() => this.#start(openSink)).catch(ignore)
  }

  write(data: unknown, isWhole: boolean): Promise<void> {
    if (this.#closing) return Promise.reject(WRITER_CLOSED)
    const writing = this.#step(() =>
      (this.#intake as Intake).add(data, isWhole, isWhole && !this.#options.sortBy?.length),
    )
    // A loop that waits on an idle stream cannot close it itself.
    writing
      .catch(() => Symbol.asyncIterator in Object(data) && (data as { destroy?(): void }).destroy?.())
      .catch(ignore)
    return writing
  }

  close(): Promise<WriteSummary> {
    this.#closing ??= this.#step(async () => {
      await this.#intake?.flush()
      const file = this.#file as FileWriter
      await this.#sorter?.drain(file)
      const summary = await file.finish(this.#describe)
      await this.#sorter?.close()
      throwIfAborted(this.#ending.signal)
      this.#isCommitted = true
      await this.#sink?.close().catch(error => {
        this.#isCommitted = false
        throw error
      })
      this.#stopListening()
      return summary
    })
    return this.#closing
  }

  async abort(reason = new ParquetError('ABORTED', 'The write was aborted.')): Promise<void> {
    if (this.#isCommitted) return
    this.#clearing ??= this.#clearUp(reason)
    await this.#clearing
  }

  async #clearUp(reason: ParquetError): Promise<void> {
    this.#ending.abort(reason)
    this.#stopListening()
    const sink = await this.#opening?.catch(ignore)
    await Promise.all([sink?.abort(reason), this.#sorter?.close()])
  }

  async #start(openSink: () => Promise<Sink>): Promise<void> {
    const { signal } = this.#ending
    throwIfAborted(this.#options.signal)
    this.#opening = openSink()
    const sink = await this.#opening
    this.#sink = sink
    const engine = await startEngine(this.#options, signal)
    this.#intake = new Intake(this.#options, signal, ({ fields, categories, describe }): BatchConsumer => {
      const layout = layOut(fields, this.#options)
      this.#describe = () => describe(fields)
      this.#file = new FileWriter(sink, { ...engine, categories }, layout, this.#options)
      if (layout.sortKeys.length > 0) this.#sorter = new Sorter(engine, layout, this.#options, signal)
      return this.#sorter ?? this.#file
    })
  }

  #step<T>(work: () => Promise<T>): Promise<T> {
    const { signal } = this.#ending
    const result = this.#queue.then(async () => {
      try {
        throwIfAborted(signal)
        return await unlessAborted(work(), signal)
      } catch (error) {
        const failure = withoutValues(placed(error, { source: this.#sink?.name }), !!this.#options.encryption)
        await this.abort(failure)
        throw failure
      }
    })
    this.#queue = result.catch(ignore)
    return result
  }
}
