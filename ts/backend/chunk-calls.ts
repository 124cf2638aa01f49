// A call to the addon with its promise costs about as much as a small chunk does, so small chunks share calls.
import { type ChunkDecoder, type ChunkJob, type DecodedChunk, MIN_POOLED_CHUNK_BYTES } from './chunk-contract.js'

type Results = (DecodedChunk | undefined)[]

/** A call that is this full goes to another thread. Less holds the calling thread for well under a millisecond. */
const MAX_SHARED_BYTES = 2 ** 19

/** Small chunks that are asked for together, of any files, go into one call. */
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
    if (job.claimedBytes >= MIN_POOLED_CHUNK_BYTES) return call([job]).then(chunks => chunks[0])
    const index = jobs.push(job) - 1
    if (index === 0) {
      results = new Promise(settle => {
        resolve = settle
      })
      void Promise.resolve().then(send)
    }
    const result = results.then(chunks => chunks[index])
    claimedBytes += job.claimedBytes
    if (claimedBytes >= MAX_SHARED_BYTES) send()
    return result
  }
}
