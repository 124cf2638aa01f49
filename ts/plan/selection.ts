// Some of the rows of a row group.

import type { DecodedRun } from '../backend/contract.js'
import {
  bitAt,
  copyBits,
  countBits,
  emptyBitmap,
  fewSetBits,
  nextSetBit,
  setBit,
  setBits,
  sliceBits,
} from '../format/bitmap.js'
import type { PageMap } from '../format/page-index.js'
import type { Leaf } from '../format/schema.js'
import { sum } from '../support/sum.js'
import { lastAtOrBelow } from '../table/column.js'
import type { RowRange } from './slices.js'

/** Never empty; its first and last rows are selected. With neither a mask nor a list, it is every row of its range. */
export interface Selection extends RowRange {
  count: number
  /** One bit for each row from `start`. */
  mask: Uint8Array | null
  /** The row numbers, where they are so few that going through a mask would cost more. */
  list: number[] | null
  /** Makes the values of these rows in each leaf where the filter that chose them lets only one pass. */
  knownRuns?: Map<Leaf, (count: number) => DecodedRun>
}

/** A selection thinner than one row in this many is a list. */
const LIST_ROWS = 256

export const selectAll = ({ start, end }: RowRange): Selection => ({
  start,
  end,
  count: end - start,
  mask: null,
  list: null,
})

function selectListed(list: number[]): Selection | undefined {
  if (list.length === 0) return undefined
  const [start, end] = [list[0], list[list.length - 1] + 1]
  return { start, end, count: list.length, mask: null, list: list.length < end - start ? list : null }
}

function selectMasked(start: number, mask: Uint8Array): Selection | undefined {
  const few = fewSetBits(mask, (8 * mask.length) / LIST_ROWS)
  if (few) return selectListed(few.map(bit => start + bit))
  const count = countBits(mask)
  const first = nextSetBit(mask, 0)
  const lastByte = mask.findLastIndex(byte => byte > 0)
  const end = 8 * lastByte + 32 - Math.clz32(mask[lastByte])
  return {
    start: start + first,
    end: start + end,
    count,
    mask: count < end - first ? sliceBits(mask, first, end) : null,
    list: null,
  }
}

/** Those rows of `range` that lie between the first and second of `cuts`, the third and fourth, and so on. */
export function selectBetween(cuts: ArrayLike<number>, range: RowRange): Selection | undefined {
  const pieces: RowRange[] = []
  for (let i = lastAtOrBelow(cuts, range.start) & ~1; i < cuts.length && cuts[i] < range.end; i += 2) {
    const piece = { start: Math.max(cuts[i], range.start), end: Math.min(cuts[i + 1], range.end) }
    if (piece.start < piece.end) pieces.push(piece)
  }
  if (pieces.length <= 1) return pieces[0] && selectAll(pieces[0])
  const { start } = pieces[0]
  const mask = emptyBitmap(pieces[pieces.length - 1].end - start)
  for (const piece of pieces) setBits(mask, piece.start - start, piece.end - start)
  return selectMasked(start, mask)
}

/** The runs that lie in both. Each list holds the start and the end of its runs, in ascending order. */
export function intersectRuns(a: number[], b: number[]): number[] {
  const cuts: number[] = []
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    const [start, end] = [Math.max(a[i], b[j]), Math.min(a[i + 1], b[j + 1])]
    if (start < end) cuts.push(start, end)
    if (a[i + 1] === end) i += 2
    else j += 2
  }
  return cuts
}

/** `kept` has one bit for each selected row. */
export function refine({ start, end, mask, list, count }: Selection, kept: Uint8Array): Selection | undefined {
  if (list) return selectListed(list.filter((_, index) => bitAt(kept, index)))
  if (!mask) return selectMasked(start, kept)
  const refined = emptyBitmap(end - start)
  for (let index = 0, row = -1; index < count; index++) {
    row = nextSetBit(mask, row + 1)
    if (bitAt(kept, index)) setBit(refined, row)
  }
  return selectMasked(start, refined)
}

/** The selected rows from the `from`th up to the `to`th. */
export function sliceSelection(selection: Selection, from: number, to: number): Selection | undefined {
  const last = Math.min(to, selection.count)
  if (from >= last) return undefined
  if (from === 0 && last === selection.count) return selection
  const kept = emptyBitmap(selection.count)
  setBits(kept, from, last)
  return refine(selection, kept)
}

/** Whether whole pages are likely to lie between its rows. */
export function hasWideGaps({ mask, list }: Selection): boolean {
  if (!mask) return list !== null
  for (let i = 0, emptyBytes = 0; i < mask.length; i++) {
    emptyBytes = mask[i] === 0 ? emptyBytes + 1 : 0
    if (emptyBytes >= 16) return true
  }
  return false
}

/** The first selected row from `row` on, which lies in the selection's range. */
function nextSelected({ start, mask, list }: Selection, row: number): number {
  if (!list) return mask ? start + nextSetBit(mask, row - start) : row
  const index = lastAtOrBelow(list, row)
  return list[index] === row ? row : list[index + 1]
}

/** The pages that hold selected rows, by their places in `map`. */
export function pagesHolding(rows: Selection, { pages, firstRows, rowsSpanPages }: PageMap): number[] {
  const wanted: number[] = []
  let nextRow = rows.start
  for (let page = lastAtOrBelow(firstRows, rows.start); page < pages.length; page++) {
    const from = Math.max(firstRows[page] - +rowsSpanPages, rows.start)
    if (from >= rows.end) break
    if (nextRow < from) nextRow = nextSelected(rows, from)
    if (nextRow < firstRows[page + 1]) wanted.push(page)
  }
  return wanted
}

export interface JobRows {
  skipRows: number
  rowCount: number
  selection: Uint8Array | null
}

/** A job numbers rows through the pages that it is given, so those of other pages drop out of its mask. */
export function rowsForJob({ start, end, mask, list }: Selection, firstRows: number[], pages: number[]): JobRows {
  const skipRows = start - firstRows[pages[0]]
  const areAdjacent = pages[pages.length - 1] - pages[0] < pages.length
  if (!list && (!mask || areAdjacent)) return { skipRows, rowCount: end - start, selection: mask }

  const spans = pages.map(page => ({ from: Math.max(firstRows[page], start), to: Math.min(firstRows[page + 1], end) }))
  const selection = emptyBitmap(sum(spans, ({ from, to }) => to - from))
  let [rowCount, next] = [0, 0]
  for (const { from, to } of spans) {
    if (mask) copyBits(mask, from - start, to - start, selection, rowCount)
    for (; list && next < list.length && list[next] < to; next++) setBit(selection, rowCount + list[next] - from)
    rowCount += to - from
  }
  return { skipRows, rowCount, selection }
}
