// Conversions as whole processes, beside DuckDB and pyarrow: npm run bench:convert [-- --help]

import { existsSync, renameSync, rmSync } from 'node:fs'
import { resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { benchTable, cachedInput, inCache, measure, printTable, queryOnce, rowCountOf } from './conversions.js'
import { median } from './median.mjs'
import { runScript } from './processes.js'

const USAGE = `npm run bench:convert -- [options]
  --tables a,b  orders, events
  --jobs a,b    from-csv, from-jsonl, to-csv, to-jsonl, orc, avro
  --rows N      Only the first N rows of each table
  --runs N      By default 3 for the orders, and 1 for the events
  --data PATH   The folder of the benchmark tables`

type Tool = 'marquetry' | 'DuckDB' | 'pyarrow'

interface Job {
  name: string
  from: string
  to: string
  peer?: Tool
}

interface Figures {
  seconds: number
  peakMB: number | null
}

const JOBS: Job[] = [
  { name: 'from-csv', from: 'csv', to: 'parquet', peer: 'DuckDB' },
  { name: 'from-jsonl', from: 'jsonl', to: 'parquet', peer: 'DuckDB' },
  { name: 'to-csv', from: 'parquet', to: 'csv', peer: 'DuckDB' },
  { name: 'to-jsonl', from: 'parquet', to: 'jsonl', peer: 'DuckDB' },
  { name: 'orc', from: 'orc', to: 'parquet', peer: 'pyarrow' },
  // No peer reads Avro. The second job reads what the first wrote, and so checks it.
  { name: 'avro', from: 'parquet', to: 'avro' },
  { name: 'avro', from: 'avro', to: 'parquet' },
]
const TITLES: Record<string, string> = { csv: 'CSV', jsonl: 'JSON Lines', parquet: 'Parquet', orc: 'ORC', avro: 'Avro' }
const RUNS: Record<string, number> = { orders: 3, events: 1 }

const text = { type: 'string' } as const
const { values } = parseArgs({
  options: { tables: text, jobs: text, rows: text, runs: text, data: text, help: { type: 'boolean' } },
})

function chosen(list: string | undefined, known: string[]): string[] {
  const unknown = list?.split(',').find(name => !known.includes(name))
  if (unknown !== undefined) throw new Error(`There is no "${unknown}".\n${USAGE}`)
  return list?.split(',') ?? known
}

async function inputOf(stem: string, extension: string, parquet: string): Promise<string> {
  const path = inCache(`${stem}.${extension}`)
  if (extension === 'parquet') return parquet
  if (extension === 'avro') return inCache('output.avro')
  if (extension !== 'orc') return cachedInput(`${stem}.${extension}`, 'FROM read_parquet($source)', parquet)
  if (existsSync(path)) return path
  measure('orc', { from: parquet, to: inCache('draft.orc') })
  renameSync(inCache('draft.orc'), path)
  return path
}

const checksumOf = (path: string): Promise<string> =>
  queryOnce(`SELECT count(*) || ' rows, sum ' || sum(user_id) FROM '${path.replaceAll("'", "''")}'`)

function timed(tool: Tool, from: string, to: string): Figures {
  rmSync(to, { force: true })
  const start = performance.now()
  const script = tool === 'pyarrow' ? 'conversion_process.py' : 'conversion-process.mjs'
  const { peakMB } = runScript<Figures>(script, { tool, from, to } as object)
  return { seconds: (performance.now() - start) / 1000, peakMB }
}

/** Ours, and then the peer's. They take turns, so that a busy moment hurts both. */
async function compare(job: Job, from: string, runCount: number, expected: string): Promise<Figures[]> {
  const to = inCache(`output.${job.to}`)
  const tools: Tool[] = job.peer ? ['marquetry', job.peer] : ['marquetry']
  const runs = tools.map((): Figures[] => [])
  for (let run = 0; run < runCount; run++) {
    for (const [index, tool] of tools.entries()) {
      runs[index].push(timed(tool, from, to))
      const found = run === 0 && job.to !== 'avro' ? await checksumOf(to) : expected
      if (found !== expected) throw new Error(`${tool} wrote ${found} from ${from}, not ${expected}.`)
    }
  }
  if (job.to !== 'avro') rmSync(to)
  if (job.from === 'avro') rmSync(from)
  return runs.map(own => ({
    seconds: median(own.map(({ seconds }) => seconds)),
    peakMB: Math.max(...own.map(({ peakMB }) => peakMB ?? 0)) || null,
  }))
}

const cellsOf = (figures?: Figures): string[] => [figures?.seconds.toFixed(2) ?? '', figures?.peakMB?.toFixed(0) ?? '']

async function main(): Promise<void> {
  const names = chosen(
    values.jobs,
    JOBS.map(({ name }) => name),
  )
  const limit = values.rows && rowCountOf(values.rows)
  const lines: string[][] = []
  const ratios: number[] = []
  for (const table of chosen(values.tables, Object.keys(RUNS))) {
    const whole = benchTable(table, values.data && resolve(process.env.INIT_CWD ?? '.', values.data))
    const stem = `${table}-${limit || 'all'}`
    const parquet = limit
      ? await cachedInput(`${stem}.parquet`, `FROM read_parquet($source) LIMIT ${limit}`, whole)
      : whole
    const expected = await checksumOf(parquet)
    for (const job of JOBS.filter(({ name }) => names.includes(name))) {
      const title = `${TITLES[job.from]} to ${TITLES[job.to]}`
      console.error(`${table}: ${title}`)
      const runCount = values.runs ? rowCountOf(values.runs) : RUNS[table]
      const [ours, theirs] = await compare(job, await inputOf(stem, job.from, parquet), runCount, expected)
      const ratio = theirs && theirs.seconds / ours.seconds
      if (job.peer === 'DuckDB') ratios.push(ratio)
      lines.push([
        title,
        table,
        ...cellsOf(ours),
        job.peer ?? '',
        ...cellsOf(theirs),
        ratio ? `${ratio.toFixed(2)}×` : '',
      ])
    }
  }
  printTable(
    ['Conversion', 'Table', 'marquetry, s', 'Peak MB', 'Peer', 'Peer, s', 'Peak MB', "Speed over the peer's"],
    lines,
  )
  if (ratios.length === 0) return
  const mean = ratios.reduce((product, ratio) => product * ratio) ** (1 / ratios.length)
  console.log(
    `Speed over DuckDB's: ${mean.toFixed(2)}× as a geometric mean, and ${Math.min(...ratios).toFixed(2)}× at the least.`,
  )
}

if (values.help) console.log(USAGE)
else await main()
