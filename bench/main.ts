// Runs each measurement in a process of its own, one after another. Prints Markdown and saves JSON.

import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { availableParallelism, cpus } from 'node:os'
import { dirname, join } from 'node:path'
import { preparePython } from '../scripts/python.mjs'
import { loadKernels } from '../test/support/backends.js'
import type { ChromiumRequest } from './browser.js'
import type { Cell, CellRequest } from './cell.js'
import { chart } from './chart.js'
import { type EngineName, isOurs, OURS } from './engines/index.js'
import { CHROMIUM_ENGINES, CORE_JOBS, JOBS, type Job, jobNamed, PORTABLE_JOBS } from './jobs.js'
import type { KernelCell } from './kernel-cell.js'
import { median } from './median.mjs'
import { parseOptions } from './options.js'
import { prepareFloor, preparePolars, prepareRewrite, prepareTables } from './prepare.js'
import { inBench, runScript } from './processes.js'
import { report } from './report.js'
import { type ChromiumResults, checksumFailures, type Results, summarise, type Usage } from './results.js'

const RESULTS_FILE = inBench('../.cache/bench-results.json')
/** Not in the temporary folder, which may be memory. */
const WRITTEN_FILE = inBench('../.cache/bench-written.parquet')
const FIRST_READS = 15
const STREAMED_ROWS = 50_000_000
const FILE_COUNTS = [2_700, 27_000]
/** Each is also run at a tenth of the size. */
const LARGE_SIZES = { columns: 20_000, 'row groups': 10_000, 'rows in a row group': 50_000_000, MiB: 4200 }

const { jobs, engines, dataFolder, seconds, checkedRows, writesDocs } = parseOptions()
const backends = engines.filter(isOurs)
const machine = `${availableParallelism()} cores of ${cpus()[0]?.model} (${process.arch}), Node ${process.versions.node}`
const results: Results = {
  machine,
  jobs: {},
  batches: [],
  streams: [],
  floorMs: {},
  loops: {},
  firstReadMs: {},
  firstFolderMs: {},
  manyFiles: [],
  scale: [],
  stalls: [],
  kernels: {},
  failures: [],
}

/** A failure is reported at the end, and the run goes on. */
function attempt<Result>(label: string, script: string, request: object, keep: (result: Result) => void): void {
  console.error(label)
  try {
    keep(runScript<Result>(script, request))
  } catch {
    results.failures.push(`${label} failed; its error is on stderr.`)
  }
}

const requestFor = (job: Job): CellRequest => ({
  job,
  path: join(dataFolder, job.file),
  destination: WRITTEN_FILE,
  seconds,
  checkedRows,
})

function runJob(job: Job): void {
  results.jobs[job.name] = {}
  for (const engine of engines.filter(engine => !job.without?.[engine] && (job.among?.includes(engine) ?? true))) {
    const script = engine === 'pyarrow' ? 'pyarrow_cell.py' : 'cell.ts'
    attempt<Cell | null>(
      `${job.name} on ${engine}`,
      script,
      { ...requestFor(job), engine, isOnOneCore: job.isOnOneCore },
      cell => {
        if (cell) results.jobs[job.name][engine] = cell
      },
    )
  }
}

function runFloor(job: Job): void {
  const request = { ...requestFor(job), isOnOneCore: job.isOnOneCore }
  attempt<number>(`floor of ${job.name}`, 'floor/cell.ts', request, ms => {
    results.floorMs[job.name] = ms
  })
}

/** The engines take turns, so that a slow spell of the machine falls on all alike. */
function timeFirstReads(script: string, job: Job, among: EngineName[]): Results['firstReadMs'] {
  const times = new Map(engines.filter(engine => among.includes(engine)).map(engine => [engine, [] as number[]]))
  for (let round = 0; round < FIRST_READS; round++) {
    for (const [engine, list] of times) {
      attempt<{ ms: number }>(`first ${job.name} on ${engine}`, script, { ...requestFor(job), engine }, ({ ms }) =>
        list.push(ms),
      )
    }
  }
  return Object.fromEntries([...times].map(([engine, list]) => [engine, median(list)]))
}

function runLoops(): void {
  const request = { ...requestFor(jobNamed('orders-price')), probe: 'loops', backend: 'native' }
  attempt<Results['loops']>('loops', 'probe.mjs', request, loops => {
    results.loops = loops
  })
}

function runBatches(backend: string): void {
  const request = { ...requestFor(jobNamed('events-all')), probe: 'batches', backend }
  attempt<{ peakMB: number }>(`batches on ${backend}`, 'probe.mjs', request, ({ peakMB }) => {
    results.batches.push({ backend, peakMB })
  })
}

