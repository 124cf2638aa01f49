// The offset index says where a chunk's pages and their rows start; the column index holds their bounds.
import { isDictionaryEncoding, PageType } from './enums.js'
import type { Chunk } from './footer.js'
import { tryRead } from './thrift/reader.js'
import { binary, bool, type Infer, i32, i64, list, struct } from './thrift/shape.js'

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

/** Undefined for an index that contradicts itself or its chunk; a reader can do without it. */
export function readOffsetIndex(bytes: Uint8Array, chunk: Chunk): PageMap | undefined {
  const pages = tryRead(OffsetIndex, bytes)?.value.locations
  if (pages?.[0]?.firstRow !== 0) return undefined
  const firstRows = [...pages.map(page => page.firstRow), chunk.rowCount]
  let end = chunk.byteOffset
  for (const [index, { byteOffset, byteLength }] of pages.entries()) {
    if (byteOffset < end || byteLength <= 0 || !(firstRows[index] <= firstRows[index + 1])) return undefined
    end = byteOffset + byteLength
  }
  if (end > chunk.byteOffset + chunk.byteLength) return undefined
  const dictionaryBytes = pages[0].byteOffset - chunk.byteOffset
  const dictionary = dictionaryBytes > 0 ? { byteOffset: chunk.byteOffset, byteLength: dictionaryBytes } : undefined
  return { dictionary, pages, firstRows, rowsSpanPages: false }
}

export function readColumnIndex(bytes: Uint8Array): ColumnIndex | undefined {
  const index = tryRead(ColumnIndex, bytes)?.value
  const lists = [index?.isAllNull, index?.maxes, index?.nullCounts, index?.nanCounts]
  return lists.every(entries => !entries || entries.length === index?.mins.length) ? index : undefined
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
