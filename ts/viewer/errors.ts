import { ParquetError } from '../index.js'

/** Leaves out the source, which may be the local server's address and would mean nothing to the reader. */
export function messageOf(error: unknown): string {
  if (!(error instanceof ParquetError)) return error instanceof Error ? error.message : String(error)
  return error.column === undefined ? error.reason : `${error.reason} (column ${error.column})`
}
