// Rows as lines of text.
import { csvLines } from '../display/csv.js'
import { isNumeric } from '../display/fields.js'
import { rowsOf } from '../display/rows.js'
import { quote, showText } from '../display/text.js'
import { showValue, toJson } from '../display/values.js'
import { type Field, ParquetError, type Table } from '../index.js'
import { alignRow, columnWidths } from './terminal.js'

export interface Format {
  /** What comes before the rows. It may look at the first of them. */
  header(first: Table): string[]
  line(values: unknown[]): string
}

const MEASURED_ROWS = 1000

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

export function csvFormat(fields: Field[], isRaw: boolean): Format {
  const { header, line } = csvLines(fields, { delimiter: ',', isRaw, isTerminal: process.stdout.isTTY })
  return { header: () => [header], line }
}

/** A line for each item of the list under `key`, since the whole may be longer than a string can be. */
export function* jsonByItem<Key extends string>(whole: Record<NoInfer<Key>, object[]>, key: Key): Generator<string> {
  const { [key]: items, ...summary } = whole
  yield `${toJson(summary).slice(0, -1)},${quote(key)}:[`
  for (const [index, item] of items.entries()) yield toJson(item) + (index < items.length - 1 ? ',' : '')
  yield ']}'
}
