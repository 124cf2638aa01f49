import { readFileSync } from 'node:fs'
import { asyncBufferFromFile, type ColumnData, parquetRead, parquetReadObjects } from 'hyparquet'
import { compressors } from 'hyparquet-compressors'
import type { Job } from '../jobs.js'
import { type Decoded, type Engine, fromRows, versionOf } from './engine.js'

async function options(path: string, { columns }: Job) {
  // One read of a whole file beats a stream for each range.
  const file = columns ? await asyncBufferFromFile(path) : (readFileSync(path).buffer as ArrayBuffer)
  return { file, columns, compressors }
}

async function readColumns(path: string, job: Job): Promise<Decoded> {
  const columns = new Map<string, ColumnData[]>()
  let rowCount = 0
  const onChunk = (chunk: ColumnData): void => {
    if (!columns.get(chunk.columnName)?.push(chunk)) columns.set(chunk.columnName, [chunk])
    rowCount = Math.max(rowCount, chunk.rowEnd)
  }
  await parquetRead({ ...(await options(path, job)), onChunk })
  const valueAt = (chunks: ColumnData[], index: number): unknown => {
    const chunk = chunks.find(({ rowStart, rowEnd }) => rowStart <= index && index < rowEnd)
    return chunk?.columnData[index - chunk.rowStart]
  }
  return {
    rowCount,
    row: index => Object.fromEntries([...columns].map(([name, chunks]) => [name, valueAt(chunks, index)])),
  }
}

export const load = (): Engine => ({
  version: versionOf('hyparquet'),
  threads: 1,
  operations: {
    columns: readColumns,
    objects: async (path, job) => fromRows(await parquetReadObjects(await options(path, job))),
  },
})
