// A message to a worker and a read of a Blob each cost more than most chunks do, so chunks travel in groups.
import { sum } from '../../support/sum.js'
import type { ChunkDecoder, ChunkJob, DecodedChunk } from '../chunk-contract.js'

/** What finding and sending a chunk costs, in decoded bytes. */
const CHUNK_OVERHEAD_BYTES = 2 ** 14
/** A group that weighs less is not worth a worker. */
export const MIN_GROUP_BYTES = 2 ** 19
/** More would make no read cheaper, and would keep its first rows waiting. */
const MAX_GROUP_BYTES = 2 ** 27

const weightOf = (job: ChunkJob): number => job.claimedBytes + CHUNK_OVERHEAD_BYTES

type GroupDecoder = (jobs: ChunkJob[], weight: number) => Promise<(DecodedChunk | undefined)[]>

interface Waiting {
  job: ChunkJob
  resolve(chunk: Promise<DecodedChunk | undefined>): void
}

/**
 * Cuts the chunks that are asked for together into groups of about equal weight, and keeps their order. Where there is
 * enough work, every thread gets the same number of groups.
 */
export function inGroups(threads: number, decode: GroupDecoder): ChunkDecoder {
  const waiting: Waiting[] = []
  function send(): void {
    let rest = sum(waiting, ({ job }) => weightOf(job))
    const rounds = Math.ceil(rest / threads / MAX_GROUP_BYTES)
    for (let left = Math.min(rounds * threads, Math.floor(rest / MIN_GROUP_BYTES)); waiting.length > 0; left--) {
      const share = rest / Math.max(left, 1)
      let [count, weight] = [0, 0]
      do weight += weightOf(waiting[count++].job)
      while (count < waiting.length && weight + weightOf(waiting[count].job) / 2 <= share)
      const group = waiting.splice(0, count)
      const decoding = decode(
        group.map(({ job }) => job),
        weight,
      )
      for (const [index, { resolve }] of group.entries()) resolve(decoding.then(chunks => chunks[index]))
      rest -= weight
    }
  }
  return job =>
    new Promise(resolve => {
      if (waiting.push({ job, resolve }) === 1) void Promise.resolve().then(send)
    })
}
