import { ParquetError } from '../support/errors.js'
import { failsChecksum } from './checksum.js'
import { Encoding, PageType } from './enums.js'
import { ThriftReader } from './thrift/reader.js'
import { bool, type Infer, i32, i64, struct } from './thrift/shape.js'
import { ThriftError } from './thrift/skip.js'

export const PageHeader = struct(
  'PageHeader',
  { type: [1, i32], uncompressedSize: [2, i32], compressedSize: [3, i32] },
  {
    crc: [4, i32],
    v1: [
      5,
      struct(
        'DataPageHeader',
        { levelCount: [1, i32], encoding: [2, i32] },
        { definitionEncoding: [3, i32], repetitionEncoding: [4, i32] },
      ),
    ],
    dictionary: [7, struct('DictionaryPageHeader', { levelCount: [1, i32], encoding: [2, i32] })],
    v2: [
      8,
      struct(
        'DataPageHeaderV2',
        { levelCount: [1, i32], encoding: [4, i32], definitionSize: [5, i32], repetitionSize: [6, i32] },
        { isCompressed: [7, bool] },
      ),
    ],
    // Where the header's own checksum falls after `v1`, and after `dictionary`.
    dataChecksum: [20, i64],
    dictionaryChecksum: [22, i64],
  },
)
export type PageHeader = Infer<typeof PageHeader>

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
    const header = reader.read(PageHeader)
    // Other writers' headers may end in statistics, which can hold any bytes, so the field must be there too.
    if ((header.dataChecksum ?? header.dictionaryChecksum) && failsChecksum(bytes.subarray(position, reader.position)))
      throw damagedPage('its header does not match its checksum', byteOffset)
    return toPage(header, byteOffset, reader.position - position)
  } catch (error) {
    if (!(error instanceof ThriftError)) throw error
    if (error.isCutShort) return null
    throw damagedPage(`in its header, ${error.message}`, byteOffset)
  }
}
