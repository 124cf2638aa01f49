// Picks a chunk's encoding from its data, as BtrBlocks does: each candidate is tried on a sample, and its size after
// compression is weighed against what it costs to decode.
import { Fault, KernelFault, MAX_OFFSET } from '../../backend/contract.js'
import { BARE_VALUES, type EncodedChunk, EncodedField, type EncodeJob } from '../../backend/encode-contract.js'
import { gather, widthOf } from '../../codecs/values.js'
import { Encoding } from '../../format/enums.js'
import { sum } from '../../support/sum.js'
import { jobForPage, restorePositions, splitJob } from './split-job.js'

/** Several runs from all over the chunk, since delta and the codecs live on what neighbours share. */
const SAMPLE_RUNS = 4
const SAMPLE_RUN_VALUES = 1024
const SAMPLE_BYTES = 2 ** 17
/** A dictionary is decoded whole even for one row. */
const MAX_DICTIONARY_BYTES = 2 ** 21
/** Values that come with this few distinct ones are sure to be best in a dictionary. */
const SURE_REPEATS = 32

/** How many times its size an encoding counts, for the time that it takes to decode. */
const WEIGHTS: Record<number, number> = {
  [Encoding.PLAIN]: 1,
  [Encoding.RLE_DICTIONARY]: 0.95,
  [Encoding.DELTA_LENGTH_BYTE_ARRAY]: 1.1,
  [Encoding.DELTA_BINARY_PACKED]: 1.1,
  [Encoding.BYTE_STREAM_SPLIT]: 1.1,
  [Encoding.DELTA_BYTE_ARRAY]: 1.25,
  [Encoding.ALP]: 1.25,
}

/** ZSTD's level 1 is up to twice as fast as level 3, and no worse on identifiers, hashes and many numbers. */
const QUICK_LEVEL = 1
const MAX_QUICK_GROWTH = 1.01
/** With fewer, trying one page twice would cost much of what it can save. */
const MIN_PAGES_TO_TRY_LEVELS = 16

export type Job = Omit<EncodeJob, 'encoding' | 'dictionaryBytes'>
/** The results hold the pages in order. With a dictionary or a Bloom filter there is only one. */
export type Chosen = [encoding: number, results: EncodedChunk[]]
/** Yields the jobs that it wants run, and is given their results or their failure, so its driver may wait or not. */
export type Choosing<Result = Chosen> = Generator<EncodeJob[], Result, EncodedChunk[]>

const valueCountOf = ({ picks, values }: Job): number => picks?.length ?? values.count

function sampleOf(job: Job, codec: number): Job {
  const { values, picks, physicalType, typeLength } = job
  const valueCount = valueCountOf(job)
  const affordable = Math.ceil(SAMPLE_BYTES / SAMPLE_RUNS / (values.bytes.length / values.count || 1))
  const runLength = Math.min(SAMPLE_RUN_VALUES, affordable)
  const positions = new Uint32Array(Math.min(valueCount, SAMPLE_RUNS * runLength))
  const gap = Math.floor((valueCount - positions.length) / (SAMPLE_RUNS - 1))
  const pageEnds: number[] = []
  for (let i = 0; i < positions.length; i++) {
    const at = i + gap * Math.floor(i / runLength)
    positions[i] = picks ? picks[at] : at
    // The jump to the next run would spoil a block of deltas.
    if (i === positions.length - 1 || (gap > 0 && (i + 1) % runLength === 0)) pageEnds.push(i + 1, i + 1)
  }
  const sample = gather(values, widthOf(physicalType, typeLength), positions)
  return { ...job, ...BARE_VALUES, values: sample, pageEnds: Uint32Array.from(pageEnds), codec, level: 1 }
}

/** How many distinct values there are among `total`, if `seen` of `drawn` were and all are equally likely. */
function estimateDistinct(seen: number, drawn: number, total: number): number {
  const distinctAmong = (count: number, kinds: number): number => kinds * -Math.expm1(-count / kinds)
  if (drawn >= total || seen === drawn) return (seen * total) / drawn
  let kinds = seen
  while (distinctAmong(drawn, kinds) < seen - 0.5) kinds *= 1.05
  return Math.max(distinctAmong(total, kinds), seen)
}

