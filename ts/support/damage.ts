import { type ErrorPlace, messageOf, ParquetError, placed } from './errors.js'

/** What a parser threw, as a ParquetError. */
export function damaged(formatName: string, error: unknown, place: ErrorPlace): ParquetError {
  if (error instanceof ParquetError) return placed(error, place)
  const reason = `The ${formatName} data is damaged: ${messageOf(error)}.`
  return new ParquetError('CORRUPT_PAGE', reason, { ...place, cause: error })
}
