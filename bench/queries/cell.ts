// One job of `bench:queries` on one engine, in a process of its own.
import { peakResidentMB } from '../memory.mjs'
import { time } from '../timing.js'
import { GROWTH, QUESTIONS } from './questions.js'
import { asking, type Engine, KEY_LISTS, matching, type Rows, sortedWrite, type Work } from './work.js'

export interface Request {
  job: string
  engine: Engine
  path: string
  /** Where a write goes. */
  destination: string
  seconds: number
}

export interface Cell {
  medianMs: number
  samples: number
  /** Of the whole process, once its first call is done. */
  peakMB: number
  rows: Rows
}

/** A first call that takes longer gains little from being warm, and is the only sample. */
const SLOW_MS = 2000
const MIN_SAMPLES = 3

function workFor({ job, engine, path, destination }: Request): Promise<Work> {
  if (job === 'sorted-write') return sortedWrite(engine, path, destination)
  if (job in KEY_LISTS) return matching(engine, path, KEY_LISTS[job].make())
  return asking(engine, path, QUESTIONS[job] ?? GROWTH[job])
}

const request: Request = JSON.parse(process.argv[2])
const { run, summarise } = await workFor(request)
const start = performance.now()
const result = await run()
const firstMs = performance.now() - start
const peakMB = peakResidentMB()
// The peers' results hold memory that only a collection frees.
const tidy = request.engine === 'duckdb' || request.engine === 'polars' ? globalThis.gc : undefined
const { medianMs, samples } =
  firstMs > SLOW_MS
    ? { medianMs: firstMs, samples: 1 }
    : await time(run, { seconds: request.seconds, minSamples: MIN_SAMPLES, tidy })
const cell: Cell = { medianMs, samples, peakMB, rows: summarise ? await summarise(result) : (result as Rows) }
// Every integer in a result is far below 2^53.
console.log(JSON.stringify(cell, (_, value) => (typeof value === 'bigint' ? Number(value) : value)))
