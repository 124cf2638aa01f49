// Results of the engines that run both in Node and in Chromium.
import type { ColumnData } from 'hyparquet'
import type { Table } from '../../ts/index.js'
import type { Decoded } from './engine.js'

/** parquet-wasm's default of 1,024 rows is slower. */
export const PARQUET_WASM_BATCH_ROWS = 65_536

export const fromTable = (table: Table): Decoded => ({
  rowCount: table.numRows,
  row: index => Object.fromEntries(table.columnNames.map(name => [name, table.column(name).get(index)])),
})

/** Of hyparquet, which hands out chunks as it reads. */
export async function fromChunks(read: (onChunk: (chunk: ColumnData) => void) => Promise<void>): Promise<Decoded> {
  const columns = new Map<string, ColumnData[]>()
  let rowCount = 0
  await read(chunk => {
    if (!columns.get(chunk.columnName)?.push(chunk)) columns.set(chunk.columnName, [chunk])
    rowCount = Math.max(rowCount, chunk.rowEnd)
  })
  const valueAt = (chunks: ColumnData[], index: number): unknown => {
    const chunk = chunks.find(({ rowStart, rowEnd }) => rowStart <= index && index < rowEnd)
    return chunk?.columnData[index - chunk.rowStart]
  }
  return {
    rowCount,
    row: index => Object.fromEntries([...columns].map(([name, chunks]) => [name, valueAt(chunks, index)])),
  }
}
