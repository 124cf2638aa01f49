import { type Field, ParquetError, type Table } from '../index.js'
import { rowsOf } from './rows.js'
import { quote } from './text.js'

export interface Format {
  /** What comes before the rows. It may look at the first of them. */
  header(first: Table): string[]
  line(values: unknown[]): string
}

export function* linesOf(table: Table, format: Format): Generator<string> {
  for (const values of rowsOf(table)) yield format.line(values)
}

/** In quotes. */
export function jsonKeys(fields: Field[]): string[] {
  const keys = new Set<string>()
  for (const { name } of fields) {
    if (keys.has(quote(name))) {
      const reason = `Several columns are named ${quote(name)}, which a JSON object cannot hold. Use --format csv, or ask for one by its position.`
      throw new ParquetError('AMBIGUOUS_COLUMN', reason)
    }
    keys.add(quote(name))
  }
  return [...keys]
}
