import { DuckDBInstance } from '@duckdb/node-api'

const connection = await (await DuckDBInstance.create(':memory:', { threads: '1' })).connect()

export const query = async sql => (await connection.runAndReadAll(sql)).getRowObjectsJS()

/** By column, in DuckDB's own classes of values, which lose no digits. */
export const queryExactly = async sql => (await connection.runAndReadAll(sql)).getColumnsObject()

export async function copyTo(path, select, options = '') {
  await connection.run(`COPY (${select}) TO '${path}' (FORMAT parquet${options && `, ${options}`})`)
  return path
}
