// What `bench:formats` and `bench:convert` share.
import { existsSync, mkdirSync, renameSync } from 'node:fs'
import { availableParallelism, cpus } from 'node:os'
import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import type { Measured, Request } from './conversion-cell.js'
import { prepareTables } from './prepare.js'
import { inBench, runScript } from './processes.js'

const TABLES = inBench('../.cache/bench-data')
const FOLDER = inBench('../.cache/bench-conversions')
mkdirSync(FOLDER, { recursive: true })

export const MACHINE = `${cpus()[0].model}, ${availableParallelism()} cores, Node ${process.versions.node}`

export const inCache = (name: string): string => join(FOLDER, name)

export function benchTable(name: string, folder = TABLES): string {
  prepareTables(folder)
  return join(folder, `${name}.snappy.parquet`)
}

export function rowCountOf(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`Expected a whole number, not ${text}.`)
  return Number(text)
}

/** The first value that DuckDB gives, as text. */
export async function queryOnce(sql: string, values?: Record<string, string>): Promise<string> {
  const instance = await DuckDBInstance.create()
  const connection = await instance.connect()
  const [[first]] = (await connection.runAndReadAll(sql, values)).getRows()
  connection.closeSync()
  instance.closeSync()
  return String(first)
}

/** Has DuckDB write the result of a query on `$source`, unless an earlier run did. */
export async function cachedInput(name: string, select: string, source: string): Promise<string> {
  const [path, draft] = [inCache(name), inCache(`draft-${name}`)]
  if (existsSync(path)) return path
  await queryOnce(`COPY (${select}) TO '${draft.replaceAll("'", "''")}'`, { source })
  renameSync(draft, path)
  return path
}

export const measure = (step: Request['step'] | 'orc', request: Omit<Request, 'step'>): Measured =>
  runScript(step === 'orc' ? 'orc_cell.py' : 'conversion-cell.ts', { step, ...request } as object)

export function markdownTable(header: string[], rows: string[][]): string {
  const rule = header.map((_, index) => (index === 0 ? '---' : '---:'))
  return [header, rule, ...rows].map(cells => `| ${cells.join(' | ')} |`).join('\n')
}

export function printTable(header: string[], rows: string[][]): void {
  console.log(`${markdownTable(header, rows)}\n\n${MACHINE}.`)
}
