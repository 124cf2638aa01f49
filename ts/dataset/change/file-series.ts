// Rows into files of about a target size, one folder after another.
import type { Sink } from '../../io/sink.js'
import { ignore, settleAll } from '../../support/promises.js'
import type { Batch } from '../../table/chunk.js'
import { endWithin, sliceBatch } from '../../write/batch.js'
import type { Engine } from '../../write/file/engine.js'
import { FileWriter } from '../../write/file/file-writer.js'
import { mostRowGroups } from '../../write/file/footer-size.js'
import type { Layout } from '../../write/file/layout.js'
import type { Metadata } from '../../write/metadata/keys.js'
import type { PartitionText } from '../list/partitions.js'
import type { Transaction } from '../list/store.js'
import type { DatasetWriteOptions } from '../options.js'
import type { Namer } from './names.js'

export const DEFAULT_FILE_BYTES = 2 ** 28
const MAX_ROW_GROUP_BYTES = 2 ** 26
/** Finishing a file is mostly waiting for the disk. */
const CONCURRENT_FINISHES = 8

export interface WrittenFile {
  /** From the dataset's root. */
  path: string
  rows: number
  bytes: number
  rowGroups: number
}

interface OpenFile {
  /** As JSON. */
  partition: string
  path: string
  sink: Sink
  writer: FileWriter
  rowCount: number
  /** By the row groups written so far. */
  bytesPerRow: number
  rowGroupCount: number
}

export class FileSeries {
  readonly #transaction: Pick<Transaction, 'create'>
  readonly #engine: Engine
  readonly #layout: Layout
  readonly #options: DatasetWriteOptions
  readonly #describe: () => Promise<Metadata>
  readonly #targetBytes: number
  readonly #stepBytes: number
  readonly #stepRows: number
  /** A file also ends at this many, which leaves its footer room for a step and for those that are under way. */
  readonly #targetRowGroups: number
  readonly #names: Namer
  readonly #finishes: Promise<WrittenFile>[] = []
  readonly #sinks = new Set<Sink>()
  readonly #aborter = new AbortController()
  #creating: Promise<Sink> | undefined
  #current: OpenFile | undefined
  #written = { rowsWritten: 0, bytesWritten: 0 }

  constructor(
    { transaction, names }: { transaction: Pick<Transaction, 'create'>; names: Namer },
    engine: Engine,
    layout: Layout,
    options: DatasetWriteOptions,
    describe: () => Promise<Metadata>,
  ) {
    this.#describe = describe
    this.#transaction = transaction
    this.#names = names
    this.#engine = engine
    this.#layout = layout
    this.#options = options
    this.#targetBytes = options.targetFileBytes ?? DEFAULT_FILE_BYTES
    this.#targetRowGroups = Math.max(Math.floor(mostRowGroups(layout.schema.fields) / 2), 1)
    const { rowGroupBytes = Number.POSITIVE_INFINITY, rowGroupRows = Number.POSITIVE_INFINITY } = options
    const stepGroups = Math.ceil(this.#targetRowGroups / 4)
    this.#stepBytes = Math.min(MAX_ROW_GROUP_BYTES, Math.ceil(this.#targetBytes / 2), stepGroups * rowGroupBytes)
    this.#stepRows = stepGroups * rowGroupRows
  }

  async add(partition: PartitionText, batch: Batch): Promise<void> {
    for (let start = 0, end = 0; start < batch.rowCount; start = end) {
      const current = this.#current
      const isOver =
        !current ||
        current.partition !== JSON.stringify(partition) ||
        current.rowGroupCount >= this.#targetRowGroups ||
        current.rowCount * current.bytesPerRow >= this.#targetBytes
      const file = isOver ? await this.begin(partition) : current
      end = endWithin(batch, start, this.#stepRows, this.#stepBytes)
      file.rowCount += end - start
      await file.writer.add(sliceBatch(batch, start, end))
    }
  }

  async begin(partition: PartitionText): Promise<OpenFile> {
    this.#finishCurrent()
    await this.#finishes.at(-CONCURRENT_FINISHES)
    const path = this.#names(partition, this.#finishes.length)
    this.#aborter.signal.throwIfAborted()
    this.#creating = this.#transaction.create(path).then(sink => {
      this.#sinks.add(sink)
      return sink
    })
    const sink = await this.#creating
    this.#aborter.signal.throwIfAborted()
    let before = { rowsWritten: 0, bytesWritten: 0 }
    const onProgress = (now: typeof before): void => {
      file.rowGroupCount++
      file.bytesPerRow = now.bytesWritten / now.rowsWritten
      const { rowsWritten, bytesWritten } = this.#written
      this.#written = {
        rowsWritten: rowsWritten + now.rowsWritten - before.rowsWritten,
        bytesWritten: bytesWritten + now.bytesWritten - before.bytesWritten,
      }
      before = now
      this.#options.onProgress?.(this.#written)
    }
    const rowGroupBytes = this.#options.rowGroupBytes ?? (this.#options.rowGroupRows ? undefined : this.#stepBytes)
    const writer = new FileWriter(sink, this.#engine, this.#layout, { ...this.#options, rowGroupBytes, onProgress })
    const file: OpenFile = {
      partition: JSON.stringify(partition),
      path,
      sink,
      writer,
      rowCount: 0,
      bytesPerRow: 0,
      rowGroupCount: 0,
    }
    this.#current = file
    return file
  }

  finish(): Promise<WrittenFile[]> {
    this.#finishCurrent()
    return settleAll(this.#finishes)
  }

  async abort(reason: Error): Promise<void> {
    this.#aborter.abort(reason)
    await this.#creating?.catch(ignore)
    await Promise.all(Array.from(this.#sinks, sink => sink.abort(reason)))
    await Promise.allSettled(this.#finishes)
  }

  #finishCurrent(): void {
    const file = this.#current
    this.#current = undefined
    if (!file) return
    const finishing = file.writer.finish(this.#describe).then(async summary => {
      await file.sink.close()
      this.#sinks.delete(file.sink)
      return { path: file.path, ...summary }
    })
    finishing.catch(ignore)
    this.#finishes.push(finishing)
  }
}
