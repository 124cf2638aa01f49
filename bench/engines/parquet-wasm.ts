import { openAsBlob, readFileSync, writeFileSync } from 'node:fs'
import { tableFromIPC } from '@uwdata/flechette'
import { Compression, ParquetFile, readParquet, Table, WriterPropertiesBuilder, writeParquet } from 'parquet-wasm/node'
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
  async prepareWrite(source) {
    // A write consumes its table, so each starts from Arrow's bytes, as it does for users.
    const stream = readParquet(readFileSync(source), { batchSize }).intoIPCStream()
    return async (destination, codec) => {
      const compression = codec === 'zstd' ? Compression.ZSTD : Compression.SNAPPY
      const properties = new WriterPropertiesBuilder().setCompression(compression).build()
      writeFileSync(destination, writeParquet(Table.fromIPCStream(stream), properties))
    }
  },
  operations: {
    async columns(path, job) {
      const table = await read(path, job)
      return { rowCount: table.numRows, row: index => table.at(index) }
    },
    objects: async (path, job) => fromRows((await read(path, job)).toArray()),
  },
})
