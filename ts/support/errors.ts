export type ErrorCode =
  | 'INVALID_ARGUMENT'
  | 'INVALID_VALUE'
  | 'UNKNOWN_COLUMN'
  | 'AMBIGUOUS_COLUMN'
  | 'NOT_FOUND'
  | 'IO'
  | 'HTTP'
  | 'SOURCE_CHANGED'
  | 'SCHEMA_MISMATCH'
  | 'LOCKED'
  | 'CONFLICT'
  | 'CLOSED'
  | 'ABORTED'
  | 'NOT_PARQUET'
  | 'TRUNCATED'
  | 'ENCRYPTED'
  | 'DECRYPTION_FAILED'
  | 'CORRUPT_METADATA'
  | 'CORRUPT_PAGE'
  | 'CRC_MISMATCH'
  | 'INVALID_UTF8'
  | 'UNSUPPORTED'
  | 'LIMIT_EXCEEDED'
  | 'OUT_OF_MEMORY'
  | 'OUT_OF_RANGE'
  | 'BACKEND_UNAVAILABLE'
  | 'UNEXPECTED'

export interface ErrorPlace {
  source?: string
  column?: string
  /** Of the input of a write, counted from 0. */
  row?: number
  rowGroup?: number
  byteOffset?: number
}

function describePlace({ source, column, row, rowGroup, byteOffset }: ErrorPlace): string {
  const parts = [
    source,
    column !== undefined && `column ${quote(column)}`,
    row !== undefined && `row ${row}`,
    rowGroup !== undefined && `row group ${rowGroup}`,
    byteOffset !== undefined && `byte ${byteOffset}`,
  ].filter(Boolean)
  return parts.length > 0 ? ` (${parts.join(', ')})` : ''
}

/** Every failure of this library. `code` is stable; the message says what is wrong, what to do, and where. */
export class ParquetError extends Error implements ErrorPlace {
  override readonly name = 'ParquetError'
  readonly code: ErrorCode
  /** The message without the place. */
  declare readonly reason: string
  declare readonly source?: string
  declare readonly column?: string
  declare readonly row?: number
  declare readonly rowGroup?: number
  declare readonly byteOffset?: number

  constructor(code: ErrorCode, reason: string, { cause, ...place }: ErrorPlace & { cause?: unknown } = {}) {
    super(reason + describePlace(place), cause === undefined ? undefined : { cause })
    this.code = code
    Object.defineProperty(this, 'reason', { value: reason })
    // Bun and Safari give every error a `column`, that of the script.
    Reflect.deleteProperty(this, 'column')
    Object.assign(this, knownParts(place))
  }
}

function knownParts({ source, column, row, rowGroup, byteOffset }: ErrorPlace): ErrorPlace {
  const parts = Object.entries({ source, column, row, rowGroup, byteOffset })
  return Object.fromEntries(parts.filter(([, value]) => value !== undefined))
}

/** Under Jest, the errors of Node itself are of another realm, and fail `instanceof`. */
export const messageOf = (error: unknown): string => String(Object(error).message ?? error)

export const bufferGone = (details?: ErrorPlace & { cause?: unknown }): ParquetError =>
  new ParquetError('SOURCE_CHANGED', 'A buffer was transferred or resized while it was in use.', details)

/** Any thrown value as a ParquetError, with those parts of `place` that it does not know yet. */
export function placed(error: unknown, place: ErrorPlace): ParquetError {
  if (error instanceof ParquetError) {
    return new ParquetError(error.code, error.reason, { ...place, ...knownParts(error), cause: error.cause })
  }
  if (error instanceof TypeError && /detached ArrayBuffer/.test(error.message))
    return bufferGone({ ...place, cause: error })
  const isMemory = error instanceof RangeError && /allocat|array.*length/i.test(error.message)
  return new ParquetError(isMemory ? 'OUT_OF_MEMORY' : 'UNEXPECTED', messageOf(error), { ...place, cause: error })
}

/** Runs `work`, whose failure becomes a ParquetError. */
export function atPlace<T>(place: ErrorPlace, work: () => T): T {
  try {
    return work()
  } catch (error) {
    throw placed(error, place)
  }
}

/** Names come from files and users, so they are escaped and kept short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 200 ? `${text.slice(0, 200)}…` : text)
}

/** A value as a message shows it after "received". */
export function describe(value: unknown): string {
  if (typeof value === 'string') return quote(value)
  if (typeof value === 'bigint') return `${value}n`
  if (typeof value === 'function') return 'a function'
  if (typeof value !== 'object' || value === null) return String(value)
  return Array.isArray(value) ? 'an array' : `an object of type ${value.constructor?.name ?? 'Object'}`
}

export function invalidArgument(name: string, expected: string, received: unknown): ParquetError {
  return new ParquetError('INVALID_ARGUMENT', `Expected ${expected} for ${name}, but received ${describe(received)}.`)
}
