// Kernels return numbers; the words are here, the same for every back end.
import { Fault, type FaultCode } from '../../backend/contract.js'
import { Codec, Encoding, nameOf } from '../../format/enums.js'
import { type Chunk, placeOf } from '../../format/footer.js'
import type { Page } from '../../format/page-header.js'
import { ParquetError } from '../../support/errors.js'
import { invalidUtf8 } from '../../table/scalars.js'

/** The one failure that asking for fewer rows can mend. */
export class TooLargeError extends ParquetError {}

export const wrongRowCount = (found: number, stated: number): ParquetError =>
  new ParquetError(
    'CORRUPT_PAGE',
    `The pages hold ${found} rows where the footer or the offset index states ${stated}.`,
  )

export function faultError(fault: FaultCode, chunk: Chunk, page: Page | undefined): ParquetError {
  const place = placeOf(chunk, page?.byteOffset ?? chunk.byteOffset)
  const damaged = (what: string): ParquetError => new ParquetError('CORRUPT_PAGE', `A page is damaged: ${what}.`, place)
  const encoding = page ? nameOf(Encoding, page.encoding) : 'encoded'
  switch (fault) {
    case Fault.CRC_MISMATCH:
      return new ParquetError(
        'CRC_MISMATCH',
        'A page does not match its checksum: the file was damaged after it was written.',
        place,
      )
    case Fault.BAD_COMPRESSION:
      return damaged(`it is not ${nameOf(Codec, chunk.meta.codec)} data of the size that its header states`)
    case Fault.BAD_LEVELS:
      return damaged('its repetition or definition levels are not valid')
    case Fault.BAD_VALUES:
      return damaged(`its ${encoding} values are not valid`)
    case Fault.BAD_DICTIONARY_INDEX:
      return damaged('it refers to a dictionary entry that does not exist')
    case Fault.UNSUPPORTED_ENCODING:
      return new ParquetError(
        'UNSUPPORTED',
        `The encoding ${encoding} cannot be read for ${chunk.leaf.field.physicalType}. Leave the column out with the columns option.`,
        place,
      )
    case Fault.INVALID_UTF8:
      return new ParquetError('INVALID_UTF8', invalidUtf8(chunk.leaf.field).reason, place)
    case Fault.TOO_LARGE:
      return new TooLargeError(
        'LIMIT_EXCEEDED',
        'A single row or page is too large for limits.decodedBytes, or for this back end.',
        place,
      )
    case Fault.OUT_OF_MEMORY:
      return new ParquetError(
        'OUT_OF_MEMORY',
        'There is not enough memory. Read fewer columns, or use batches().',
        place,
      )
    default:
      return damaged('its header contradicts the column')
  }
}
