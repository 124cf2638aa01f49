// A pandas index that is a range counts the rows of one file, so among many files it has to become a column.
import type { Table } from '../../index.js'
import { quote } from '../../support/errors.js'
import { type FixedChunk, withoutNulls } from '../../table/chunk.js'
import { batchesOfTable } from '../../write/batch.js'
import { indexField, planIndex } from '../../write/metadata/index-column.js'
import type { RangeIndex } from '../../write/metadata/pandas.js'
import { resolveFields } from '../../write/schema/fields.js'
import type { Rows } from '../format.js'
import { tableOf, tablesOf } from '../output.js'

function labels({ start, step }: RangeIndex, firstRow: number, length: number): FixedChunk {
  const values = BigInt64Array.from({ length }, (_, row) => BigInt(start) + BigInt(firstRow + row) * BigInt(step))
  return { layout: 'fixed', ...withoutNulls(length), values, stride: 1 }
}

/** Such a file is read twice, since a range holds only if it has the length of the file. */
export async function withRangeIndex(read: () => Promise<Rows>, signal?: AbortSignal): Promise<Rows> {
  const counted = await read()
  const { pandas } = counted
  if (!pandas) return counted
  let rowCount = 0
  for await (const table of tablesOf(counted, signal)) rowCount += table.numRows
  const rows = await read()
  const own = resolveFields(rows.schema.fields)
  const levels = planIndex([{ rowCount, schema: { fields: own }, storedValue: () => Buffer.from(pandas) }])
  const added = levels.map(({ column }) => indexField(column as string))
  const fields = resolveFields([...own, ...added])
  async function* batches(): AsyncGenerator<Table> {
    let firstRow = 0
    for await (const table of tablesOf(rows, signal)) {
      for (const { columns, rowCount } of batchesOfTable(table)) {
        const chunks = levels.map(({ range }) => labels(range, firstRow, rowCount))
        yield tableOf(fields, { rowCount, columns: [...columns, ...chunks] })
        firstRow += rowCount
      }
    }
  }
  const notes = added.map(({ name }) => `The pandas index is now the column ${quote(name)}.`)
  return { schema: { fields }, batches: batches(), notes }
}
