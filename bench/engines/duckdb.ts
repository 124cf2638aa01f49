import { availableParallelism } from 'node:os'
import {
  BIGINT,
  DOUBLE,
  type DuckDBConnection,
  DuckDBDataChunk,
  DuckDBInstance,
  type DuckDBMaterializedResult,
  type DuckDBType,
  type DuckDBValue,
  JSDuckDBValueConverter,
  quotedIdentifier,
  quotedString,
  VARCHAR,
} from '@duckdb/node-api'
import type { Job } from '../jobs.js'
import { type Decoded, type Engine, fromRows, named, patternOf, type Row, versionOf, type Write } from './engine.js'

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

const VECTOR_ROWS = 2048
const TYPES: Record<string, DuckDBType> = { bigint: BIGINT, number: DOUBLE, string: VARCHAR }

/** Fills the table `source` a vector at a time, which spares most calls into DuckDB. */
async function loadRows(connection: DuckDBConnection, rows: Row[]): Promise<void> {
  const names = Object.keys(rows[0])
  const types = names.map(name => TYPES[typeof rows[0][name]])
  await connection.run(
    `CREATE OR REPLACE TABLE source (${names.map((name, at) => `${quotedIdentifier(name)} ${types[at]}`)})`,
  )
  const appender = await connection.createAppender('source')
  for (let first = 0; first < rows.length; first += VECTOR_ROWS) {
    const part = rows.slice(first, first + VECTOR_ROWS)
    const chunk = DuckDBDataChunk.create(types)
    chunk.setColumns(names.map(name => part.map(row => row[name] as DuckDBValue)))
    appender.appendDataChunk(chunk)
  }
  appender.closeSync()
}

export async function load(): Promise<Engine> {
  const instance = await DuckDBInstance.create(':memory:', {
    enable_external_file_cache: 'false',
    threads: String(availableParallelism()),
  })
  const connection = await instance.connect()
  const [[threads]] = (await connection.runAndReadAll("SELECT current_setting('threads')")).getRows()
  const copySource: Write = (destination, codec) =>
    connection.run(`COPY source TO ${quotedString(destination)} (FORMAT parquet, COMPRESSION ${codec})`)
  return {
    version: versionOf('@duckdb/node-api'),
    threads: Number(threads),
    tidy: globalThis.gc,
    async prepareWrite(source) {
      await connection.run(`CREATE TABLE source AS FROM read_parquet(${quotedString(source)})`)
      return copySource
    },
    rowWriter: rows => async (destination, codec) => {
      await loadRows(connection, rows)
      await copySource(destination, codec)
    },
    operations: {
      // `run` leaves the whole result in DuckDB's own vectors, and spares it the crossing into JavaScript.
      columns: async (path, job) => fromResult(await connection.run(select(path, job))),
      lookup: async (path, job) => fromResult(await connection.run(select(path, job))),
      objects: async (path, job) => fromRows(await (await connection.run(select(path, job))).getRowObjects()),
    },
  }
}
