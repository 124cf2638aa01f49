// Values as cells of CSV.
import { groupAnnotationOf } from '../format/fields.js'
import type { Field } from '../index.js'
import { needsGuard } from './formula-guard.js'
import { counted, escapeControls } from './text.js'
import { toText } from './values.js'

/** Some spreadsheets divide cells at semicolons and tabs, and some readers trim the spaces of a bare cell. */
const NEEDS_QUOTES = /^$|^ | $|[",;\t\r\n]/

/** Tabs and line ends are ordinary in a quoted cell. */
const escapeWithinLines = (text: string): string => text.replace(/[^\t\r\n]+|\r(?!\n)/g, escapeControls)

function isJson(text: string): boolean {
  if (!/^\s*([-\d"[{]|(true|false|null|NaN|Infinity)\s*$)/.test(text)) return false
  try {
    JSON.parse(text.replace(/NaN|Infinity/g, '0'))
    return true
  } catch {
    return false
  }
}

export interface CsvStyle {
  delimiter: string
  isRaw: boolean
  isTerminal: boolean
}

/** Spells cells, and counts those whose text it changes. */
export class CsvCells {
  readonly style: CsvStyle
  guardCount = 0
  #escapeCount = 0

  constructor(style: CsvStyle) {
    this.style = style
  }

  cell(value: unknown, field?: Field): string {
    if (value === null) return ''
    // A Variant's string keeps its quotes where it would be read back as another value.
    const isSpeltAsJson = typeof value === 'string' && field && groupAnnotationOf(field) === 'variant' && isJson(value)
    const text =
      typeof value === 'string' ? this.#madeSafe(isSpeltAsJson ? JSON.stringify(value) : value) : toText(value, field)
    return NEEDS_QUOTES.test(text) || text.includes(this.style.delimiter) ? `"${text.replaceAll('"', '""')}"` : text
  }

  header(fields: Field[]): string {
    // Bare at the start of a file, U+FEFF would be taken for a byte order mark.
    const cells = fields.map(({ name }) => this.cell(name).replace(/^\ufeff.*/s, '"$&"'))
    return cells.join(this.style.delimiter)
  }

  notes(): string[] {
    const guards = `A ' was put before the text of ${counted(this.guardCount, 'cell')}, which a spreadsheet would compute. convert takes it off again. To leave it out, set the raw option.`
    const escapes = `Control characters were escaped for the terminal in ${counted(this.#escapeCount, 'cell')}.`
    return [...(this.guardCount > 0 ? [guards] : []), ...(this.#escapeCount > 0 ? [escapes] : [])]
  }

  #madeSafe(text: string): string {
    const shown = this.style.isTerminal ? escapeWithinLines(text) : text
    if (shown !== text) this.#escapeCount++
    if (this.style.isRaw || !needsGuard(shown)) return shown
    this.guardCount++
    return `'${shown}`
  }
}
