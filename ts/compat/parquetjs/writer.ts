import { once } from 'node:events'
import { createWriteStream, type PathLike } from 'node:fs'
import { Transform, type TransformCallback, type Writable } from 'node:stream'
import { finished } from 'node:stream/promises'
import { promisify } from 'node:util'
import { type CodecName, createWriter, type ParquetWriter as MainWriter, type WriteOptions } from '../../index.js'
import { invalidArgument, ParquetError, quote } from '../../support/errors.js'
import { ignore } from '../../support/promises.js'
import { inRow } from '../../table/misfit.js'
import type { Row } from '../../table/row.js'
import { resolveFields } from '../../write/schema/fields.js'
import { restateFooter } from './footer.js'
import type { ParquetSchema } from './schema.js'
import { carriedPath, groupPlan } from './write-values.js'

export interface WriterOptions {
  rowGroupSize?: number
  bloomFilters?: { column: string; numFilterBytes?: number; falsePositiveRate?: number; numDistinct?: number }[]
  flags?: string
  mode?: number
  /** These three are accepted and have no effect. */
  pageSize?: number
  pageIndex?: boolean
  useDataPageV2?: boolean
}

type Output = Pick<Writable, 'write' | 'end'> & Partial<Pick<Writable, 'on' | 'destroy'>>

const BATCH_ROWS = 1024

const CODECS = new Map<string, CodecName>([
  ['SNAPPY', 'snappy'],
  ['GZIP', 'gzip'],
  ['BROTLI', 'brotli'],
  ['ZSTD', 'zstd'],
  ['LZ4', 'lz4'],
])

/** A file has one codec: the first that a column asks for. */
function codecOf({ fieldList }: ParquetSchema): CodecName {
  const codecs = fieldList.flatMap(({ compression = 'UNCOMPRESSED', path }) => {
    const codec = compression === 'UNCOMPRESSED' ? [] : CODECS.get(compression)
    if (codec) return codec
    throw new ParquetError('UNSUPPORTED', `There is no compression ${quote(compression)}.`, { column: path.join('.') })
  })
  return codecs[0] ?? 'none'
}

function planFile(schema: ParquetSchema, { bloomFilters = [] }: WriterOptions) {
  if (!Array.isArray(schema?.fieldList)) throw invalidArgument('the schema', 'a ParquetSchema', schema)
  const { carrier, prepare } = groupPlan(schema)
  const filtered = bloomFilters
    .map(({ column }) => schema.findFieldBranch(column))
    .filter(branch => branch.at(-1)?.primitiveType !== 'BOOLEAN')
  const options: WriteOptions = {
    schema: { fields: resolveFields(carrier.fields) },
    codec: codecOf(schema),
    // The only encoding that every version of parquetjs reads.
    encodings: ['plain'],
    bloomFilters: filtered.map(branch => carriedPath(schema, branch)),
  }
  return { options, prepare }
}

export class ParquetWriter {
  readonly schema: ParquetSchema
  readonly #output: Output
  readonly #plan: ReturnType<typeof planFile>
  readonly #metadata = new Map<string, string>()
  #writer: Promise<MainWriter> | undefined
  #writing: Promise<void> = Promise.resolve()
  #rows: Row[] = []
  #rowCount = 0
  /** What is written once `close()` is called, held back since the footer in it must be restated. */
  #tail: Uint8Array[] | undefined

  static async openFile(schema: ParquetSchema, path: PathLike, options?: WriterOptions): Promise<ParquetWriter> {
    // A bad schema must not cost the old file.
    planFile(schema, options ?? {})
    const output = createWriteStream(path, { flags: options?.flags, mode: options?.mode })
    await once(output, 'open')
    return new ParquetWriter(schema, output, options)
  }

  static async openStream(schema: ParquetSchema, output: Output, options?: WriterOptions): Promise<ParquetWriter> {
    return new ParquetWriter(schema, output, options)
  }

  /** @internal */
  constructor(schema: ParquetSchema, output: Output, options?: WriterOptions) {
    this.schema = schema
    this.#plan = planFile(schema, options ?? {})
    this.#output = output
    // Failures arrive through the callbacks of `write` and `end`.
    output.on?.('error', ignore)
    if (options?.rowGroupSize) this.setRowGroupSize(options.rowGroupSize)
  }

  /** A row that does not fit is refused, and the writer goes on. */
  async appendRow(row: Row): Promise<void> {
    this.#throwIfClosed()
    try {
      this.#rows.push(this.#plan.prepare(row) as Row)
    } catch (error) {
      throw inRow(error, this.#rowCount)
    }
    this.#rowCount++
    if (this.#rows.length >= Math.min(BATCH_ROWS, this.#plan.options.rowGroupRows ?? BATCH_ROWS)) await this.#flush()
  }

  setMetadata(key: string, value: string): void {
    this.#metadata.set(String(key), String(value))
  }

  /** Takes effect only before the first rows are passed on. */
  setRowGroupSize(rowCount: number): void {
    if (!Number.isSafeInteger(rowCount) || rowCount < 1) {
      throw invalidArgument('the row group size', 'a positive whole number', rowCount)
    }
    this.#plan.options.rowGroupRows = rowCount
  }

  /** Has no effect: pages end at 1 MB or 20,000 rows. */
  setPageSize(_rowCount: number): void {}

  async close(callback?: () => void): Promise<void> {
    this.#throwIfClosed()
    const tail: Uint8Array[] = []
    this.#tail = tail
    const output = this.#output
    try {
      await this.#flush()
      await (await this.#writer)?.close()
      await this.#send(restateFooter(Buffer.concat(tail), this.schema, this.#metadata))
      await promisify(output.end).call(output)
      if ('path' in output) await finished(output as unknown as Writable)
    } catch (error) {
      output.destroy?.()
      throw error
    }
    callback?.()
  }

  #throwIfClosed(): void {
    if (this.#tail) throw new ParquetError('CLOSED', 'The writer was closed.')
  }

  #send(bytes: Uint8Array): Promise<void> {
    const chunk = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
    return new Promise((resolve, reject) => this.#output.write(chunk, error => (error ? reject(error) : resolve())))
  }

  async #start(): Promise<MainWriter> {
    const destination = new WritableStream<Uint8Array>({
      write: bytes => (this.#tail ? void this.#tail.push(bytes.slice()) : this.#send(bytes)),
      abort: () => void this.#output.destroy?.(),
    })
    return createWriter(destination, this.#plan.options as WriteOptions<Row>)
  }

  #flush(): Promise<void> {
    const rows = this.#rows
    this.#rows = []
    this.#writer ??= this.#start()
    this.#writing = Promise.all([this.#writer, this.#writing]).then(([writer]) => writer.write(rows))
    return this.#writing
  }
}

/** Rows in, the bytes of a file out. */
export class ParquetTransformer extends Transform {
  readonly writer: ParquetWriter
  #resume: (() => void) | undefined

  constructor(schema: ParquetSchema, options?: WriterOptions) {
    super({ writableObjectMode: true })
    const write = (bytes: Buffer, done: () => void): void => {
      if (this.push(bytes) || this.writableEnded) done()
      else this.#resume = done
    }
    this.writer = new ParquetWriter(schema, { write, end: (done: () => void) => done() } as unknown as Output, options)
  }

  override _read(size: number): void {
    const resume = this.#resume
    this.#resume = undefined
    resume?.()
    super._read(size)
  }

  override _transform(row: Row, _encoding: string, done: TransformCallback): void {
    this.writer.appendRow(row).then(() => done(), done)
  }

  override _flush(done: TransformCallback): void {
    this.writer.close().then(() => done(), done)
  }
}
