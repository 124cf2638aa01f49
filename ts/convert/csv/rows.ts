// Where rows and cells start and end. A quote opens a cell only as its first character.
import type { Syntax } from './contract.js'

export const [QUOTE, SPACE, TAB, LF, CR] = Buffer.from('" \t\n\r')

/** How far from the end of a block the search for its last row starts. */
const LAST_ROW_BYTES = 2 ** 12
/** How far back it looks for a sure start, before it begins at the first row. */
const LOOK_BACK_BYTES = 2 ** 16

export const asBuffer = ({ buffer, byteOffset, length }: Uint8Array): Buffer => Buffer.from(buffer, byteOffset, length)

const endsLine = (byte: number | undefined): boolean => byte === LF || byte === CR || byte === undefined

function isDelimiterAt(bytes: Uint8Array, at: number, delimiter: Uint8Array): boolean {
  for (let i = 0; i < delimiter.length; i++) if (bytes[at + i] !== delimiter[i]) return false
  return true
}

/** Past the quote that closes the one at `at`, or 0. */
function endOfQuotes(bytes: Buffer, at: number): number {
  let end = at
  do end = bytes.indexOf(QUOTE, end + 1) + 1
  while (end > 0 && bytes[end] === QUOTE)
  return end
}

export const unquote = (cell: string): string => (cell[0] === '"' ? cell.slice(1, -1).replaceAll('""', '"') : cell)

/** What tells the layout of a file or the type of a column is much shorter. */
export const GLANCE_BYTES = 2 ** 12

/** The text of a cell, or of its start if it is long. */
export const glanceAt = (bytes: Buffer, start: number, end: number): string =>
  unquote(
    end - start > GLANCE_BYTES
      ? `${bytes.toString('utf8', start, start + GLANCE_BYTES)}……`
      : bytes.toString('utf8', start, end),
  )

export class RowScanner {
  /** Where the next row starts, and the line ends before it. */
  at = 0
  line = 0
  /** The start and end of each cell of the last row, with its quotes. */
  readonly spans: number[] = []
  cellCount = 0
  /** Whether a cell past the last span is not blank. */
  hasExtraValue = false
  /** Of the last row, without its line end. */
  byteLength = 0
  readonly #bytes: Buffer
  readonly #syntax: Syntax

  constructor(bytes: Uint8Array, syntax: Syntax) {
    this.#bytes = asBuffer(bytes)
    this.#syntax = syntax
  }

  /** Returns false if the row's quotes do not pair up. */
  next(spanCount: number): boolean {
    const [bytes, { delimiter, skipsSpaces }] = [this.#bytes, this.#syntax]
    const { spans } = this
    const first = delimiter[0]
    let { at } = this
    this.hasExtraValue = false
    for (this.cellCount = 0; ; at += delimiter.length) {
      while (skipsSpaces && bytes[at] === SPACE) at++
      const start = at
      if (bytes[at] === QUOTE) {
        at = endOfQuotes(bytes, at)
        if (at === 0) return false
        for (let i = start; i < at; i++) if (bytes[i] === LF || (bytes[i] === CR && bytes[i + 1] !== LF)) this.line++
      } else {
        for (; at < bytes.length; at++) {
          const byte = bytes[at]
          if (byte === LF || byte === CR || (byte === first && isDelimiterAt(bytes, at, delimiter))) break
        }
      }
      if (this.cellCount++ < spanCount) {
        spans[2 * this.cellCount - 2] = start
        spans[2 * this.cellCount - 1] = at
      } else this.hasExtraValue ||= !/^("?)[ \t]*\1$/.test(bytes.toString('latin1', start, at))
      while (bytes[at] === SPACE && first !== SPACE) at++
      if (endsLine(bytes[at])) break
      if (!isDelimiterAt(bytes, at, delimiter)) return false
    }
    this.byteLength = at - this.at
    this.at = at + (bytes[at] === CR && bytes[at + 1] === LF ? 2 : 1)
    this.line++
    return true
  }
}

/**
 * A position up to `limit` that is outside quotes. A lone quote that cannot open a cell either closes one or is plain
 * text, so what follows it is outside whatever came before.
 */
function outsideQuotes(bytes: Buffer, limit: number, { delimiter }: Syntax): number {
  const unsure = [QUOTE, SPACE, LF, CR, delimiter.at(-1)]
  let at = bytes.lastIndexOf(QUOTE, limit)
  if (at < 0) return limit
  for (const farthest = Math.max(at - LOOK_BACK_BYTES, 0); at > farthest; at = bytes.lastIndexOf(QUOTE, at - 1))
    if (!unsure.includes(bytes[at - 1]) && bytes[at + 1] !== QUOTE) return at + 1
  return 0
}

function opensCell(bytes: Buffer, quote: number, { delimiter, skipsSpaces }: Syntax): boolean {
  let at = quote
  while (skipsSpaces && bytes[at - 1] === SPACE) at--
  return endsLine(bytes[at - 1]) || isDelimiterAt(bytes, at - delimiter.length, delimiter)
}

function lastRowEndFrom(bytes: Buffer, start: number, syntax: Syntax): number {
  let rowEnd = 0
  for (let at = start; ; ) {
    const quote = bytes.indexOf(QUOTE, at)
    let end = quote < 0 ? bytes.length : quote
    while (end > at && bytes[end - 1] !== LF && bytes[end - 1] !== CR) end--
    if (end > at) rowEnd = end
    if (quote < 0) return rowEnd
    at = opensCell(bytes, quote, syntax) ? endOfQuotes(bytes, quote) : quote + 1
    if (at === 0) return rowEnd
  }
}

/** Where the last whole row ends, or 0, in text that starts with a row. It seldom has to look at more than the end. */
export function lastRowEnd(text: Uint8Array, syntax: Syntax): number {
  // A line feed may follow a CR.
  const bytes = asBuffer(text.at(-1) === CR ? text.subarray(0, -1) : text)
  const start = outsideQuotes(bytes, Math.max(bytes.length - LAST_ROW_BYTES, 0), syntax)
  return lastRowEndFrom(bytes, start, syntax) || (start && lastRowEndFrom(bytes, 0, syntax))
}
