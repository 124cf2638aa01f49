import { availableParallelism } from 'node:os'
import pl from 'nodejs-polars'
import type { Job } from '../jobs.js'
import { type Engine, fromRows, named, type Operation, patternOf, versionOf } from './engine.js'

const read = (path: string, job: Job) =>
  job.isFolder ? scan(path, job) : pl.readParquet(path, { columns: job.columns })

function scan(path: string, job: Job) {
  const { columns, equals } = job
  const all = pl.scanParquet(patternOf(path, job), { rechunk: false })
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
  rowWriter: rows => async (destination, compression) =>
    pl.readRecords(rows).writeParquet(destination, { compression }),
  operations: {
    columns: [scan, read].map(toColumns),
    lookup: toColumns(scan),
    objects: async (path, job) => fromRows(read(path, job).toRecords()),
  },
})
