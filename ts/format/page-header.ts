import { ParquetError } from '../support/errors.js'
import { Encoding, PageType } from './enums.js'
import { PageHeader } from './structs.js'
import { ThriftReader } from './thrift/reader.js'
import { ThriftError } from './thrift/skip.js'

/** A page's header, with the differences between V1, V2 and dictionary pages folded away. */
export interface Page {
  type: number
  /** Of the header, in the file. */
  byteOffset: number
  headerSize: number
  storedSize: number
  uncompressedSize: number
  crc: number | undefined
  encoding: number
  levelCount: number
  /** V2 only: the byte lengths of the levels, which are never compressed. */
  repetitionSize: number
  definitionSize: number
  /** V1 only. */
  hasBitPackedRepetition: boolean
  hasBitPackedDefinition: boolean
  /** Whether the chunk's codec, if it has one, was applied to this page. */
  isCompressed: boolean
}

export const bodyOffset = (page: Page): number => page.byteOffset + page.headerSize
export const pageEnd = (page: Page): number => bodyOffset(page) + page.storedSize
export const isDataPage = ({ type }: Page): boolean => type === PageType.DATA_PAGE || type === PageType.DATA_PAGE_V2

export const damagedPage = (what: string, byteOffset: number): ParquetError =>
  new ParquetError('CORRUPT_PAGE', `A page is damaged: ${what}.`, { byteOffset })

const isSize = (value: number): boolean => value >= 0 && value < 2 ** 31

function toPage(header: PageHeader, byteOffset: number, headerSize: number): Page {
  const { type, compressedSize, uncompressedSize, crc } = header
  const v1 = type === PageType.DATA_PAGE ? header.v1 : undefined
  const v2 = type === PageType.DATA_PAGE_V2 ? header.v2 : undefined
  const details = type === PageType.DICTIONARY_PAGE ? header.dictionary : (v1 ?? v2)
  const repetitionSize = v2?.repetitionSize ?? 0
  const definitionSize = v2?.definitionSize ?? 0
  const page: Page = {
    type,
    byteOffset,
    headerSize,
    storedSize: compressedSize,
    uncompressedSize,
    crc: crc === undefined ? undefined : crc >>> 0,
    encoding: details?.encoding ?? Encoding.PLAIN,
    levelCount: details?.levelCount ?? 0,
    repetitionSize,
    definitionSize,
    hasBitPackedRepetition: v1?.repetitionEncoding === Encoding.BIT_PACKED,
    hasBitPackedDefinition: v1?.definitionEncoding === Encoding.BIT_PACKED,
    // Writers leave a page with no values empty, which is not a valid stream of any codec.
    isCompressed: v2?.isCompressed !== false && compressedSize > repetitionSize + definitionSize,
  }
  if (!details && (isDataPage(page) || type === PageType.DICTIONARY_PAGE)) {
    throw damagedPage('its header is incomplete', byteOffset)
  }
  const hasSizes = isSize(compressedSize) && isSize(uncompressedSize) && isSize(page.levelCount)
  const levelsFit =
    repetitionSize + definitionSize <= Math.min(compressedSize, page.isCompressed ? uncompressedSize : compressedSize)
  if (!hasSizes || !isSize(repetitionSize) || !isSize(definitionSize) || !levelsFit) {
    throw damagedPage('its header states an impossible size', byteOffset)
  }
  return page
}

/** Reads the header at `position` of `bytes`, which is `byteOffset` of the file. Null if `bytes` ends inside it. */
export function readPageHeader(bytes: Uint8Array, position: number, byteOffset: number): Page | null {
  const reader = new ThriftReader(bytes, position)
  try {
    return toPage(reader.read(PageHeader), byteOffset, reader.position - position)
  } catch (error) {
    if (!(error instanceof ThriftError)) throw error
    if (error.isCutShort) return null
    throw damagedPage(`in its header, ${error.message}`, byteOffset)
  }
}
