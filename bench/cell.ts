// Runs one job on one engine, in a process of its own. pyarrow_cell.py does the same in Python.
import { checksum } from './checksum.js'
import type { Decoded, Operation } from './engines/engine.js'
import { loadEngine, type NodeEngine } from './engines/index.js'
import type { Job } from './jobs.js'
import { peakResidentMB } from './memory.mjs'
import { type Timing, time } from './timing.js'

export interface CellRequest {
  job: Job
  path: string
  seconds: number
  checkedRows: number
}

export interface Cell extends Timing {
  version: string
  threads: number
  /** Of the whole process, once its first read is done. */
  peakMB: number
  checksum: number
}

async function measure(operation: Operation, { job, path, seconds, checkedRows }: CellRequest, tidy?: () => void) {
  const start = performance.now()
  let result: Decoded | undefined = await operation(path, job)
  const isSlow = performance.now() - start > 300
  const peakMB = peakResidentMB()
  const sum = checksum(result, checkedRows)
  result = undefined
  return {
    ...(await time(() => operation(path, job), { seconds, minSamples: isSlow ? 3 : 7, tidy })),
    peakMB,
    checksum: sum,
  }
}

/** Null where the engine has no way to do the job. */
async function runCell(request: CellRequest & { engine: NodeEngine }): Promise<Cell | null> {
  const { operations, version, threads, tidy } = await loadEngine(request.engine)
  const ways = []
  for (const operation of [operations[request.job.kind] ?? []].flat())
    ways.push(await measure(operation, request, tidy))
  if (ways.length === 0) return null
  const [fastest] = ways.toSorted((a, b) => a.medianMs - b.medianMs)
  return { ...fastest, peakMB: ways[0].peakMB, version, threads }
}

console.log(JSON.stringify(await runCell(JSON.parse(process.argv[2]))))
