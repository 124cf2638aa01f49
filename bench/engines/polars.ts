import { availableParallelism } from 'node:os'
import pl from 'nodejs-polars'
import type { Job } from '../jobs.js'
import { type Engine, fromRows, named, type Operation, versionOf } from './engine.js'

const read = (path: string, { columns }: Job) => pl.readParquet(path, { columns })

function scan(path: string, { columns, equals }: Job) {
  const all = pl.scanParquet(path, { rechunk: false })
  const frame = equals ? all.filter(pl.col(equals.column).eq(pl.lit(equals.value).cast(pl.Int64))) : all
  return (columns ? frame.select(...columns) : frame).collectSync()
}

const toColumns =
  (way: typeof read): Operation =>
  async (path, job) => {
    const frame = way(path, job)
    return { rowCount: frame.height, row: index => named(frame.columns, frame.row(index)) }
  }

export const load = (): Engine => ({
  version: versionOf('nodejs-polars'),
  threads: Number(process.env.POLARS_MAX_THREADS ?? availableParallelism()),
  tidy: globalThis.gc,
  async prepareWrite(source) {
    const frame = pl.readParquet(source)
    return async (destination, compression) => frame.writeParquet(destination, { compression })
  },
  operations: {
    columns: [scan, read].map(toColumns),
    lookup: toColumns(scan),
    objects: async (path, job) => fromRows(read(path, job).toRecords()),
  },
})
