// Counts, aggregates, orders and long filters beside DuckDB and Polars: npm run bench:queries -- --help
import { rmSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { cachedInput, inCache, MACHINE } from '../conversions.js'
import { versionOf } from '../engines/engine.js'
import { preparePolars, prepareTables } from '../prepare.js'
import { inBench, runScript } from '../processes.js'
import type { Cell, Request } from './cell.js'
import { GROWTH, keysOfEvents, QUESTIONS } from './questions.js'
import { type Line, OURS, report } from './report.js'
import { type Engine, KEY_LISTS, type Rows } from './work.js'

const ENGINES: Engine[] = [...OURS, 'duckdb', 'polars', 'set']

/** `engines` are those that run unless others are named. Ours can do every job. */
const PARTS: Record<string, { jobs: Record<string, { table: string }>; engines: Engine[] }> = {
  questions: { jobs: QUESTIONS, engines: [...OURS, 'duckdb', 'polars'] },
  growth: { jobs: GROWTH, engines: ['native', 'duckdb', 'polars'] },
  write: { jobs: { 'sorted-write': { table: 'orders' } }, engines: ['native', 'duckdb'] },
  filters: { jobs: KEY_LISTS, engines: ['native', 'set'] },
}

const USAGE = `npm run bench:queries -- [options]

  --jobs A,B     parts, or jobs of theirs:
${Object.entries(PARTS)
  .map(([part, { jobs }]) => `                 ${part}: ${Object.keys(jobs).join(', ')}`)
  .join('\n')}
  --engines A,B  ${ENGINES.join(', ')}; wasm and ts do only the questions unless they are named
  --data DIR     where the tables are, or are to be made (.cache/bench-data)
  --seconds N    how long to time each cell (0.3)`

function refuse(problem: string): never {
  console.error(`${problem}\n\n${USAGE}`)
  process.exit(2)
}

function parseFlags() {
  const text = { type: 'string' } as const
  try {
    return parseArgs({ options: { jobs: text, engines: text, data: text, seconds: text, help: { type: 'boolean' } } })
  } catch (error) {
    return refuse((error as Error).message)
  }
}

function namesIn(list: string | undefined, known: string[]): string[] | undefined {
  const unknown = list?.split(',').find(name => !known.includes(name))
  return unknown === undefined ? list?.split(',') : refuse(`There is no job or engine "${unknown}".`)
}

/** Engines add floats in different orders. */
const isSameValue = (a: unknown, b: unknown): boolean =>
  a === b ||
  (typeof a === 'number' &&
    typeof b === 'number' &&
    !(Number.isInteger(a) && Number.isInteger(b)) &&
    Math.abs(a - b) <= 1e-9 * Math.abs(a))

const areSameRows = (a: Rows, b: Rows): boolean =>
  a.length === b.length &&
  a.every((row, at) => Object.keys({ ...row, ...b[at] }).every(name => isSameValue(row[name], b[at][name])))

const { values: flags } = parseFlags()
if (flags.help) {
  console.log(USAGE)
  process.exit()
}
const allJobs = Object.entries(PARTS).flatMap(([part, { jobs }]) => [part, ...Object.keys(jobs)])
const [askedJobs, askedEngines] = [namesIn(flags.jobs, allJobs), namesIn(flags.engines, ENGINES)]
const seconds = Number(flags.seconds ?? 0.3)
if (!(seconds > 0)) refuse(`"${flags.seconds}" is no positive number.`)
const folder = flags.data ? resolve(process.env.INIT_CWD ?? '.', flags.data) : inBench('../.cache/bench-data')
prepareTables(folder)

async function pathOf(table: string): Promise<string> {
  const [, rowCount] = /^keys-(\d+)$/.exec(table) ?? []
  if (!rowCount) return join(folder, `${table}.snappy.parquet`)
  return cachedInput(`${table}.parquet`, keysOfEvents(rowCount), await pathOf('events'))
}

function measure(job: string, path: string, engines: Engine[]): Line['cells'] {
  const [cells, destination]: [Line['cells'], string] = [{}, inCache('sorted.parquet')]
  for (const engine of engines) {
    console.error(`${job} on ${engine}`)
    if (engine === 'polars') preparePolars()
    const request: Request = { job, engine, path, destination, seconds }
    const cell = runScript<Cell>('queries/cell.ts', request as object)
    rmSync(destination, { force: true })
    cells[engine] = cell
    if (cell.rows.length === 0 || !areSameRows(cell.rows, cells[engines[0]]?.rows ?? []))
      throw new Error(`The result of ${job} on ${engine} is empty, or differs from that on ${engines[0]}.`)
  }
  return cells
}

for (const [part, { jobs, engines: usual }] of Object.entries(PARTS)) {
  const isChosen = (engine: Engine): boolean =>
    askedEngines ? askedEngines.includes(engine) && [...OURS, ...usual].includes(engine) : usual.includes(engine)
  const engines = ENGINES.filter(isChosen)
  const lines: Line[] = []
  for (const [job, { table }] of Object.entries(jobs))
    if (engines.length > 0 && (askedJobs?.some(name => name === part || name === job) ?? true))
      lines.push({ job, cells: measure(job, await pathOf(table), engines) })
  if (lines.length > 0) report(part, lines, engines)
}
console.log(
  `${MACHINE}. @duckdb/node-api ${versionOf('@duckdb/node-api')}, nodejs-polars ${versionOf('nodejs-polars')}.`,
)
console.log("A ratio is the fastest peer's time over ours. A time with * is of a single, first call.")
