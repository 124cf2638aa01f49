import type { ChunkDecoder } from './chunk-contract.js'
import type { BackendName, DecodedRun, DecodeJob } from './contract.js'
import type { Encoder } from './encode-contract.js'

export interface Backend {
  readonly name: BackendName
  /** The codecs of its kernels. The facade decompresses pages of any other before it makes a job. */
  readonly codecs: readonly number[]
  /** How many jobs can run at once. */
  readonly threads: number
  /** Rejects with a KernelFault. */
  decode(job: DecodeJob): Promise<DecodedRun>
  /** An optional kernel. Its caller falls back on the kernels that every back end has, with the same result. */
  readonly decodeChunk?: ChunkDecoder
  /** Whether `decodeChunk` takes a Blob. */
  readonly readsBlobs?: boolean
  /** Whether `decodeChunk` takes a `part`. */
  readonly readsParts?: boolean
  /** Loads the writer's kernels on first use. */
  encoder(): Promise<Encoder>
  /** Memory for a job's input, with any content. */
  allocate(byteLength: number): Uint8Array
  /** Hands back what `allocate` gave, once nothing reads or writes it. */
  release(bytes: Uint8Array): void
}
