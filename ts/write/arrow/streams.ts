// Arrow data that comes as a reader or as IPC bytes, as a series of Arrow tables.
import { isBuffer } from '../../io/memory.js'
import { ParquetError } from '../../support/errors.js'
import { lazy } from '../../support/lazy.js'
import { isBytes } from '../../support/validate.js'

const loadIpc = lazy(() => import('./ipc/tables-of-bytes.js'))

/** A RecordBatchReader of apache-arrow. Each kind has both iterators, and one of them throws. */
interface Reader extends Iterable<unknown>, AsyncIterable<unknown> {
  schema: unknown
  open(): unknown
  isAsync(): boolean
}

async function* tablesOfReader(reader: Reader): AsyncGenerator<unknown> {
  await reader.open()
  const { schema } = reader
  if (!schema)
    throw new ParquetError('INVALID_ARGUMENT', 'The Arrow reader has no schema: it is empty, or was read to its end.')
  let isEmpty = true
  for await (const batch of reader.isAsync() ? reader : { [Symbol.iterator]: () => reader[Symbol.iterator]() }) {
    isEmpty = false
    yield batch
  }
  if (isEmpty) yield { schema, data: [], getChildAt: () => null }
}

/** There is always a table, so that data without rows still gives its schema. */
export async function arrowTablesOf(data: unknown): Promise<AsyncIterable<unknown>> {
  if (isBytes(data)) return (await loadIpc()).tablesOfBytes(data)
  return isBuffer(data) ? arrowTablesOf(new Uint8Array(data)) : tablesOfReader(data as Reader)
}
