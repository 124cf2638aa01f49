// The forms of output that only the command line has.

import { isNumeric } from '../../display/fields.js'
import type { Format } from '../../display/lines.js'
import { rowsOf } from '../../display/rows.js'
import { quote, showText } from '../../display/text.js'
import { showValue, toJson } from '../../display/values.js'
import type { Field } from '../../index.js'
import { alignRow, columnWidths } from './terminal.js'

const MEASURED_ROWS = 1000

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

/** A line for each item of the list under `key`, since the whole may be longer than a string can be. */
export function* jsonByItem<Key extends string>(whole: Record<NoInfer<Key>, object[]>, key: Key): Generator<string> {
  const { [key]: items, ...summary } = whole
  yield `${toJson(summary).slice(0, -1)},${quote(key)}:[`
  for (const [index, item] of items.entries()) yield toJson(item) + (index < items.length - 1 ? ',' : '')
  yield ']}'
}
