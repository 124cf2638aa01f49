// Runs jobs in marquetry.wasm, on the calling thread. wasm/src/message.rs describes requests and replies.

import { Codec, PageType } from '../../format/enums.js'
import { totalLength } from '../../support/bytes.js'
import type { ChunkJob, DecodedChunk } from '../chunk-contract.js'
import {
  type DecodedRun,
  type DecodeJob,
  Fault,
  type FaultCode,
  KernelFault,
  MAX_OFFSET,
  PAGE_WORDS,
  PageField,
} from '../contract.js'
import type { ChunkInput } from './chunk-inputs.js'
import { type Exports, instanceOf } from './instance.js'
import { requestParts, throwAsFault, writeParts } from './request.js'

export const CODECS: number[] = [Codec.UNCOMPRESSED, Codec.SNAPPY, Codec.LZ4, Codec.ZSTD, Codec.LZ4_RAW]

interface KernelExports extends Exports {
  decode(): number
}

function pageBodies({ inputs, pages }: DecodeJob): Uint8Array[] {
  const bodies = []
  for (let row = 0; row < pages.length; row += PAGE_WORDS) {
    const input = inputs[pages[row + PageField.INPUT]]
    const start = pages[row + PageField.BYTE_OFFSET]
    const end = start + pages[row + PageField.STORED_SIZE]
    if (!input || end > input.length) throw new KernelFault(Fault.BAD_JOB, bodies.length)
    bodies.push(input.subarray(start, end))
  }
  return bodies
}

/** What `jobBytes` leaves for the result. It counts only what fewer rows would save: no dictionary, nor one page. */
function resultLimit(job: DecodeJob, bodies: Uint8Array[], jobBytes: number): number {
  if (job.rowCount <= 1) return MAX_OFFSET
  const dataPages = job.pages[PageField.TYPE] === PageType.DICTIONARY_PAGE ? bodies.slice(1) : bodies
  const largest = dataPages.reduce((size, body) => Math.max(size, body.length), 0)
  const limit = jobBytes - (totalLength(dataPages) - largest)
  if (limit < 0) throw new KernelFault(Fault.TOO_LARGE)
  return limit
}

/** A request up to its pages. A whole chunk has no page table, and wants every row. */
function headerOf(job: ChunkJob | DecodeJob, resultBytes: number): Uint8Array[] {
  const { dictionary, selection, predicate, pages, skipRows = 0 } = job as Partial<DecodeJob>
  const words = [
    job.codec,
    job.physicalType,
    job.typeLength,
    Number(job.utf8),
    skipRows,
    job.rowCount,
    job.byteLimit,
    resultBytes,
    selection ? 1 : 0,
    dictionary ? 1 : 0,
    dictionary?.count ?? 0,
    ...[
      !!predicate,
      predicate?.order,
      predicate?.bitWidth,
      predicate?.startsInside,
      predicate?.matchesNaN,
      predicate?.cuts.count,
    ].map(field => Number(field ?? 0)),
  ]
  const sections = [
    pages,
    job.nesting,
    selection,
    dictionary?.bytes,
    dictionary?.offsets,
    predicate?.cuts.bytes,
    predicate?.cuts.offsets,
  ]
  return requestParts(words, sections)
}

export function requestOf(job: DecodeJob, jobBytes: number): Uint8Array[] {
  const bodies = pageBodies(job)
  return [...headerOf(job, resultLimit(job, bodies, jobBytes)), ...bodies]
}

/** All but the bytes of the chunk, which follow. */
export function chunkRequestOf(job: ChunkJob, jobBytes: number): Uint8Array[] {
  const { levelCount, uncompressedSize, pageLimit, bytesPerLevel, byteLength } = job
  const stated = [levelCount, Math.max(uncompressedSize, 0), pageLimit, pageLimit / bytesPerLevel]
  return [...headerOf(job, Math.max(jobBytes - byteLength, 0)), ...requestParts(stated, [])]
}

/** Runs the request that is in the module's memory. */
function runRequest(exports: KernelExports, levelCount: number): DecodedChunk {
  const address = exports.decode() >>> 0
  const memory = exports.memory.buffer
  const words = new Uint32Array(memory, address)
  let at = 0
  const word = () => words[at++]
  function copy<T>(View: new (buffer: ArrayBuffer) => T): T | null {
    const [start, length] = [word(), word()]
    // Unlike `slice`, the constructor does not clear the memory first.
    return start === 0 ? null : new View(new Uint8Array(new Uint8Array(memory, start, length)).buffer)
  }

  const fault = word()
  if (fault !== 0) throw new KernelFault(fault as FaultCode, word() | 0)
  const [dataPageCount, startedRows] = [word(), word()]
  const levels = Array.from({ length: levelCount }, () => ({
    slotCount: word(),
    nullCount: word(),
    validity: copy(Uint8Array),
    offsets: copy(Int32Array),
  }))
  const [count, bytes, offsets] = [word(), copy(Uint8Array), copy(Int32Array)]
  const width = word()
  const indices = copy<DecodedRun['indices']>(width === 1 ? Uint8Array : width === 2 ? Uint16Array : Uint32Array)
  return { dataPageCount, startedRows, levels, values: bytes && { count, bytes, offsets }, indices }
}

export interface Kernels {
  decode(job: DecodeJob): Promise<DecodedRun>
  /** Rejects where a ChunkDecoder declines. */
  decodeChunk(job: ChunkJob, input: ChunkInput): Promise<DecodedChunk>
}

/** A job of several rows whose pages and result would pass `jobBytes` is refused as TOO_LARGE. */
export function createKernels(module: WebAssembly.Module, jobBytes = 2 ** 30): Kernels {
  const withInstance = instanceOf<KernelExports>(module)
  return {
    decode: job =>
      withInstance(exports => {
        writeParts(exports, requestOf(job, jobBytes))
        const { dataPageCount: _, ...run } = runRequest(exports, job.nesting.length)
        return run
      }).catch(throwAsFault),
    decodeChunk: (job, input) =>
      withInstance(exports => {
        if (!input(writeParts(exports, chunkRequestOf(job, jobBytes), job.byteLength)))
          throw new KernelFault(Fault.BAD_JOB)
        return runRequest(exports, job.nesting.length)
      }),
  }
}
