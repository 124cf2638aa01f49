import type { LeafData } from './leaf-data.js'

/** As parquet-java has it: fine enough for the page index to be of use. */
const MAX_PAGE_ROWS = 20_000

function longestItem(offsets: Int32Array, count: number): number {
  let longest = 0
  for (let i = 0; i < count; i++) if (offsets[i + 1] - offsets[i] > longest) longest = offsets[i + 1] - offsets[i]
  return longest
}

const longestValue = ({ values: { count, bytes, offsets } }: LeafData): number =>
  offsets ? 4 + longestItem(offsets, count) : bytes.length / (count || 1)

export interface PageCuts {
  /** As a job takes them. */
  pageEnds: Uint32Array
  firstRows: number[]
}

/** Where a page starts. */
interface Position {
  level: number
  value: number
  row: number
}

/** Moves `at` to the first row that finds the page full. Values without `offsets` all take `width` bytes. */
function passPage(
  at: Position,
  { repetition, definition, picks, levelCount }: LeafData,
  maxDefinition: number,
  offsets: Int32Array | null,
  width: number,
  pageBytes: number,
): void {
  let { level, value } = at
  let rows = 0
  for (let bytes = 0; level < levelCount; level++) {
    if (!repetition || repetition[level] === 0) {
      if (rows >= MAX_PAGE_ROWS || bytes >= pageBytes) break
      rows++
    }
    if (definition && definition[level] < maxDefinition) continue
    const position = picks ? picks[value] : value
    bytes += offsets ? 4 + offsets[position + 1] - offsets[position] : width
    value++
  }
  at.level = level
  at.value = value
  at.row += rows
}

/** A page ends before the first row that finds it full, by its rows or by what its values would take as PLAIN. */
export function cutPages(data: LeafData, maxDefinition: number, pageBytes: number): PageCuts {
  const { repetition, definition, levelCount, valueCount } = data
  const longest = longestValue(data)
  const ends: number[] = []
  const firstRows = [0]
  const offsets = longest * MAX_PAGE_ROWS > pageBytes || repetition ? data.values.offsets : null

  if (!repetition && !definition && !offsets) {
    const step = Math.min(MAX_PAGE_ROWS, Math.ceil(pageBytes / longest))
    for (let row = step; row < levelCount; row += step) {
      ends.push(row, row)
      firstRows.push(row)
    }
  } else {
    const at = { level: 0, value: 0, row: 0 }
    for (;;) {
      passPage(at, data, maxDefinition, offsets, longest, pageBytes)
      if (at.level === levelCount) break
      ends.push(at.level, at.value)
      firstRows.push(at.row)
    }
  }
  return { pageEnds: Uint32Array.from([...ends, levelCount, valueCount]), firstRows }
}
