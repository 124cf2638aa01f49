// The end of a conversion: a Parquet file, a dataset, or the bytes of another format.
import { pipeline, Readable } from 'node:stream'
import { createGzip } from 'node:zlib'
import { DATASET_WRITE_RULES } from '../dataset/options.js'
import {
  createWriter,
  type DatasetWriteOptions,
  type Destination,
  type Field,
  type Row,
  Table,
  type WriteOptions,
  writeDataset,
} from '../index.js'
import { openSink } from '../platform/open-sink.js'
import { emptyStats } from '../read/file/stats.js'
import { throwIfAborted, unlessAborted } from '../support/abort.js'
import { ParquetError, placed } from '../support/errors.js'
import { DEFAULT_LIMITS } from '../support/limits.js'
import { ignore } from '../support/promises.js'
import type { Batch } from '../table/chunk.js'
import { mostRowGroups } from '../write/file/footer-size.js'
import { Intake } from '../write/input/intake.js'
import { Rewrite } from '../write/metadata/rewrite.js'
import { WRITE_RULES } from '../write/options.js'
import { resolveFields } from '../write/schema/fields.js'
import type { Part, Rows } from './format.js'
import { isPath } from './input.js'
import type { ConvertOptions } from './options.js'

export interface Written {
  rows: number
  bytes: number
  /** Of a dataset, from its root. */
  files?: string[]
}

const optionsOf = (rules: object, options: ConvertOptions): DatasetWriteOptions =>
  Object.fromEntries(Object.entries(options).filter(([key]) => key in rules && key !== 'onProgress'))

/** Gives a function to call after each row group. */
function footerGuard({ fields }: Rows['schema']): () => void {
  let most: number | undefined
  let rowGroupCount = 0
  return () => {
    most ??= mostRowGroups(resolveFields(fields))
    if (++rowGroupCount <= most) return
    const reason = `With ${rowGroupCount} row groups of these columns, the footer may pass the ${DEFAULT_LIMITS.footerBytes} bytes that a read takes. Raise rowGroupBytes, or set targetFileBytes to write several files.`
    throw new ParquetError('LIMIT_EXCEEDED', reason)
  }
}

export async function writeFile(to: Destination, { schema, batches }: Rows, options: ConvertOptions): Promise<Written> {
  const writer = createWriter(to, {
    ...(optionsOf(WRITE_RULES, options) as WriteOptions),
    schema,
    onProgress: footerGuard(schema),
  })
  try {
    for await (const batch of batches) await writer.write(batch)
    const { rows, bytes } = await writer.close()
    return { rows, bytes }
  } catch (error) {
    await writer.abort()
    throw error
  }
}

/** Batches of any form as tables of their schema. Those that are tables of that schema already are not copied. */
export async function* tablesOf(
  { schema, batches }: Rows,
  signal = new AbortController().signal,
): AsyncGenerator<Table> {
  const ready: Table[] = []
  const intake = new Intake({ schema }, signal, ({ fields }) => ({
    add: async batch => void ready.push(tableOf(fields, batch)),
  }))
  for await (const batch of batches) {
    await intake.add(batch, false)
    yield* ready.splice(0)
  }
  await intake.flush()
  yield* ready
}

export const tableOf = (fields: Field[], { columns, rowCount }: Batch): Table =>
  new Table(
    fields,
    columns.map(chunk => [chunk]),
    rowCount,
    {},
    emptyStats(),
  )

/** A dataset takes one stream of tables. A rewrite stays whole, since it carries metadata. */
async function* itemsOf({ schema, batches }: Rows): AsyncGenerator<Row> {
  for await (const batch of batches) {
    if (batch instanceof Table || batch instanceof Rewrite || typeof (batch as Row).getChildAt === 'function')
      yield batch
    else if (Symbol.iterator in batch || Symbol.asyncIterator in batch) yield* batch as Iterable<Row>
    else yield* tablesOf({ schema, batches: Readable.from([batch]) })
  }
}

export async function writeFolder(to: string | URL, input: Rows, options: ConvertOptions): Promise<Written> {
  const { schema } = input
  const settings = { ...optionsOf(DATASET_WRITE_RULES, options), schema }
  if (typeof options.replaceWhere === 'string') {
    const { filterOnOutput } = await import('./conditions.js')
    settings.replaceWhere = await filterOnOutput(to, resolveFields(schema.fields), options.replaceWhere, settings)
  }
  const { rows, bytes, files } = await writeDataset(to, itemsOf(input), settings)
  return { rows, bytes, files }
}

/** Returns how many bytes it wrote. */
export async function writeBytes(
  to: Destination,
  parts: AsyncIterable<Part | string>,
  options: ConvertOptions,
): Promise<number> {
  const sink = await openSink(to, options)
  let byteCount = 0
  try {
    const isGzip = /\.gz$/i.test(sink.name ?? '')
    for await (const part of isGzip ? pipeline(Readable.from(parts), createGzip(), ignore) : parts) {
      const bytes: Part = typeof part === 'string' ? Buffer.from(part) : part
      // A stream that nobody reads never takes the bytes.
      await unlessAborted(sink.write(bytes), options.signal)
      byteCount += bytes.length
      if (sink.keepsNoBytes) bytes.free?.()
      throwIfAborted(options.signal)
    }
    // A file that is being put in place is past an abort.
    await unlessAborted(sink.close(), isPath(to) ? undefined : options.signal)
    return byteCount
  } catch (error) {
    await sink.abort(placed(error, {}))
    throw error
  }
}
