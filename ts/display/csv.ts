// Rows as lines of CSV.
import type { Field } from '../index.js'
import { escapeControls } from './text.js'
import { toText } from './values.js'

/** Spreadsheets pass over leading blanks, and some take the full-width signs too. */
const FORMULA = /^[\t\r\n]|^\s*[=+\-@＝＋－＠]/
/** Some spreadsheets divide cells at semicolons and tabs. */
const NEEDS_QUOTES = /^$|[",;\t\r\n]/

/** Tabs and line ends are ordinary in a quoted cell. */
const escapeWithinLines = (text: string): string => text.replace(/[^\t\r\n]+|\r(?!\n)/g, escapeControls)

interface CsvStyle {
  delimiter: string
  isRaw: boolean
  isTerminal: boolean
}

export function csvLines(
  fields: Field[],
  { delimiter, isRaw, isTerminal }: CsvStyle,
): { header: string; line(values: unknown[]): string } {
  const escapes = !isRaw || isTerminal
  const cellOf = (value: unknown, field?: Field): string => {
    if (value === null) return ''
    let text = toText(value, field)
    if (typeof value === 'string') {
      if (!isRaw && FORMULA.test(text)) text = `'${text}`
      if (escapes) text = escapeWithinLines(text)
    }
    return NEEDS_QUOTES.test(text) || text.includes(delimiter) ? `"${text.replaceAll('"', '""')}"` : text
  }
  return {
    header: fields.map(field => cellOf(field.name)).join(delimiter),
    line: values => values.map((value, index) => cellOf(value, fields[index])).join(delimiter),
  }
}
