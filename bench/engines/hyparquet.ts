import { readFileSync } from 'node:fs'
import { asyncBufferFromFile, parquetRead, parquetReadObjects } from 'hyparquet'
import { compressors } from 'hyparquet-compressors'
import { parquetWriteFile } from 'hyparquet-writer'
import type { Job } from '../jobs.js'
import { fromChunks } from './decoded.js'
import { type Engine, fromRows, type Row, versionOf } from './engine.js'

async function options(path: string, { columns }: Pick<Job, 'columns'>) {
  // One read of a whole file beats a stream for each range.
  const file = columns ? await asyncBufferFromFile(path) : (readFileSync(path).buffer as ArrayBuffer)
  return { file, columns, compressors }
}

const toColumns = (rows: Row[]) => Object.keys(rows[0]).map(name => ({ name, data: rows.map(row => row[name]) }))

export const load = (): Engine => ({
  version: `${versionOf('hyparquet')} with hyparquet-writer ${versionOf('hyparquet-writer')}`,
  threads: 1,
  async prepareWrite(source) {
    const columnData = toColumns(await parquetReadObjects(await options(source, {})))
    return async filename => parquetWriteFile({ filename, columnData })
  },
  rowWriter: rows => async filename => parquetWriteFile({ filename, columnData: toColumns(rows) }),
  operations: {
    columns: (path, job) => fromChunks(async onChunk => parquetRead({ ...(await options(path, job)), onChunk })),
    objects: async (path, job) => fromRows(await parquetReadObjects(await options(path, job))),
  },
})
