import type { Table } from '../index.js'

/** By position, since names may repeat. */
export function* rowsOf(table: Table, rowCount = table.numRows): Generator<unknown[]> {
  const columns = table.columnNames.map((_, index) => table.column(index)[Symbol.iterator]())
  for (let row = 0; row < rowCount; row++) yield columns.map(column => column.next().value)
}
