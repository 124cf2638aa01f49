// A call to the addon and a trip to its threads cost more than a small chunk does, so small chunks share them.
import { type ChunkDecoder, type ChunkJob, type DecodedChunk, MIN_POOLED_CHUNK_BYTES } from './chunk-contract.js'

type Results = (DecodedChunk | undefined)[]

/** Chunks that are asked for together, of any files, go into one call until it is worth a thread of its own. */
export function inSharedCalls(call: (jobs: ChunkJob[]) => Promise<Results>): ChunkDecoder {
  let jobs: ChunkJob[] = []
  let claimedBytes = 0
  let results: Promise<Results>
  let resolve: (called: Promise<Results>) => void
  const send = (): void => {
    if (jobs.length === 0) return
    resolve(call(jobs))
    jobs = []
    claimedBytes = 0
  }
  return job => {
    const index = jobs.push(job) - 1
    if (index === 0) {
      results = new Promise(settle => {
        resolve = settle
      })
      void Promise.resolve().then(send)
    }
    const result = results.then(chunks => chunks[index])
    claimedBytes += job.claimedBytes
    if (claimedBytes >= MIN_POOLED_CHUNK_BYTES) send()
    return result
  }
}
