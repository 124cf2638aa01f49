import { availableParallelism } from 'node:os'
import {
  DuckDBInstance,
  type DuckDBMaterializedResult,
  JSDuckDBValueConverter,
  quotedIdentifier,
  quotedString,
} from '@duckdb/node-api'
import type { Job } from '../jobs.js'
import { type Decoded, type Engine, fromRows, named, patternOf, versionOf } from './engine.js'

function select(path: string, job: Job): string {
  const { columns, equals } = job
  return `SELECT ${columns?.map(quotedIdentifier).join(', ') ?? '*'} FROM read_parquet(${quotedString(patternOf(path, job))})
   ${equals ? `WHERE ${quotedIdentifier(equals.column)} = ${equals.value}` : ''}`
}

/** Walks the chunks forward, as the checksum does. */
function fromResult(result: DuckDBMaterializedResult): Decoded {
  let nextChunk = 0
  let chunkStart = 0
  let chunk: ReturnType<typeof result.getChunk> | undefined
  return {
    rowCount: result.rowCount,
    row(index) {
      while (!chunk || index >= chunkStart + chunk.rowCount) {
        chunkStart += chunk?.rowCount ?? 0
        chunk = result.getChunk(nextChunk++)
      }
      return named(result.columnNames(), chunk.convertRowValues(index - chunkStart, JSDuckDBValueConverter))
    },
  }
}

export async function load(): Promise<Engine> {
  const instance = await DuckDBInstance.create(':memory:', {
    enable_external_file_cache: 'false',
    threads: String(availableParallelism()),
  })
  const connection = await instance.connect()
  const [[threads]] = (await connection.runAndReadAll("SELECT current_setting('threads')")).getRows()
  return {
    version: versionOf('@duckdb/node-api'),
    threads: Number(threads),
    tidy: globalThis.gc,
    async prepareWrite(source) {
      await connection.run(`CREATE TABLE source AS FROM read_parquet(${quotedString(source)})`)
      return (destination, codec) =>
        connection.run(`COPY source TO ${quotedString(destination)} (FORMAT parquet, COMPRESSION ${codec})`)
    },
    operations: {
      // `run` leaves the whole result in DuckDB's own vectors, and spares it the crossing into JavaScript.
      columns: async (path, job) => fromResult(await connection.run(select(path, job))),
      lookup: async (path, job) => fromResult(await connection.run(select(path, job))),
      objects: async (path, job) => fromRows(await (await connection.run(select(path, job))).getRowObjects()),
    },
  }
}