function runStream(backend: string): void {
  const request = { probe: 'stream', backend, path: WRITTEN_FILE, rowCount: STREAMED_ROWS }
  attempt<Omit<Results['streams'][number], 'backend'>>(`stream on ${backend}`, 'probe.mjs', request, stream => {
    results.streams.push({ backend, ...stream })
  })
}

function runManyFiles(fileCount: number): void {
  const request = {
    probe: 'manyFiles',
    backend: 'native',
    path: inBench('../.cache/bench-files'),
    fileCount,
    descriptors: 256,
  }
  attempt<{ medianMs: number; peakMB: number }>(`${fileCount} files`, 'probe.mjs', request, measured => {
    results.manyFiles.push({ fileCount, ...measured })
  })
}

function runScale(kind: string, size: number): void {
  const request = { backend: 'native', path: WRITTEN_FILE, kind, size }
  attempt<Usage>(`writing ${size} ${kind}`, 'probe.mjs', { ...request, probe: 'writeLarge' }, write => {
    attempt<Usage>(`reading ${size} ${kind}`, 'probe.mjs', { ...request, probe: 'batches' }, read => {
      results.scale.push({ kind, size, write, read })
    })
  })
}

function runStall(job: string): void {
  const request = { ...requestFor(jobNamed(job)), probe: 'stall', backend: 'native' }
  attempt<Omit<Results['stalls'][number], 'job'>>(`stalls in ${job}`, 'probe.mjs', request, stall => {
    results.stalls.push({ job, ...stall })
  })
}

function runKernels(backend: string): void {
  for (const kernels of Object.keys(loadKernels).filter(name => name.startsWith(backend))) {
    const request = { kernels, dataFolder, seconds: seconds / 8 }
    attempt<KernelCell[]>(`kernels of ${kernels}`, 'kernel-cell.ts', request, cells => {
      results.kernels[kernels] = cells
    })
  }
}

function runChromium(): void {
  const named = PORTABLE_JOBS.filter(job => jobs.includes(job))
  const request: ChromiumRequest = {
    cells: (named.length > 0 ? named : PORTABLE_JOBS).map(job => requestFor(jobNamed(job))),
    engines: CHROMIUM_ENGINES.filter(engine => engines.includes(engine)),
    dataFolder,
    kernelSeconds: seconds / 3,
  }
  attempt<ChromiumResults & Pick<Results, 'kernels'>>('Chromium', 'browser.ts', request, ({ kernels, ...chromium }) => {
    results.chromium = chromium
    Object.assign(results.kernels, kernels)
  })
}

function writeChart(): void {
  const svg = chart(results)
  if (svg && results.failures.length === 0) writeFileSync(inBench('../docs/benchmark.svg'), svg)
  else results.failures.push('No chart was drawn: it needs a run without failures and with a complete summary.')
}

preparePython(inBench('requirements.txt'))
prepareTables(dataFolder)
if (engines.includes('polars')) preparePolars()
mkdirSync(dirname(RESULTS_FILE), { recursive: true })

const chosen = JOBS.filter(job => jobs.includes(job.name))
for (const job of chosen) await prepareRewrite(dataFolder, job)
chosen.forEach(runJob)
if (jobs.includes('floors')) {
  prepareFloor()
  chosen.filter(({ kind }) => kind === 'columns' || kind === 'lookup').forEach(runFloor)
}
if (jobs.includes('loops') && engines.includes('native')) runLoops()
if (jobs.includes('first-read')) {
  results.firstReadMs = timeFirstReads('first-read.mjs', jobNamed('10kB'), [...OURS, 'hyparquet'])
}
if (jobs.includes('first-folder')) {
  results.firstFolderMs = timeFirstReads('first-folder.mjs', jobNamed('small-files'), ['native', 'polars', 'duckdb'])
}
if (jobs.includes('batches')) backends.forEach(runBatches)
if (jobs.includes('stream') && engines.includes('native')) runStream('native')
if (jobs.includes('scale') && engines.includes('native')) {
  for (const [kind, size] of Object.entries(LARGE_SIZES)) for (const part of [size / 10, size]) runScale(kind, part)
}
rmSync(WRITTEN_FILE, { force: true })
if (jobs.includes('many-files') && engines.includes('native')) FILE_COUNTS.forEach(runManyFiles)
if (jobs.includes('stalls') && engines.includes('native')) CORE_JOBS.forEach(runStall)
if (jobs.includes('kernels')) backends.forEach(runKernels)
if (jobs.includes('chromium')) runChromium()
results.failures.push(...checksumFailures(results))
if (writesDocs) writeChart()

console.log(report(results))
writeFileSync(RESULTS_FILE, JSON.stringify({ ...results, summaries: summarise(results) }, null, 2))
console.error(`Measured on ${machine}. Saved ${RESULTS_FILE}`)
if (results.failures.length > 0) process.exitCode = 1
