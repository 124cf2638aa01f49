// Runs one job on one engine, in a process of its own. pyarrow_cell.py does the same in Python.
import { statSync } from 'node:fs'
import { checksum } from './checksum.js'
import type { Decoded, Engine, Operation, Row, Write } from './engines/engine.js'
import { loadEngine, type NodeEngine } from './engines/index.js'
import type { Job, WriteCodec } from './jobs.js'
import { peakResidentMB } from './memory.mjs'
import { type Timing, time } from './timing.js'

export interface CellRequest {
  job: Job
  path: string
  /** Where a write goes. */
  destination: string
  seconds: number
  checkedRows: number
}

export interface Cell extends Timing {
  version: string
  threads: number
  /** Of the whole process, once its first read or write is done. */
  peakMB: number
  checksum: number
  /** Of a written file. */
  fileBytes?: number
}

/** Fewer where the first call, begun at `start`, was slow. */
const samplesAfter = (start: number): number => (performance.now() - start > 300 ? 3 : 7)

async function measure(operation: Operation, { job, path, seconds, checkedRows }: CellRequest, tidy?: () => void) {
  const start = performance.now()
  let result: Decoded | undefined = await operation(path, job)
  const minSamples = samplesAfter(start)
  const peakMB = peakResidentMB()
  const sum = checksum(result, checkedRows)
  result = undefined
  return {
    ...(await time(() => operation(path, job), { seconds, minSamples, tidy })),
    peakMB,
    checksum: sum,
  }
}

async function writeOf({ prepareWrite, rowWriter }: Engine, { job, path }: CellRequest): Promise<Write | undefined> {
  if (!job.isFromRows) return prepareWrite?.(path)
  const { rowCount, row } = await ((await loadEngine('native')).operations.objects as Operation)(path, job)
  return rowWriter?.(Array.from({ length: rowCount }, (_, index) => row(index) as Row))
}

async function measureWrite(engine: Engine, request: CellRequest) {
  const { job, destination, seconds, checkedRows } = request
  const write = await writeOf(engine, request)
  if (!write) return null
  const work = () => write(destination, job.codec as WriteCodec)
  const start = performance.now()
  await work()
  const minSamples = samplesAfter(start)
  const peakMB = peakResidentMB()
  const timing = await time(work, { seconds, minSamples, tidy: engine.tidy })
  const readBack = (await loadEngine('duckdb')).operations.columns as Operation
  const sum = checksum(await readBack(destination, job), checkedRows)
  return { ...timing, peakMB, checksum: sum, fileBytes: statSync(destination).size }
}

/** Null where the engine has no way to do the job. */
async function runCell(request: CellRequest & { engine: NodeEngine }): Promise<Cell | null> {
  const engine = await loadEngine(request.engine)
  const { operations, version, threads, tidy } = engine
  if (request.job.kind === 'write') {
    const measured = await measureWrite(engine, request)
    return measured && { ...measured, version, threads }
  }
  const ways = []
  for (const operation of [operations[request.job.kind] ?? []].flat())
    ways.push(await measure(operation, request, tidy))
  if (ways.length === 0) return null
  const [fastest] = ways.toSorted((a, b) => a.medianMs - b.medianMs)
  return { ...fastest, peakMB: ways[0].peakMB, version, threads }
}

console.log(JSON.stringify(await runCell(JSON.parse(process.argv[2]))))
