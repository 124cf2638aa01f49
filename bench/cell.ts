// Runs one job on one engine, in a process of its own. pyarrow_cell.py does the same in Python.
import { checksum } from './checksum.js'
import type { Decoded } from './engines/engine.js'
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

/** Null where the engine has no way to do the job. */
async function measure(request: CellRequest & { engine: NodeEngine }): Promise<Cell | null> {
  const { job, path, seconds, checkedRows } = request
  const { operations, version, threads } = await loadEngine(request.engine)
  const operation = operations[job.kind]
  if (!operation) return null

  let result: Decoded | undefined
  const read = async () => {
    result = await operation(path, job)
    return result
  }
  // Native results weigh nothing to the collector, so left alone they would pile up.
  const drop = () => {
    result = undefined
    globalThis.gc?.()
  }
  const start = performance.now()
  await read()
  const isSlow = performance.now() - start > 500
  const peakMB = peakResidentMB()
  const sum = checksum(result as Decoded, checkedRows)
  drop()
  return { ...(await time(read, seconds, isSlow ? 3 : 7, drop)), version, threads, peakMB, checksum: sum }
}

console.log(JSON.stringify(await measure(JSON.parse(process.argv[2]))))
