// A read with `orderBy`. It sorts as `sortBy` does, in memory or through temporary files.
import { startSortEngine } from '#spill'
import { throwawayKeys } from '../../encryption/throwaway.js'
import { childrenOf, type Field, isPrimitive, withChildren } from '../../format/fields.js'
import { project } from '../../plan/projection.js'
import { inFileOrder } from '../../read/api/results.js'
import { beginRead } from '../../read/file/context.js'
import { emptyStats } from '../../read/file/stats.js'
import type { Scannable, ScanRequest } from '../../read/scan/parts.js'
import { onAbort, throwIfAborted } from '../../support/abort.js'
import { placed } from '../../support/errors.js'
import { ignore } from '../../support/promises.js'
import { categoryEncoder } from '../../table/categories.js'
import type { Batch, ColumnChunk, StructChunk } from '../../table/chunk.js'
import { type Layout, layOut } from '../../write/file/layout.js'
import type { SortKey } from '../../write/sort/sort-order.js'
import { Sorter } from '../../write/sort/sorter.js'
import { OrderedOrigins } from './origins.js'
import { inRange } from './range.js'
import { MAX_FIRST_ROWS } from './row-group-queue.js'
import { keyNamesOf, orderKeysOf } from './sort-keys.js'
import { winnersOf } from './winners.js'

/** The same layout in memory, without any meaning that the writer would check or convert in a temporary file. */
function asStored(field: Field): Field {
  const { name, nullable } = field
  if (!isPrimitive(field)) {
    const children = childrenOf(field).map((child, index) => ({ ...asStored(child), name: `${index}` }))
    return field.type === 'struct'
      ? { name, nullable, type: 'struct', fields: children }
      : withChildren(field, children)
  }
  const { physicalType, typeLength } = field
  if (physicalType === 'INT96')
    return { name, nullable, type: 'binary', physicalType: 'FIXED_LEN_BYTE_ARRAY', typeLength: 12 }
  const isBytes = physicalType.endsWith('BYTE_ARRAY') && field.type !== 'float16'
  return isBytes ? { name, nullable, type: 'binary', physicalType, typeLength } : field
}

/** The part of a chunk of `read` that `wanted` has, since keys add members to the structs that are read. */
function narrow(wanted: Field, read: Field, chunk: ColumnChunk): ColumnChunk {
  if (wanted.type !== 'struct' || read.type !== 'struct') return chunk
  const { children } = chunk as StructChunk
  const members = wanted.fields.map(member => {
    const index = read.fields.findIndex(({ name }) => name === member.name)
    return narrow(member, read.fields[index], children[index])
  })
  return { ...(chunk as StructChunk), children: members }
}

async function* sorted(
  batches: AsyncIterable<Batch>,
  layout: Layout,
  keys: SortKey[],
  { options, stats }: ScanRequest,
  closed: AbortSignal,
): AsyncGenerator<Batch> {
  const { signal, end } = beginRead(closed, options, stats)
  const { backend, threads, decryption, sortBytes, tempFolder } = options
  // Rows of an encrypted file are not put on disk in the clear.
  const encryption = decryption && throwawayKeys().encryption
  let sorter: Sorter | undefined
  const { readable, writable } = new TransformStream<Batch, Batch>()
  const [reader, writer] = [readable.getReader(), writable.getWriter()]
  // A consumer that has stopped asking for rows never gets to `finally`, so the temporary files go at once.
  onAbort(signal, () => sorter?.close())
  try {
    const engine = await startSortEngine({ backend, threads, encryption }, signal)
    sorter = new Sorter(engine, layout, { sortBytes, tempFolder }, signal, keys)
    for await (const batch of batches) await sorter.add(batch)
    sorter
      .drain({ add: batch => writer.write(batch) })
      .then(
        () => writer.close(),
        error => writer.abort(error),
      )
      .catch(ignore)
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value
  } catch (error) {
    throwIfAborted(signal)
    throw error
  } finally {
    end()
    await Promise.all([reader.cancel().catch(ignore), sorter?.close()])
  }
}

/** The rows that can be in the result, in file order. */
async function* candidates(source: Scannable, request: ScanRequest, rowCount: number): AsyncGenerator<Batch> {
  if (rowCount > MAX_FIRST_ROWS) return yield* inFileOrder(source, request)
  const winners = await winnersOf(source, request, rowCount)
  // Finding them has counted their row groups and reported the progress.
  const [options, stats] = [{ ...request.options, onProgress: undefined }, emptyStats()]
  yield* inFileOrder(winners, { ...request, options, stats, rows: new Float64Array(0) })
  for (const key of ['bytesRead', 'requests', 'pagesRead'] as const) request.stats[key] += stats[key]
}

async function* orderedBatches(
  source: Scannable,
  { fields: wanted, options, stats }: ScanRequest,
): AsyncGenerator<Batch> {
  const { orderBy = [], offset = 0, limit = Number.POSITIVE_INFINITY } = options
  const { columns = source.columns.schema.fields.map((_, position) => position) } = options
  const fields = project(source.columns, [...columns, ...keyNamesOf(orderBy)])
  const keys = orderKeysOf(fields, orderBy)
  if (limit === 0) return
  const request = { fields, options: { ...options, offset: undefined, limit: undefined }, stats, isStreaming: true }
  const encoders = wanted.map(categoryEncoder)
  const origins = new OrderedOrigins(
    [source.footer, ...(source.members ?? []).map(({ file }) => file?.footer)].filter(footer => !!footer),
  )
  const wantedOf = ({ rowCount, columns: chunks }: Batch): Batch => ({
    rowCount,
    columns: wanted.map((field, at) => encoders[at](narrow(field, fields[at], chunks[at]))),
  })
  async function* unsorted(): AsyncGenerator<Batch> {
    for await (const batch of candidates(source, request, offset + limit)) {
      // The encoders learn the order of categories, which sorting loses.
      wantedOf(batch)
      yield origins.numbered(batch)
    }
  }
  // Columns are named by their positions, so that no two names clash.
  const layout = layOut(
    [...fields, ...origins.fields].map((field, index) => ({ ...asStored(field), name: `${index}` })),
    {},
  )
  for await (const batch of inRange(sorted(unsorted(), layout, keys, request, source.closed), options))
    yield { ...wantedOf(batch), origin: origins.of(batch) }
}

export async function* readInOrder(source: Scannable, request: ScanRequest): AsyncGenerator<Batch> {
  try {
    yield* orderedBatches(source, request)
  } catch (error) {
    throw placed(error, { source: source.name })
  }
}
