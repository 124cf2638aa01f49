// Bytes that are given to the writer as data. Only they need an Arrow library.
import { startsLikeArrow } from '../../convert/arrow/messages.js'
import { readTables } from '../../convert/arrow/read.js'
import { ParquetError } from '../../support/errors.js'

export function tablesOfBytes(bytes: Uint8Array): AsyncIterable<unknown> {
  if (startsLikeArrow(bytes)) return readTables(() => [bytes])
  throw new ParquetError(
    'INVALID_ARGUMENT',
    'The data is bytes, but not an Arrow IPC stream or file. To store them as a column, pass { name: bytes }.',
  )
}
