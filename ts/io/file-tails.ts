// The ends of local files, read in batches on another thread. For a small file, that is all of it.
import { nextTick } from 'node:process'
import { TAIL_BYTES } from './source.js'

export interface TailRequest {
  path: string
  /** If not, no step of the path may be a link. */
  followsLinks: boolean
}

/** The tails one after the other, and two doubles for each request: the file's size, or -1 if it was not read, and its time. */
export type TailBuffers = [bytes: ArrayBuffer, versions: ArrayBuffer]

export interface FileTail {
  bytes: Uint8Array
  /** Of the file. */
  size: number
  mtimeMs: number
  /** Promises that nothing uses `bytes` any more. Without it, the garbage collector frees them. */
  release: (() => void) | undefined
}

/** Undefined for a file that could not be read so. Opening it in the ordinary way tells why. */
export type TailReader = (path: string, followsLinks: boolean) => Promise<FileTail | undefined>

interface Waiting extends TailRequest {
  resolve(tail: FileTail | undefined): void
  reject(error: unknown): void
}

/** Waking a thread can cost as much as reading ten files, so calls are few. They are still enough for libuv's four threads. */
const [CALLS_AT_ONCE, MIN_CALL_FILES, MAX_CALL_FILES] = [4, 8, 64]

function handOut(batch: Waiting[], [buffer, versionBytes]: TailBuffers, free: (buffer: ArrayBuffer) => void): void {
  const versions = new Float64Array(versionBytes)
  const hasLargeFile = batch.some((_, index) => versions[2 * index] > TAIL_BYTES)
  let userCount = 0
  const release = (): void => {
    if (--userCount === 0) free(buffer)
  }
  for (let index = 0, byteOffset = 0; index < batch.length; index++) {
    const size = versions[2 * index]
    const mtimeMs = versions[2 * index + 1]
    const bytes = new Uint8Array(buffer, byteOffset, Math.max(Math.min(size, TAIL_BYTES), 0))
    byteOffset += bytes.length
    const { resolve } = batch[index]
    if (size < 0) resolve(undefined)
    // A small file may stay in memory, and must not keep the tails of its large neighbours there.
    else if (hasLargeFile && size <= TAIL_BYTES) resolve({ bytes: bytes.slice(), size, mtimeMs, release: undefined })
    else {
      userCount++
      resolve({ bytes, size, mtimeMs, release })
    }
  }
}

/** Files that are asked for together, by any datasets, share a call of `read` and a buffer. */
export function inTailBatches(
  read: (requests: TailRequest[], tailBytes: number) => Promise<TailBuffers | undefined>,
  free: (buffer: ArrayBuffer) => void,
): TailReader {
  let waiting: Waiting[] = []
  const call = async (batch: Waiting[]): Promise<void> => {
    const buffers = await read(batch, TAIL_BYTES)
    if (buffers) handOut(batch, buffers, free)
    else for (const { resolve } of batch) resolve(undefined)
  }
  const send = (): void => {
    const all = waiting
    waiting = []
    const length = Math.min(Math.max(Math.ceil(all.length / CALLS_AT_ONCE), MIN_CALL_FILES), MAX_CALL_FILES)
    for (let start = 0; start < all.length; start += length) {
      const batch = all.slice(start, start + length)
      call(batch).catch(error => {
        for (const { reject } of batch) reject(error)
      })
    }
  }
  return (path, followsLinks) =>
    new Promise((resolve, reject) => {
      if (waiting.push({ path, followsLinks, resolve, reject }) === 1) nextTick(send)
    })
}
