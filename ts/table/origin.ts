import type { Footer } from '../format/footer.js'

/** The file that some rows of a table were read from. A rewrite needs it to carry that file's metadata over. */
export interface RowOrigin {
  footer: Footer
  rowCount: number
  /** Of rows `start` to `end`, in the file, counted from 0. NaN where an ordered read has not kept them. */
  rowNumbers(start: number, end: number): Float64Array
}

export const sliceOrigin = (origin: RowOrigin, from: number, to: number): RowOrigin => ({
  footer: origin.footer,
  rowCount: to - from,
  rowNumbers: (start, end) => origin.rowNumbers(from + start, from + end),
})
