import { openAsBlob, readFileSync } from 'node:fs'
import { tableFromIPC } from '@uwdata/flechette'
import { ParquetFile, readParquet } from 'parquet-wasm/node'
import type { Job } from '../jobs.js'
import { PARQUET_WASM_BATCH_ROWS as batchSize } from './decoded.js'
import { type Engine, fromRows, versionOf } from './engine.js'

async function readColumns(path: string, columns: string[]) {
  using file = await ParquetFile.fromFile(await openAsBlob(path))
  return await file.read({ columns, batchSize })
}

async function read(path: string, { columns }: Job) {
  const table = columns ? await readColumns(path, columns) : readParquet(readFileSync(path), { batchSize })
  return tableFromIPC(table.intoIPCStream(), { useDate: true })
}

export const load = (): Engine => ({
  version: `${versionOf('parquet-wasm')} with flechette ${versionOf('@uwdata/flechette')}`,
  threads: 1,
  operations: {
    async columns(path, job) {
      const table = await read(path, job)
      return { rowCount: table.numRows, row: index => table.at(index) }
    },
    objects: async (path, job) => fromRows((await read(path, job)).toArray()),
  },
})
