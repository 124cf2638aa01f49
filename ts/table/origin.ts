import type { Footer } from '../format/footer.js'

/** The file that some rows of a table were read from. A rewrite needs it to carry that file's metadata over. */
export interface RowOrigin {
  footer: Footer
  /** Where an ordered read has mixed the rows of several files: all of them. Rows are then counted through these. */
  footers?: Footer[]
  rowCount: number
  /** Of rows `start` to `end`, in the file, counted from 0. NaN where an ordered read has not kept them. */
  rowNumbers(start: number, end: number): Float64Array
}

export const sliceOrigin = (origin: RowOrigin, from: number, to: number): RowOrigin => ({
  footer: origin.footer,
  footers: origin.footers,
  rowCount: to - from,
  rowNumbers: (start, end) => origin.rowNumbers(from + start, from + end),
})

export const footersOf = (origins: RowOrigin[]): Footer[] => [
  ...new Set([...new Set(origins.map(({ footer, footers }) => footers ?? footer))].flat()),
]
