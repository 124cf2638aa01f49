// The WebAssembly back end and inflaters: large work goes to workers, and small work stays here.
import { workers } from '#workers'
import { totalLength } from '../../support/bytes.js'
import { inTurn } from '../../support/turns.js'
import type { Backend } from '../backend.js'
import type { ChunkDecoder, ChunkJob, DecodedChunk } from '../chunk-contract.js'
import type { Inflater } from '../contract.js'
import { type DecodedRun, type DecodeJob, PAGE_WORDS, PageField } from '../contract.js'
import { inGroups, MIN_GROUP_BYTES } from './chunk-groups.js'
import { CODECS } from './kernels.js'
import { encoderOnFirstUse } from './load-encoder.js'
import { MAX_PART_BYTES, withAnyPageSize } from './oversize.js'
import { WorkerPool } from './pool.js'
import type { Call, CallName } from './request.js'
import { runTask, type Task, type TaskResult } from './tasks.js'

/** Below these sizes, the trip to a worker takes longer than the work. */
const MIN_JOB_BYTES = 2 ** 18
const MIN_INFLATED_BYTES = 2 ** 15
const MIN_CALL_BYTES = 2 ** 16
/** What a value is taken to come to, however well it is encoded. */
const BYTES_PER_LEVEL = 4

const pool = new WorkerPool(workers)

const runHere = (task: Task): Promise<TaskResult> => runTask(task, inTurn)

function sumOverPages({ pages }: DecodeJob, field: number): number {
  let sum = 0
  for (let at = field; at < pages.length; at += PAGE_WORDS) sum += pages[at]
  return sum
}

/** The job with its pages side by side in one new buffer, since an input may be a view of many columns. */
function packJob(job: DecodeJob): DecodeJob {
  const packed = new Uint8Array(sumOverPages(job, PageField.STORED_SIZE))
  const pages = job.pages.slice()
  for (let row = 0, at = 0; row < pages.length; row += PAGE_WORDS) {
    const [start, size] = [pages[row + PageField.BYTE_OFFSET], pages[row + PageField.STORED_SIZE]]
    const body = job.inputs[pages[row + PageField.INPUT]].subarray(start, start + size)
    if (body.length < size) throw new RangeError('A page lies outside its input.')
    packed.set(body, at)
    pages[row + PageField.INPUT] = 0
    pages[row + PageField.BYTE_OFFSET] = at
    at += size
  }
  return { ...job, inputs: [packed], pages, selection: job.selection?.slice() ?? null }
}

function decode(module: WebAssembly.Module, job: DecodeJob): Promise<TaskResult> {
  const task: Task = { kind: 'decode', module, job }
  const weight =
    sumOverPages(job, PageField.UNCOMPRESSED_SIZE) + BYTES_PER_LEVEL * sumOverPages(job, PageField.LEVEL_COUNT)
  if (weight < MIN_JOB_BYTES) return runHere(task)
  return pool.run({
    runHere: () => runHere(task),
    pack() {
      const packed = packJob(job)
      return { task: { ...task, job: packed }, transfer: [packed.inputs[0].buffer as ArrayBuffer] }
    },
  })
}

/** A worker reads a file or a Blob itself. Bytes are copied, since they may be a view of many columns. */
function packChunks(jobs: ChunkJob[]): { jobs: ChunkJob[]; transfer: ArrayBuffer[] } {
  const transfer: ArrayBuffer[] = []
  const packed = jobs.map(job => {
    if (!ArrayBuffer.isView(job.from)) return job
    const from = new Uint8Array(job.from)
    transfer.push(from.buffer)
    return { ...job, from }
  })
  return { jobs: packed, transfer }
}

function chunkDecoder(module: WebAssembly.Module): ChunkDecoder {
  const decodeInGroup = inGroups(workers.count, (jobs, weight) => {
    const task: Task = { kind: 'chunks', module, jobs }
    const pack = () => {
      const packed = packChunks(jobs)
      return { task: { ...task, jobs: packed.jobs }, transfer: packed.transfer }
    }
    const result = weight < MIN_GROUP_BYTES ? runHere(task) : pool.run({ pack, runHere: () => runHere(task) })
    return result as Promise<(DecodedChunk | undefined)[]>
  })
  return async job => (job.claimedBytes > MAX_PART_BYTES ? undefined : decodeInGroup(job))
}

export function pooledCall(module: WebAssembly.Module, kind: CallName): Call {
  return parts => {
    const task: Task = { kind, module, parts }
    const pack = () => {
      const copies = parts.map(part => new Uint8Array(part))
      return { task: { ...task, parts: copies }, transfer: copies.map(copy => copy.buffer) }
    }
    const isSmall = totalLength(parts) < MIN_CALL_BYTES
    return (isSmall ? runHere(task) : pool.run({ pack, runHere: () => runHere(task) })) as Promise<Uint8Array[]>
  }
}

export function pooledBackend(
  module: WebAssembly.Module,
  compileEncoder: () => Promise<WebAssembly.Module>,
  loadFallback: () => Promise<Backend>,
): Backend {
  return {
    name: 'wasm',
    codecs: CODECS,
    threads: workers.count,
    readsBlobs: workers.readsBlobs,
    decodeChunk: chunkDecoder(module),
    decode: withAnyPageSize(job => decode(module, job) as Promise<DecodedRun>, loadFallback),
    encoder: encoderOnFirstUse(async () => {
      const [{ createEncoder }, encodeModule] = await Promise.all([import('./encoder.js'), compileEncoder()])
      return createEncoder(pooledCall(encodeModule, 'encode'))
    }),
    allocate: byteLength => new Uint8Array(byteLength),
    release() {},
  }
}

export function pooledInflater(module: WebAssembly.Module, kind: 'gzip' | 'brotli'): Inflater {
  return (input, byteLength) => {
    const task: Task = { kind, module, input, byteLength }
    const pack = () => {
      const copy = input.slice()
      return { task: { ...task, input: copy }, transfer: [copy.buffer] }
    }
    const result = byteLength < MIN_INFLATED_BYTES ? runHere(task) : pool.run({ pack, runHere: () => runHere(task) })
    return result as Promise<Uint8Array | null>
  }
}
