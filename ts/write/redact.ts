import { ParquetError } from '../support/errors.js'

/** An error about a value may quote it. Where values are secret, only its code and its place are kept. */
export function withoutValues(error: ParquetError, isSecret: boolean): ParquetError {
  const { code, source, column, row, rowGroup, byteOffset } = error
  if (!isSecret || (code !== 'INVALID_VALUE' && code !== 'OUT_OF_RANGE')) return error
  const reason = "A value does not fit its column's type. It is not shown, since encryption is in use."
  return new ParquetError(code, reason, { source, column, row, rowGroup, byteOffset })
}
