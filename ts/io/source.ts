/** Bytes that you fetch yourself. `end` is exclusive. */
export interface CustomSource {
  byteLength: number
  slice(start: number, end: number): ArrayBuffer | ArrayBufferView | Promise<ArrayBuffer | ArrayBufferView>
}

/** A path, a URL, bytes, a Blob or File, or a source of your own. */
export type Source = string | URL | Uint8Array | ArrayBuffer | Blob | CustomSource

export interface Traffic {
  bytesRead: number
  requests: number
}

/** On whose behalf bytes are read. */
export interface Requester {
  signal: AbortSignal | undefined
  traffic: Traffic
}

/** What one more request costs, in bytes that could be read instead. */
export interface Costs {
  /** Ranges this close are read as one. */
  mergeGap: number
  /** Ranges are not merged past this size, so that work on the first can start while the rest arrives. */
  mergeLimit: number
  /** How much to read when the next position depends on these bytes. */
  probeBytes: number
  /** Whether a request that waits for another is worth going out of the way to avoid. */
  isRemote: boolean
}

export const LOCAL_COSTS: Costs = { mergeGap: 4096, mergeLimit: 2 ** 20, probeBytes: 4096, isRemote: false }
export const REMOTE_COSTS: Costs = { mergeGap: 8192, mergeLimit: 2 ** 23, probeBytes: 2 ** 18, isRemote: true }

/**
 * An open file as the runtime numbers it. Deno's numbers are not the system's, so the addon reads by `number` only while
 * the system shows that device and inode behind it.
 */
export interface Descriptor {
  number: number
  device: number
  inode: number
}

export interface ByteSource {
  /** For messages; holds no secret. */
  readonly name: string | undefined
  readonly byteLength: number
  readonly costs: Costs
  /** Differs if a local file of this name is another. */
  readonly version?: string
  /** All of it, while that is in memory. */
  readonly whole?: Uint8Array
  /** All of it, for another thread to read. */
  readonly blob?: Blob
  /** Frees its descriptor and its bytes in memory, and opens itself again for each later read. `whole` may be detached. */
  suspend?(): Promise<void>
  /** Fills `target`, or fails. Nothing is written to it after the promise settles. */
  read(byteOffset: number, target: Uint8Array, requester: Requester): Promise<void>
  /** Lends a local file's descriptor until `use` has settled. */
  withDescriptor?<T>(use: (descriptor: Descriptor) => Promise<T>): Promise<T>
  /** Throws if what was read so far may be of two versions. For a source that does not check each read. */
  checkUnchanged?(): void
  close(): Promise<void>
}

export function countRequest({ traffic }: Pick<Requester, 'traffic'>, byteLength: number): void {
  traffic.requests++
  traffic.bytesRead += byteLength
}

/** A reader's first request: the end of the file, which holds most footers whole. */
export const TAIL_BYTES = 2 ** 16
