// The back end of the C++ addon.

import { availableParallelism } from 'node:os'
// In Deno, the global one gives a number, which cannot be unreferenced.
import { setTimeout } from 'node:timers'
import type { CachedAccess } from '../io/file.js'
import { inTailBatches, type TailBuffers, type TailRequest } from '../io/file-tails.js'
import type { Backend } from './backend.js'
import { inSharedCalls } from './chunk-calls.js'
import type { ChunkJob, DecodedChunk } from './chunk-contract.js'
import { type DecodedRun, type DecodeJob, type FaultCode, KernelFault } from './contract.js'
import type { EncodedChunk, EncodeJob, Encoder } from './encode-contract.js'
import { findAddon } from './find-addon.js'
import type { MessageCall } from './messages.js'

type Outcome<Result> = Result | { fault: FaultCode; page: number }

/** What native/addon.cpp exports. */
interface Addon {
  /** The instruction set that the kernels use. */
  readonly simd: 'avx2' | 'neon' | 'portable'
  readonly codecs: readonly number[]
  readonly encoderCodecs: readonly number[]
  start(threads: number): void
  decode(job: DecodeJob): Promise<Outcome<DecodedRun>>
  decodeChunks(jobs: ChunkJob[]): Promise<Outcome<(DecodedChunk | undefined)[]>>
  encode(job: EncodeJob): Promise<Outcome<EncodedChunk>>
  query(request: Uint8Array[]): Promise<Outcome<Uint8Array[]>>
  text(request: Uint8Array[]): Promise<Outcome<Uint8Array[]>>
  allocate(byteLength: number): ArrayBuffer | null
  /** Frees and detaches it. A job that still reads the memory keeps it until it ends. */
  release(buffer: ArrayBufferLike): void
  makeString(bytes: Uint8Array, start: number, end: number): string | undefined
  hasCachedPath: CachedAccess['hasPath']
  readCached: CachedAccess['read']
  readTails(requests: TailRequest[], tailBytes: number): Promise<TailBuffers | undefined>
}

let loaded: Addon | undefined

/** Knows of nothing unless the addon is in use. */
export const cachedAccess: CachedAccess = {
  hasPath: path => loaded?.hasCachedPath(path) ?? false,
  read: (descriptor, target, byteOffset) => loaded?.readCached(descriptor, target, byteOffset) ?? 0,
  // Deno's `stat` cuts a file's time to milliseconds, so the addon's exact one would look like a change to the file.
  readTail: inTailBatches(
    async (requests, tailBytes) => ('Deno' in globalThis ? undefined : loaded?.readTails(requests, tailBytes)),
    buffer => loaded?.release(buffer),
  ),
}

export const makeString: Addon['makeString'] = (bytes, start, end) => loaded?.makeString(bytes, start, end)

const MIN_INPUT_BYTES = 2 ** 14
const MAX_SPARE_BYTES = 2 ** 26
const MAX_SPARE_COUNT = 256
const SPARE_MILLISECONDS = 1000

/**
 * Memory for jobs' inputs. V8 starts a full collection for every 64 MB of new buffers, even those freed at once,
 * so released ones are kept a short while for reuse.
 */
class Inputs {
  readonly #addon: Addon
  readonly #inUse = new WeakSet<ArrayBufferLike>()
  /** Oldest first. */
  readonly #spares: ArrayBufferLike[] = []
  #spareBytes = 0
  #timer: NodeJS.Timeout | undefined

  constructor(addon: Addon) {
    this.#addon = addon
  }

  allocate(byteLength: number): Uint8Array {
    const wanted = Math.max(byteLength, MIN_INPUT_BYTES)
    const buffer = this.#takeSpare(wanted) ?? this.#create(wanted)
    this.#inUse.add(buffer)
    return new Uint8Array(buffer, 0, byteLength)
  }

  release({ buffer }: Uint8Array): void {
    if (!this.#inUse.delete(buffer)) return
    this.#spares.push(buffer)
    this.#spareBytes += buffer.byteLength
    this.#freeDownTo(MAX_SPARE_BYTES)
    this.#timer ??= setTimeout(() => this.#freeDownTo(0), SPARE_MILLISECONDS).unref()
    this.#timer.refresh()
  }

  #takeSpare(wanted: number): ArrayBufferLike | undefined {
    const index = this.#spares.findLastIndex(({ byteLength }) => byteLength >= wanted && byteLength <= 1.5 * wanted)
    if (index < 0) return undefined
    this.#spareBytes -= this.#spares[index].byteLength
    return this.#spares.splice(index, 1)[0]
  }

  /** A little larger than asked, to fit the same column of the next row group too. */
  #create(wanted: number): ArrayBufferLike {
    const buffer = this.#addon.allocate(wanted + Math.min(wanted, MAX_SPARE_BYTES) / 32)
    if (buffer === null) throw new RangeError(`Could not allocate ${wanted} bytes.`)
    return buffer
  }

  #freeDownTo(byteLimit: number): void {
    while (this.#spareBytes > byteLimit || this.#spares.length > MAX_SPARE_COUNT) {
      const [oldest] = this.#spares.splice(0, 1)
      this.#spareBytes -= oldest.byteLength
      this.#addon.release(oldest)
    }
  }
}

function resultOf<Result extends object>(outcome: Outcome<Result>): Result {
  if ('fault' in outcome) throw new KernelFault(outcome.fault, outcome.page)
  return outcome
}

/** Once the back end is loaded. */
export const callNativeQuery: MessageCall = async request => resultOf(await (loaded as Addon).query(request))
export const callNativeText: MessageCall = async request => resultOf(await (loaded as Addon).text(request))
export const freeNativeReply = (bytes: Uint8Array): void => loaded?.release(bytes.buffer)

/** Throws an Error that says why, if the addon cannot be loaded. */
export function loadNative(): Backend {
  const addon = findAddon() as Addon
  const threads = availableParallelism()
  addon.start(threads)
  loaded = addon
  const inputs = new Inputs(addon)
  const encoder: Encoder = {
    codecs: addon.encoderCodecs,
    encode: async job => resultOf(await addon.encode(job)),
    free: bytes => addon.release(bytes.buffer),
  }
  return {
    name: 'native',
    codecs: addon.codecs,
    threads,
    decode: async job => resultOf(await addon.decode(job)),
    decodeChunk: inSharedCalls(async jobs => {
      const chunks = await addon.decodeChunks(jobs)
      return 'fault' in chunks ? [] : chunks
    }),
    readsParts: true,
    encoder: async () => encoder,
    allocate: byteLength => inputs.allocate(byteLength),
    release: bytes => inputs.release(bytes),
  }
}
