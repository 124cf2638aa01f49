// Runs jobs in marquetry.wasm, on the calling thread. wasm/src/message.rs describes requests and replies.

import { Codec, PageType } from '../../format/enums.js'
import { totalLength } from '../../support/bytes.js'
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

export function requestOf(job: DecodeJob, jobBytes: number): Uint8Array[] {
  const { dictionary, selection, predicate } = job
  const bodies = pageBodies(job)
  const words = [
    job.codec,
    job.physicalType,
    job.typeLength,
    Number(job.utf8),
    job.skipRows,
    job.rowCount,
    job.byteLimit,
    resultLimit(job, bodies, jobBytes),
    selection ? 1 : 0,
    dictionary ? 1 : 0,
    dictionary?.count ?? 0,
    ...[
      predicate !== null,
      predicate?.order,
      predicate?.bitWidth,
      predicate?.startsInside,
      predicate?.matchesNaN,
      predicate?.cuts.count,
    ].map(field => Number(field ?? 0)),
  ]
  const sections = [
    job.pages,
    job.nesting,
    selection,
    dictionary?.bytes,
    dictionary?.offsets,
    predicate?.cuts.bytes,
    predicate?.cuts.offsets,
  ]
  return [...requestParts(words, sections), ...bodies]
}

function readReply(memory: ArrayBuffer, address: number, levelCount: number): DecodedRun {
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
  const startedRows = word()
  const levels = Array.from({ length: levelCount }, () => ({
    slotCount: word(),
    nullCount: word(),
    validity: copy(Uint8Array),
    offsets: copy(Int32Array),
  }))
  const [count, bytes, offsets] = [word(), copy(Uint8Array), copy(Int32Array)]
  const width = word()
  const indices = copy<DecodedRun['indices']>(width === 1 ? Uint8Array : width === 2 ? Uint16Array : Uint32Array)
  return { startedRows, levels, values: bytes && { count, bytes, offsets }, indices }
}

/** A job of several rows whose pages and result would pass `jobBytes` is refused as TOO_LARGE. */
export function createKernels(
  module: WebAssembly.Module,
  jobBytes = 2 ** 30,
): { decode(job: DecodeJob): Promise<DecodedRun> } {
  const withInstance = instanceOf<KernelExports>(module)
  return {
    decode: job =>
      withInstance(exports => {
        writeParts(exports, requestOf(job, jobBytes))
        const address = exports.decode() >>> 0
        return readReply(exports.memory.buffer, address, job.nesting.length)
      }).catch(throwAsFault),
  }
}
