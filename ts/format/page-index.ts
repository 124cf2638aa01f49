// The offset index says where a chunk's pages and their rows start; the column index holds their bounds.

import { sum } from '../support/sum.js'
import { failsChecksum } from './checksum.js'
import { isDictionaryEncoding, PageType } from './enums.js'
import type { Chunk, Footer } from './footer.js'
import { tryRead } from './thrift/reader.js'
import { binary, bool, type Infer, i32, i64, list, type Shape, struct } from './thrift/shape.js'

const PageLocation = struct('PageLocation', { byteOffset: [1, i64], byteLength: [2, i32], firstRow: [3, i64] })

export const OffsetIndex = struct('OffsetIndex', { locations: [1, list(PageLocation)] })

export const ColumnIndex = struct(
  'ColumnIndex',
  { isAllNull: [1, list(bool)], mins: [2, list(binary)], maxes: [3, list(binary)] },
  { boundaryOrder: [4, i32], nullCounts: [5, list(i64)], nanCounts: [8, list(i64)] },
)
export type ColumnIndex = Infer<typeof ColumnIndex>

/** A page with its header. */
export interface PagePlace {
  byteOffset: number
  byteLength: number
  /** Among the data pages of its chunk. Decryption needs it. */
  ordinal?: number
}

/** Where a chunk's pages are, by its offset index or as far as its headers have been walked. */
export interface PageMap {
  dictionary: PagePlace | undefined
  /** The data pages. */
  pages: PagePlace[]
  /** The first row that starts in each page or after it, and one more entry for the end. */
  firstRows: number[]
  /** Whether a page may begin with the rest of the row before its first. */
  rowsSpanPages: boolean
}

export const isParquetJs = (createdBy: string): boolean => /parquet\.?js/i.test(createdBy)

/** parquetjs counts the sizes and rows of pages wrongly, and hashes some types in its own way. */
export const trustsIndexes = (footer: Footer): boolean => !isParquetJs(footer.raw.createdBy ?? '')

/** Undefined unless the index fills its bytes and matches any checksum. */
function readIndex<T>(shape: Shape<T>, bytes: Uint8Array): T | undefined {
  const index = failsChecksum(bytes) ? undefined : tryRead(shape, bytes)
  return index?.end === bytes.length ? index.value : undefined
}

/** Whether these are all the data pages of the chunk, in their order. */
function fillsChunk(pages: PagePlace[], chunk: Chunk): boolean {
  const first = pages[0].byteOffset
  const { dataPageOffset } = chunk.meta
  // Some writers state the dictionary's offset as that of the data pages.
  if (dataPageOffset > chunk.byteOffset ? first !== dataPageOffset : first < chunk.byteOffset) return false
  if (pages.length !== (countDataPages(chunk)?.all ?? pages.length)) return false
  const chunkEnd = chunk.byteOffset + chunk.byteLength
  const gaps = pages.map(
    (page, index) => (pages[index + 1]?.byteOffset ?? chunkEnd) - page.byteOffset - page.byteLength,
  )
  // Some writers leave the header out of the size of every page.
  return pages.every((page, index) => page.byteLength > 0 && gaps[index] >= 0 && gaps[index] > 0 === gaps[0] > 0)
}

/** Undefined for an index that contradicts itself or its chunk; a reader can do without it. */
export function readOffsetIndex(bytes: Uint8Array, chunk: Chunk): PageMap | undefined {
  const pages = readIndex(OffsetIndex, bytes)?.locations
  if (pages?.[0]?.firstRow !== 0 || !fillsChunk(pages, chunk)) return undefined
  const firstRows = [...pages.map(page => page.firstRow), chunk.rowCount]
  if (!pages.every((page, index) => page.firstRow <= firstRows[index + 1])) return undefined
  const dictionaryBytes = pages[0].byteOffset - chunk.byteOffset
  const dictionary = dictionaryBytes > 0 ? { byteOffset: chunk.byteOffset, byteLength: dictionaryBytes } : undefined
  return { dictionary, pages, firstRows, rowsSpanPages: false }
}

/** parquet-java states -1 for a page whose count it does not know. */
const addUpTo = (counts: number[] | undefined, total: number | undefined): boolean =>
  !counts || total === undefined || counts.includes(-1) || sum(counts, count => count) === total

/** Undefined for an index that contradicts itself or its chunk. */
export function readColumnIndex(bytes: Uint8Array, { meta }: Chunk): ColumnIndex | undefined {
  const index = readIndex(ColumnIndex, bytes)
  if (!index) return undefined
  const { isAllNull, mins, maxes, nullCounts, nanCounts } = index
  const isSound =
    [isAllNull, maxes, nullCounts, nanCounts].every(entries => !entries || entries.length === mins.length) &&
    addUpTo(nullCounts, meta.statistics?.nullCount) &&
    addUpTo(nanCounts, meta.statistics?.nanCount)
  return isSound ? index : undefined
}

/** By the footer, if it says. Pages that use the dictionary come before any that do not. */
export function countDataPages({ meta }: Chunk): { all: number; withDictionary: number } | undefined {
  const entries = meta.encodingStats?.filter(
    ({ pageType }) => pageType === PageType.DATA_PAGE || pageType === PageType.DATA_PAGE_V2,
  )
  if (!entries?.length) return undefined
  const counts = { all: 0, withDictionary: 0 }
  for (const { encoding, count } of entries) {
    counts.all += count
    if (isDictionaryEncoding(encoding)) counts.withDictionary += count
  }
  return counts
}
