import { statSync } from 'node:fs'
import { beforeAll, describe, expect, test } from 'vitest'
import * as marquetry from '../../dist/node/index.js'
import { query } from '../support/duckdb.js'
import { BACKENDS, scratchFolder } from '../support/files.js'
import * as large from '../support/large-files.js'

const { openParquet, readMetadata, readRows } = marquetry
// A named import would be looked up anew for each value.
const { LARGE_FILES, valueAt } = large
const inScratch = scratchFolder()

/** With each size, what the footer must show of it. */
const CASES = [
  ['columns', 20_000, ({ rowGroups }) => rowGroups[0].columns.length],
  ['row groups', 10_000, ({ rowGroups }) => rowGroups.length],
  ['rows in a row group', 50_000_000, ({ rowGroups }) => rowGroups[0].numRows],
  ['MiB', 4200, ({ byteLength }) => Math.floor(byteLength / 2 ** 20)],
]

function countWrongValues(batch, firstRow, columnCount) {
  let wrong = 0
  for (let column = 0; column < columnCount; column++) {
    const values = batch.column(column).toTypedArray()
    for (let row = 0; row < batch.numRows; row++) wrong += values[row] !== valueAt(firstRow + row, column)
  }
  return wrong
}

const bufferBytes = batch =>
  batch.columnNames
    .flatMap((_, column) => batch.column(column).chunks)
    .reduce((sum, { values }) => sum + values.buffer.byteLength, 0)

describe.each(CASES)('%s: %d', (kind, size, sizeIn) => {
  const path = inScratch(`${kind}.parquet`)
  const { columnCount, rowCount } = LARGE_FILES[kind].shapeOf(size)
  const lastRow = rowCount - 1
  const lastColumn = `c${columnCount - 1}`
  const lastValue = valueAt(lastRow, columnCount - 1)
  beforeAll(() => LARGE_FILES[kind].write(marquetry, path, size))

  test('is written in that shape, and DuckDB finds the last value', async () => {
    const metadata = await readMetadata(path)
    expect([sizeIn(metadata), metadata.byteLength]).toEqual([size, statSync(path).size])
    const from = `read_parquet('${path}', file_row_number = true)`
    const found = await query(`SELECT ${lastColumn} FROM ${from} WHERE file_row_number = ${lastRow}`)
    expect(found).toEqual([{ [lastColumn]: lastValue }])
  })

  test.each(BACKENDS)('streams in small batches on %s', async backend => {
    const file = await openParquet(path, { backend })
    let [rows, wrong, largestBatch] = [0, 0, 0]
    for await (const batch of file.batches()) {
      wrong += countWrongValues(batch, rows, columnCount)
      largestBatch = Math.max(largestBatch, bufferBytes(batch))
      rows += batch.numRows
    }
    await file.close()
    expect({ rows, wrong }).toEqual({ rows: rowCount, wrong: 0 })
    expect(largestBatch).toBeLessThanOrEqual(2 ** 26)
  })

  test.each(BACKENDS)('gives its last row by number and by filter on %s', async backend => {
    const file = await openParquet(path, { backend })
    expect((await file.take([lastRow])).column(lastColumn).toArray()).toEqual([lastValue])
    await file.close()
    const filter = { c0: valueAt(lastRow, 0), [lastColumn]: lastValue }
    expect((await readRows(path, { backend, filter })).at(-1)).toMatchObject(filter)
  })
})