function estimateBytes({ bytes, pages, entryCount }: EncodedChunk, drawn: number, total: number): number {
  if (entryCount === 0) return (bytes.length * total) / drawn
  const distinct = estimateDistinct(entryCount, drawn, total)
  if ((pages[EncodedField.UNCOMPRESSED_SIZE] * distinct) / entryCount > MAX_DICTIONARY_BYTES)
    return Number.POSITIVE_INFINITY
  const bitsFor = (count: number): number => Math.max(Math.ceil(Math.log2(count)), 1)
  const entryBytes = pages[EncodedField.STORED_SIZE]
  const indexBytes = ((bytes.length - entryBytes) * bitsFor(distinct)) / bitsFor(entryCount)
  return (entryBytes * distinct) / entryCount + (indexBytes * total) / drawn
}

interface Candidate {
  encoding: number
  cost: number
}

function* rank(job: Job, encodings: number[], sampleCodec: number): Choosing<Candidate[]> {
  const total = valueCountOf(job)
  const isSurelyDictionary = job.values.count * SURE_REPEATS <= total && encodings.includes(Encoding.RLE_DICTIONARY)
  if (total === 0 || encodings.length === 1 || isSurelyDictionary) {
    // A column that must have a dictionary keeps it without values: it may list categories, or a reader may need it.
    const isEmpty = total === 0 && encodings.some(encoding => encoding !== Encoding.RLE_DICTIONARY)
    const first = isEmpty ? Encoding.PLAIN : isSurelyDictionary ? Encoding.RLE_DICTIONARY : encodings[0]
    return [{ encoding: first, cost: 0 }]
  }
  const sample = sampleOf(job, sampleCodec)
  const trials = yield encodings.map(encoding => ({ ...sample, encoding, dictionaryBytes: MAX_OFFSET }))
  return encodings
    .map((encoding, index) => ({
      encoding,
      cost: WEIGHTS[encoding] * estimateBytes(trials[index], sample.values.count, total),
    }))
    .sort((a, b) => a.cost - b.cost)
}

function* chooseLevel(job: EncodeJob): Choosing<number> {
  const pageCount = job.pageEnds.length / 2
  if (job.encoding === Encoding.RLE_DICTIONARY || pageCount < MIN_PAGES_TO_TRY_LEVELS) return job.level
  // A whole page, since the higher level gains by repeats that lie far apart.
  const page = { ...jobForPage(job, pageCount >> 1), ordering: null, bloomBlocks: 0 }
  // A page with far fewer values than the others says little about them.
  if (2 * valueCountOf(page) * pageCount < valueCountOf(job)) return job.level
  const [usual, quick] = yield [page, { ...page, level: QUICK_LEVEL }]
  return quick.bytes.length <= MAX_QUICK_GROWTH * usual.bytes.length ? QUICK_LEVEL : job.level
}

const bytesIn = ([, results]: Chosen): number => sum(results, ({ bytes }) => bytes.length)

/** `sampleCodec` stands in for a codec that the kernels lack. With `choosesLevel`, the job's level may be lowered. */
export function* encodeBest(job: Job, encodings: number[], sampleCodec: number, choosesLevel = false): Choosing {
  const [best, runnerUp] = yield* rank(job, encodings, sampleCodec)
  function* run(encoding: number, dictionaryBytes = MAX_OFFSET): Choosing {
    const whole = { ...job, encoding, dictionaryBytes }
    const shares = splitJob(choosesLevel ? { ...whole, level: yield* chooseLevel(whole) } : whole)
    const results = yield shares.map(share => share.job)
    for (const [index, share] of shares.entries()) restorePositions(results[index], share)
    return [encoding, results]
  }
  if (best.encoding !== Encoding.RLE_DICTIONARY || !runnerUp) return yield* run(best.encoding)

  // A sample misses rare values, so a dictionary has to prove itself on the whole chunk.
  let result: Chosen
  try {
    result = yield* run(best.encoding, MAX_DICTIONARY_BYTES)
  } catch (error) {
    if (!(error instanceof KernelFault) || error.fault !== Fault.TOO_LARGE) throw error
    return yield* run(runnerUp.encoding)
  }
  if (job.codec !== sampleCodec || bytesIn(result) <= 1.25 * runnerUp.cost + job.pageEnds.length * 64) return result
  const other = yield* run(runnerUp.encoding)
  return WEIGHTS[other[0]] * bytesIn(other) < WEIGHTS[result[0]] * bytesIn(result) ? other : result
}
