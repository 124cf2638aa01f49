// Rows as lines of text.
import { isNumeric } from '../display/fields.js'
import { escapeControls, quote, showText } from '../display/text.js'
import { showValue, toJson, toText } from '../display/values.js'
import { type Field, ParquetError, type Table } from '../index.js'
import { alignRow, columnWidths } from './terminal.js'

export interface Format {
  /** What comes before the rows. It may look at the first of them. */
  header(first: Table): string[]
  line(values: unknown[]): string
}

const MEASURED_ROWS = 1000
/** Spreadsheets pass over leading blanks, and some take the full-width signs too. */
const FORMULA = /^[\t\r\n]|^\s*[=+\-@＝＋－＠]/
/** Some spreadsheets divide cells at semicolons and tabs. */
const NEEDS_QUOTES = /^$|[",;\t\r\n]/

/** By position, since names may repeat. */
function* rowsOf(table: Table, rowCount = table.numRows): Generator<unknown[]> {
  const columns = table.columnNames.map((_, index) => table.column(index)[Symbol.iterator]())
  for (let row = 0; row < rowCount; row++) yield columns.map(column => column.next().value)
}

export function* linesOf(table: Table, format: Format): Generator<string> {
  for (const values of rowsOf(table)) yield format.line(values)
}

export function tableFormat(fields: Field[]): Format {
  const toRight = fields.map(isNumeric)
  const cellsOf = (values: unknown[]): string[] => values.map((value, index) => showValue(value, fields[index]))
  let widths: number[] = []
  return {
    header(first) {
      const names = fields.map(field => showText(field.name))
      widths = columnWidths([names, ...Array.from(rowsOf(first, Math.min(first.numRows, MEASURED_ROWS)), cellsOf)])
      return [names, widths.map(width => '─'.repeat(width))].map(cells => alignRow(cells, widths, toRight))
    },
    line: values => alignRow(cellsOf(values), widths, toRight),
  }
}

export function jsonLinesFormat(fields: Field[]): Format {
  const keys = new Set<string>()
  for (const { name } of fields) {
    if (keys.has(quote(name))) {
      const reason = `Several columns are named ${quote(name)}, which a JSON object cannot hold. Use --format csv, or ask for one by its position.`
      throw new ParquetError('AMBIGUOUS_COLUMN', reason)
    }
    keys.add(quote(name))
  }
  const names = [...keys]
  return {
    header: () => [],
    line: values => `{${values.map((value, index) => `${names[index]}:${toJson(value, fields[index])}`).join(',')}}`,
  }
}

/** Tabs and line ends are ordinary in a quoted cell. */
const escapeWithinLines = (text: string): string => text.replace(/[^\t\r\n]+|\r(?!\n)/g, escapeControls)

export function csvFormat(fields: Field[], isRaw: boolean): Format {
  const escapes = !isRaw || process.stdout.isTTY
  const cellOf = (value: unknown, field?: Field): string => {
    if (value === null) return ''
    let text = toText(value, field)
    if (typeof value === 'string') {
      if (!isRaw && FORMULA.test(text)) text = `'${text}`
      if (escapes) text = escapeWithinLines(text)
    }
    return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text
  }
  return {
    header: () => [fields.map(field => cellOf(field.name)).join(',')],
    line: values => values.map((value, index) => cellOf(value, fields[index])).join(','),
  }
}

/** A line for each item of the list under `key`, since the whole may be longer than a string can be. */
export function* jsonByItem<Key extends string>(whole: Record<NoInfer<Key>, object[]>, key: Key): Generator<string> {
  const { [key]: items, ...summary } = whole
  yield `${toJson(summary).slice(0, -1)},${quote(key)}:[`
  for (const [index, item] of items.entries()) yield toJson(item) + (index < items.length - 1 ? ',' : '')
  yield ']}'
}
