import { open } from 'node:fs/promises'
import { type CustomSource, type OpenOptions, openParquet, type ParquetFile, type Source } from '../../index.js'
import { invalidArgument, ParquetError } from '../../support/errors.js'
import type { Row } from '../../table/row.js'
import { type ColumnList, ParquetCursor } from './cursor.js'
import { parseFooter, type StoredFooter, schemaOf } from './footer.js'
import { describeFooter, type FileMetadata, Int64 } from './metadata.js'
import type { ParquetSchema } from './schema.js'

type ReadRange = (start: number, end: number) => Promise<Uint8Array>
type UrlParameters = { url: string | URL; headers?: Record<string, string> }
type S3Request<T> = Promise<T> | { promise(): Promise<T> }
type S3Body = Uint8Array | { transformToByteArray(): Promise<Uint8Array> }
type S3Object = { Bucket: string; Key: string }

/** The `S3` class of the AWS SDK, version 2 or 3. */
export interface S3Client {
  headObject(params: S3Object): S3Request<{ ContentLength?: number }>
  getObject(params: S3Object & { Range: string }): S3Request<{ Body?: unknown }>
}

const rangeHeader = (start: number, end: number): string => `bytes=${start}-${end - 1}`
const sent = <T>(request: S3Request<T>): Promise<T> => ('promise' in request ? request.promise() : request)

async function readFileRange(path: string | URL, start: number, end: number): Promise<Uint8Array> {
  const handle = await open(path)
  try {
    return (await handle.read(Buffer.alloc(end - start), 0, end - start, start)).buffer
  } finally {
    await handle.close()
  }
}

async function fetchRange({ url, headers }: UrlParameters, start: number, end: number): Promise<Uint8Array> {
  const response = await fetch(url, { headers: { ...headers, range: rangeHeader(start, end) } })
  if (!response.ok) throw new ParquetError('HTTP', `The server answered ${response.status} when asked for the footer.`)
  // A server that ignores ranges sends the whole file.
  return new Uint8Array(await response.arrayBuffer()).subarray(start - end)
}

export class ParquetReader {
  readonly schema: ParquetSchema
  readonly #file: ParquetFile
  readonly #footer: StoredFooter
  readonly #closing = new AbortController()
  #metadata: FileMetadata | undefined

  static openFile(path: string | URL, _options?: object): Promise<ParquetReader> {
    return ParquetReader.#open(path, (start, end) => readFileRange(path, start, end))
  }

  static openBuffer(buffer: Uint8Array, _options?: object): Promise<ParquetReader> {
    return ParquetReader.#open(buffer, async (start, end) => new Uint8Array(buffer.subarray(start, end)))
  }

  /** Older programs pass the `request` library first; it is not used. */
  static openUrl(url: string | URL | UrlParameters, options?: object): Promise<ParquetReader>
  static openUrl(request: (...args: never[]) => unknown, url: string | UrlParameters): Promise<ParquetReader>
  static async openUrl(first: unknown, second?: unknown): Promise<ParquetReader> {
    const given = typeof first === 'function' ? second : first
    const parameters = (typeof given === 'string' || given instanceof URL ? { url: given } : given) as UrlParameters
    const { url, headers } = parameters ?? {}
    if (!/^https?:/i.test(String(url))) throw invalidArgument('the URL', 'an http: or https: URL', url)
    return ParquetReader.#open(url, (start, end) => fetchRange(parameters, start, end), { headers })
  }

  static async openS3(client: S3Client, params: S3Object, _options?: object): Promise<ParquetReader> {
    if (typeof client?.getObject !== 'function') throw invalidArgument('the client', "the AWS SDK's S3 class", client)
    const { ContentLength: byteLength = 0 } = await sent(client.headObject(params))
    const slice: ReadRange = async (start, end) => {
      const body = (await sent(client.getObject({ ...params, Range: rangeHeader(start, end) }))).Body as S3Body
      return 'transformToByteArray' in body ? body.transformToByteArray() : body
    }
    return ParquetReader.#open({ byteLength, slice } satisfies CustomSource, slice)
  }

  /** The footer is read a second time, since the main API does not show the schema as it is stored. */
  static async #open(source: Source, read: ReadRange, options?: OpenOptions): Promise<ParquetReader> {
    const file = await openParquet(source, options)
    try {
      const { byteLength, footerBytes } = file.metadata
      return new ParquetReader(file, parseFooter(await read(byteLength - footerBytes, byteLength)))
    } catch (error) {
      await file.close()
      throw error
    }
  }

  private constructor(file: ParquetFile, footer: StoredFooter) {
    this.schema = schemaOf(footer.schema)
    this.#file = file
    this.#footer = footer
  }

  get metadata(): FileMetadata {
    this.#metadata ??= describeFooter(this.#footer, this.#file.numRows)
    return this.#metadata
  }

  getCursor(columnList?: ColumnList | null): ParquetCursor {
    return new ParquetCursor(this.#file, this.schema, columnList ?? [], this.#closing.signal)
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Row> {
    const cursor = this.getCursor()
    try {
      for (let row = await cursor.next(); row; row = await cursor.next()) yield row
    } finally {
      cursor.rewind()
    }
  }

  getRowCount(): Int64 {
    return new Int64(this.#file.numRows)
  }

  getSchema(): ParquetSchema {
    return this.schema
  }

  getMetadata(): Record<string, string | null> {
    return Object.fromEntries(this.metadata.key_value_metadata.map(({ key, value }) => [key, value]))
  }

  close(): Promise<void> {
    this.#closing.abort()
    return this.#file.close()
  }
}
