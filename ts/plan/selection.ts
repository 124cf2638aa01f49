// Some of the rows of a row group.
import type { PageMap } from '../format/page-index.js'
import { bitAt, copyBits, countBits, emptyBitmap, nextSetBit, setBit, setBits, sliceBits } from '../table/bitmap.js'
import { lastAtOrBelow } from '../table/column.js'
import type { RowRange } from './slices.js'

/** Never empty; its first and last rows are selected. */
export interface Selection extends RowRange {
  /** One bit for each row from `start`, or null for all of them. */
  mask: Uint8Array | null
  count: number
}

export const selectAll = ({ start, end }: RowRange): Selection => ({ start, end, mask: null, count: end - start })

function selectMasked(start: number, mask: Uint8Array): Selection | undefined {
  const count = countBits(mask)
  if (count === 0) return undefined
  const first = nextSetBit(mask, 0)
  const lastByte = mask.findLastIndex(byte => byte > 0)
  const end = 8 * lastByte + 32 - Math.clz32(mask[lastByte])
  return {
    start: start + first,
    end: start + end,
    mask: count < end - first ? sliceBits(mask, first, end) : null,
    count,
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

/** `kept` has one bit for each selected row. */
export function refine({ start, end, mask, count }: Selection, kept: Uint8Array): Selection | undefined {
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
  if (!selection.mask) return selectAll({ start: selection.start + from, end: selection.start + last })
  if (from === 0 && last === selection.count) return selection
  const kept = emptyBitmap(selection.count)
  setBits(kept, from, last)
  return refine(selection, kept)
}

/** Whether whole pages are likely to lie between its rows. */
export function hasWideGaps({ mask }: Selection): boolean {
  let emptyBytes = 0
  return !!mask?.some(byte => {
    emptyBytes = byte === 0 ? emptyBytes + 1 : 0
    return emptyBytes >= 16
  })
}

/** The pages that hold selected rows, by their places in `map`. */
export function pagesHolding({ start, end, mask }: Selection, { pages, firstRows, rowsSpanPages }: PageMap): number[] {
  const wanted: number[] = []
  let nextRow = start
  for (let page = lastAtOrBelow(firstRows, start); page < pages.length; page++) {
    const from = Math.max(firstRows[page] - +rowsSpanPages, start)
    if (from >= end) break
    if (nextRow < from) nextRow = mask ? start + nextSetBit(mask, from - start) : from
    if (nextRow < firstRows[page + 1]) wanted.push(page)
  }
  return wanted
}

/** A job numbers rows through the pages that it is given, so those of other pages drop out of its mask. */
export function rowsForJob(
  selection: Selection,
  firstRows: number[],
  pages: number[],
): { skipRows: number; rowCount: number; selection: Uint8Array | null } {
  const { start, end, mask } = selection
  const skipRows = start - firstRows[pages[0]]
  if (!mask || pages[pages.length - 1] - pages[0] < pages.length)
    return { skipRows, rowCount: end - start, selection: mask }
  const packed = emptyBitmap(end - start)
  let rowCount = 0
  for (const page of pages) {
    const [from, to] = [Math.max(firstRows[page], start) - start, Math.min(firstRows[page + 1], end) - start]
    copyBits(mask, from, to, packed, rowCount)
    rowCount += to - from
  }
  return { skipRows, rowCount, selection: packed.subarray(0, Math.ceil(rowCount / 8)) }
}
