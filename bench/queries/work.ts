// What each engine does for each job. Libraries load only when they are asked for, so a process holds just its own.
import { availableParallelism } from 'node:os'
import type { BackendName, Filter, Table } from '../../ts/index.js'
import type { Question } from './questions.js'

export type Engine = BackendName | 'duckdb' | 'polars' | 'set'
export type Rows = Record<string, unknown>[]

export interface Work<Result = unknown> {
  /** On the clock. */
  run(): Promise<Result>
  /** Off the clock: rows that must be the same for every engine. The default is the result itself. */
  summarise?(result: Result): Rows | Promise<Rows>
}

const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`

const loadOurs = (): Promise<typeof import('../../ts/index.js')> =>
  import(new URL('../../dist/node/index.js', import.meta.url).href)

async function connect() {
  const { DuckDBInstance } = await import('@duckdb/node-api')
  const settings = { enable_external_file_cache: 'false', threads: String(availableParallelism()) }
  return (await DuckDBInstance.create(':memory:', settings)).connect()
}

/** From a path to row objects, footer included. */
export async function asking(engine: Engine, path: string, { ours, sql, polars }: Question): Promise<Work<Rows>> {
  if (engine === 'duckdb') {
    const connection = await connect()
    const text = sql.replace(/\bFROM t\b/, () => `FROM read_parquet(${literal(path)})`)
    return { run: async () => (await connection.runAndReadAll(text)).getRowObjects() }
  }
  if (engine === 'polars') {
    const { default: pl } = await import('nodejs-polars')
    return {
      run: async () =>
        polars(pl.scanParquet(path, { rechunk: false }), pl)
          .collectSync()
          .toRecords(),
    }
  }
  const { openParquet } = await loadOurs()
  return {
    async run() {
      const file = await openParquet(path, { backend: engine as BackendName })
      const table = await ('read' in ours ? file.read(ours.read) : file.aggregate(ours.aggregate))
      await file.close()
      return table.toRows()
    },
  }
}

/** From the engine's own columns to a file that is ordered by `user_id`. */
export async function sortedWrite(engine: Engine, path: string, destination: string): Promise<Work> {
  // Rows that tie may come in any order, so only the key is weighed by its position.
  const check = `SELECT sum(hash(user_id, file_row_number))::VARCHAR AS keys,
    sum(hash(order_id, country, category, qty, price, user_id, note))::VARCHAR AS rows
    FROM read_parquet(${literal(destination)}, file_row_number = true)`
  const summarise = async (): Promise<Rows> => (await (await connect()).runAndReadAll(check)).getRowObjects()
  if (engine === 'duckdb') {
    const connection = await connect()
    await connection.run(`CREATE TABLE source AS FROM read_parquet(${literal(path)})`)
    const copy = `COPY (FROM source ORDER BY user_id) TO ${literal(destination)} (FORMAT parquet, COMPRESSION snappy)`
    return { run: () => connection.run(copy), summarise }
  }
  const { readTable, writeParquet } = await loadOurs()
  const backend = engine as BackendName
  const table = await readTable(path, { backend })
  return { run: () => writeParquet(destination, table, { sortBy: ['user_id'], codec: 'snappy', backend }), summarise }
}

/** A long list of keys, as a filter and as a program would test it by hand. Both give the `id` of the rows that match. */
export interface KeyList {
  id: string
  tested: string[]
  filter: Filter
  /** Builds its lookup, which is on the clock as the filter's is. */
  testerOf(table: Table): (row: number) => boolean
}

const longsOf = (table: Table, name: string): BigInt64Array => table.column(name).toTypedArray() as BigInt64Array

/** The step shares no factor with the ranges, so the numbers differ and come in no order. */
const scattered = (length: number, range: number): number[] => Array.from({ length }, (_, at) => (at * 48_271) % range)

function userList(): KeyList {
  const users = scattered(1_000_000, 2_000_000)
  return {
    id: 'event_id',
    tested: ['user_id'],
    filter: { user_id: { $in: users } },
    testerOf(table) {
      const [wanted, values] = [new Set(users), longsOf(table, 'user_id')]
      return row => wanted.has(Number(values[row]))
    },
  }
}

function pairList(termCount: number): KeyList {
  const countries = ['US', 'IN', 'DE', 'BR', 'JP', 'GB', 'FR', 'CA']
  const terms = scattered(termCount, 100_000).map((user, at) => ({ user_id: user, country: countries[at % 8] }))
  return {
    id: 'order_id',
    tested: ['user_id', 'country'],
    filter: { $or: terms },
    testerOf(table) {
      const wanted = new Map<number, Set<unknown>>()
      for (const { user_id, country } of terms) wanted.set(user_id, (wanted.get(user_id) ?? new Set()).add(country))
      const [users, names] = [longsOf(table, 'user_id'), table.column('country').toArray()]
      return row => !!wanted.get(Number(users[row]))?.has(names[row])
    },
  }
}

export const KEY_LISTS: Record<string, { table: string; make(): KeyList }> = {
  'in-1M': { table: 'events', make: userList },
  'or-1k': { table: 'orders', make: () => pairList(1000) },
  'or-10k': { table: 'orders', make: () => pairList(10_000) },
}

/** The engine `set` reads the columns on the default back end, and tests them by hand. */
export async function matching(engine: Engine, path: string, list: KeyList): Promise<Work<BigInt64Array>> {
  const { readTable } = await loadOurs()
  const { id, tested, filter } = list
  const summarise = (ids: BigInt64Array): Rows => [
    { count: ids.length, sum: String(ids.reduce((sum, each) => sum + each, 0n)) },
  ]
  const byFilter = async (): Promise<BigInt64Array> =>
    longsOf(await readTable(path, { columns: [id], filter, backend: engine as BackendName }), id)
  const byHand = async (): Promise<BigInt64Array> => {
    const table = await readTable(path, { columns: [id, ...tested] })
    const [ids, matches] = [longsOf(table, id), list.testerOf(table)]
    const found = new BigInt64Array(ids.length)
    let count = 0
    for (let row = 0; row < ids.length; row++) if (matches(row)) found[count++] = ids[row]
    return found.subarray(0, count)
  }
  return { run: engine === 'set' ? byHand : byFilter, summarise }
}
