// What the requests of all kernels have in common.
import { bytesOf, totalLength } from '../../support/bytes.js'
import { Fault, type FaultCode, KernelFault } from '../contract.js'
import { type Exports, instanceOf, reserve } from './instance.js'

const EMPTY = new Uint8Array(0)

/** A number too large for a word must not wrap around to a small one. */
const toWord = (number: number): number => Math.min(number, 2 ** 32 - 1)

/** The parts of a request: `words`, the length of each section, and the sections. */
export function requestParts(words: number[], views: (ArrayBufferView | null | undefined)[]): Uint8Array[] {
  const sections = views.map(view => (view ? bytesOf(view) : EMPTY))
  const header = new Uint32Array([...words, ...sections.map(section => section.length)].map(toWord))
  return [bytesOf(header), ...sections]
}

/** Returns the room for `restBytes` more, with which the request ends. */
export function writeParts(exports: Exports, parts: Uint8Array[], restBytes = 0): Uint8Array {
  const request = reserve(exports, totalLength(parts) + restBytes)
  if (!request) throw new KernelFault(Fault.TOO_LARGE)
  let at = 0
  for (const part of parts) {
    request.set(part, at)
    at += part.length
  }
  return request.subarray(at)
}

export function throwAsFault(error: unknown): never {
  if (error instanceof WebAssembly.RuntimeError) throw new KernelFault(Fault.BAD_JOB)
  throw error instanceof RangeError ? new KernelFault(Fault.OUT_OF_MEMORY) : error
}

/** The exports that answer through `reply_with` of wasm/src/exports.rs. */
export type CallName = 'encode' | 'query' | 'compressBrotli'

/** Gives the buffers of the reply, or rejects with a KernelFault. */
export type Call = (parts: Uint8Array[]) => Promise<Uint8Array[]>

export function createCall(module: WebAssembly.Module, name: CallName): Call {
  const withInstance = instanceOf<Exports & Record<CallName, () => number>>(module)
  return parts =>
    withInstance(exports => {
      writeParts(exports, parts)
      const address = exports[name]() >>> 0
      const { buffer } = exports.memory
      const words = new Uint32Array(buffer, address)
      if (words[0] !== 0) throw new KernelFault(words[0] as FaultCode)
      return Array.from({ length: words[1] }, (_, i) =>
        new Uint8Array(buffer, words[2 * i + 2], words[2 * i + 3]).slice(),
      )
    }).catch(throwAsFault)
}
