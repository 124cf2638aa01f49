import { type ErrorPlace, messageOf, ParquetError, placed } from './errors.js'

/** What a parser threw, as a ParquetError. */
export function damaged(formatName: string, error: unknown, place: ErrorPlace): ParquetError {
  if (error instanceof ParquetError) return placed(error, place)
  const reason = `The ${formatName} data is damaged: ${messageOf(error)}.`
  return new ParquetError('CORRUPT_PAGE', reason, { ...place, cause: error })
}

const DAMAGE_CODES = [
  'CORRUPT_PAGE',
  'CORRUPT_METADATA',
  'CRC_MISMATCH',
  'INVALID_UTF8',
  'INVALID_VALUE',
  'OUT_OF_RANGE',
  'UNSUPPORTED',
  'LIMIT_EXCEEDED',
  'SCHEMA_MISMATCH',
  'ENCRYPTED',
  'DECRYPTION_FAILED',
]

/** Whether a failure lies in some of the data, so that the rest may still be read. */
export const isDamage = (error: unknown): boolean => DAMAGE_CODES.includes(Object(error).code)
