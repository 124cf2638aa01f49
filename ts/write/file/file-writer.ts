// Encodes row groups as they fill, and hands the file's bytes to a sink in order.

import { primitivesOf } from '../../format/fields.js'
import type { Sink } from '../../io/sink.js'
import { joinBytes } from '../../support/bytes.js'
import { limitConcurrency } from '../../support/concurrency.js'
import { ignore, settleAll } from '../../support/promises.js'
import { sum } from '../../support/sum.js'
import { inTurn } from '../../support/turns.js'
import type { Batch } from '../../table/chunk.js'
import { type BatchConsumer, Batcher, throwUnlessIntact } from '../batch.js'
import { type WrittenChunk, writeChunk } from '../encode/chunk-writer.js'
import { shred } from '../encode/shred.js'
import type { Metadata } from '../metadata/keys.js'
import type { WriteOptions, WriteSummary } from '../options.js'
import { FileAssembler } from './assembler.js'
import type { Engine } from './engine.js'
import type { Layout } from './layout.js'

/** Each row group stores its dictionaries again, so fewer rows make larger files. */
const DEFAULT_ROW_GROUP = { rows: 2 ** 20, bytes: 2 ** 26 }
/** Each chunk costs time, and room in the footer, so a table of many thousand columns gets larger row groups. */
const DEFAULT_CHUNK_BYTES = 2 ** 12
/** Ends a row group even where `rowGroupRows` asks for more, well before a chunk's 32-bit sizes run out. */
const MAX_ROW_GROUP_BYTES = 2 ** 30
/** Small parts are joined up to this before the sink gets them. */
const WRITE_BYTES = 2 ** 20

export class FileWriter implements BatchConsumer {
  readonly #sink: Sink
  readonly #engine: Engine
  readonly #layout: Layout
  readonly #options: WriteOptions
  readonly #assembler: FileAssembler
  readonly #batcher: Batcher
  /** Bounds the copies of columns that wait for a thread. */
  readonly #inSlot: ReturnType<typeof limitConcurrency>
  /** Settles when the last row group that was begun is in the sink. */
  #written = Promise.resolve()

  constructor(sink: Sink, engine: Engine, layout: Layout, options: WriteOptions) {
    this.#sink = sink
    this.#engine = engine
    this.#layout = layout
    this.#options = options
    this.#inSlot = limitConcurrency(2 * engine.backend.threads + 1)
    const { rowGroupRows, rowGroupBytes } = options
    const usualBytes = Math.max(DEFAULT_ROW_GROUP.bytes, layout.columns.length * DEFAULT_CHUNK_BYTES)
    const maxBytes = Math.min(rowGroupBytes ?? (rowGroupRows ? MAX_ROW_GROUP_BYTES : usualBytes), MAX_ROW_GROUP_BYTES)
    this.#batcher = new Batcher(rowGroupRows ?? DEFAULT_ROW_GROUP.rows, maxBytes, batches =>
      this.#beginRowGroup(batches),
    )
    this.#assembler = engine.encryptor?.assembler(layout) ?? new FileAssembler(layout)
  }

  add(batch: Batch): Promise<void> {
    return this.#batcher.add(batch)
  }

  /** Writes the footer, and leaves the sink open. `describe` is called once every row is encoded. */
  async finish(describe?: () => Promise<Metadata>): Promise<WriteSummary> {
    const rest = this.#batcher.takeRest()
    if (rest.length > 0) await this.#beginRowGroup(rest)
    await this.#written
    await this.#assembler.addFooter((await describe?.()) ?? {})
    await this.#flush()
    return this.#assembler.summary
  }

  /** Resolves once the row group before this one is written, so that one is encoded while the next fills. */
  #beginRowGroup(batches: Batch[]): Promise<void> {
    const previous = this.#written
    const encoding = this.#encode(batches).finally(() => throwUnlessIntact(batches))
    const rowCount = sum(batches, batch => batch.rowCount)
    this.#written = settleAll<unknown>([previous, encoding]).then(async () => this.#write(await encoding, rowCount))
    // Its failure comes out at the next row group, or at the end.
    this.#written.catch(ignore)
    return previous
  }

  async #encode(batches: Batch[]): Promise<WrittenChunk[]> {
    const { schema, columns } = this.#layout
    const chunks: Promise<WrittenChunk>[] = []
    for (const [index, field] of schema.fields.entries()) {
      let shredding: Promise<ReturnType<typeof shred>[]> | undefined
      const leafCount = primitivesOf(field).length
      for (let leaf = 0; leaf < leafCount; leaf++) {
        const plan = columns[chunks.length]
        const write = async (): Promise<WrittenChunk> => {
          shredding ??= settleAll(batches.map(batch => inTurn(() => shred(field, batch.columns[index]))))
          return writeChunk(
            this.#engine,
            plan,
            (await shredding).map(leaves => leaves[leaf]),
          )
        }
        chunks.push(this.#inSlot(write))
      }
    }
    return settleAll(chunks)
  }

  async #write(written: WrittenChunk[], rowCount: number): Promise<void> {
    await this.#assembler.addRowGroup(written, rowCount)
    await this.#flush()
    for (const buffer of written.flatMap(chunk => chunk.buffers)) this.#engine.encoder.free?.(buffer)
    const { rows, bytes } = this.#assembler.summary
    await this.#options.onProgress?.({ rowsWritten: rows, bytesWritten: bytes })
  }

  async #flush(): Promise<void> {
    const { backend } = this.#engine
    const parts = this.#assembler.takeParts()
    for (let start = 0, end = 0; start < parts.length; start = end) {
      let bytes = 0
      while (end < parts.length && bytes < WRITE_BYTES) bytes += parts[end++].length
      // Memory that is used again costs far less than fresh memory.
      const joined = this.#sink.keepsNoBytes ? backend.allocate(bytes) : new Uint8Array(bytes)
      try {
        await this.#sink.write(joinBytes(parts.slice(start, end), joined))
      } finally {
        if (this.#sink.keepsNoBytes) backend.release(joined)
      }
    }
  }
}
