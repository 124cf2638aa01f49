// Bytes that are given to the writer as data. Only they need an Arrow library.

import { ParquetError } from '../../../support/errors.js'
import { startsLikeArrow } from './messages.js'
import { readTables } from './read.js'

export function tablesOfBytes(bytes: Uint8Array): AsyncIterable<unknown> {
  if (startsLikeArrow(bytes)) return readTables(() => [bytes])
  throw new ParquetError(
    'INVALID_ARGUMENT',
    'The data is bytes, but not an Arrow IPC stream or file. To store them as a column, pass { name: bytes }.',
  )
}
