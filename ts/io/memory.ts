// Sources that hand over pieces: bytes in memory, Blobs, and the user's own.
import { invalidArgument, messageOf, ParquetError } from '../support/errors.js'
import { type ByteSource, type Costs, type CustomSource, countRequest, LOCAL_COSTS, REMOTE_COSTS } from './source.js'

/** By tag, because buffers of another realm (a frame, a `vm` context) fail `instanceof`. */
export const isBuffer = (value: unknown): value is ArrayBuffer =>
  /^\[object (Shared)?ArrayBuffer]$/.test(Object.prototype.toString.call(value))

export function asBytes(data: ArrayBuffer | ArrayBufferView): Uint8Array {
  if (data.byteLength === 0) return new Uint8Array(0)
  return ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data)
}

/** Pieces are copied, since kernels on other threads must not see a buffer that its owner can change or detach. */
function slicingSource(source: CustomSource, costs: Costs, name?: string): ByteSource {
  const { byteLength } = source
  return {
    name,
    byteLength,
    costs,
    async read(byteOffset, target, requester) {
      let piece: unknown
      try {
        piece = source.slice(byteOffset, byteOffset + target.length)
        // An answer that is there at once is copied before the next call, which may reuse its buffer.
        if (!ArrayBuffer.isView(piece) && !isBuffer(piece)) piece = await piece
      } catch (cause) {
        if (cause instanceof ParquetError) throw cause
        throw new ParquetError('IO', `The source could not be read: ${messageOf(cause)}`, { byteOffset, cause })
      }
      if (!ArrayBuffer.isView(piece) && !isBuffer(piece)) {
        throw invalidArgument('the result of slice()', 'a Uint8Array or an ArrayBuffer', piece)
      }
      const bytes = asBytes(piece)
      if (bytes.length !== target.length) {
        const reason = `The source gave ${bytes.length} bytes where ${target.length} were asked for. It may have been cut short, transferred or replaced.`
        throw new ParquetError('SOURCE_CHANGED', reason, { byteOffset })
      }
      target.set(bytes)
      countRequest(requester, bytes.length)
    },
    async close() {},
  }
}

export function bytesSource(data: ArrayBuffer | ArrayBufferView): ByteSource {
  // A DataView throws once its buffer is gone, where this has no bytes.
  const bytes = asBytes(data)
  const slice = (start: number, end: number): Uint8Array => asBytes(bytes).subarray(start, end)
  return slicingSource({ byteLength: bytes.length, slice }, LOCAL_COSTS)
}

export function blobSource(blob: Blob & { name?: string }): ByteSource {
  async function slice(byteOffset: number, end: number): Promise<ArrayBuffer> {
    try {
      return await blob.slice(byteOffset, end).arrayBuffer()
    } catch (cause) {
      // Chromium's own message blames permissions, even for a file that was only saved again.
      const reason = `The file could not be read. If it has changed, pick it again: ${messageOf(cause)}`
      throw new ParquetError('IO', reason, { byteOffset, cause })
    }
  }
  // Each read of a Blob sets up a pipe to another process, so large ones cost less for each byte.
  const costs = { ...LOCAL_COSTS, mergeLimit: 2 ** 22, probeBytes: 2 ** 16 }
  return { ...slicingSource({ byteLength: blob.size, slice }, costs, blob.name), blob }
}

/** It may be a network for all we know. */
export function customSource(source: CustomSource): ByteSource {
  if (!Number.isSafeInteger(source.byteLength) || source.byteLength < 0) {
    throw invalidArgument("the source's byteLength", 'a whole number', source.byteLength)
  }
  return slicingSource(source, REMOTE_COSTS)
}
