import { availableParallelism } from 'node:os'
import pl from 'nodejs-polars'
import type { Job } from '../jobs.js'
import { type Engine, fromRows, named, versionOf } from './engine.js'

function read(path: string, { columns }: Job) {
  const scan = pl.scanParquet(path, { rechunk: false })
  return (columns ? scan.select(...columns) : scan).collectSync()
}

export const load = (): Engine => ({
  version: versionOf('nodejs-polars'),
  threads: Number(process.env.POLARS_MAX_THREADS ?? availableParallelism()),
  operations: {
    async columns(path, job) {
      const frame = read(path, job)
      return { rowCount: frame.height, row: index => named(frame.columns, frame.row(index)) }
    },
    objects: async (path, job) => fromRows(read(path, job).toRecords()),
  },
})
