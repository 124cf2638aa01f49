import { gunzipSync, inflateRawSync } from 'node:zlib'

/** For data of an unknown size. Gives undefined if there is more than `maxBytes`, and throws if it is damaged. */
export function inflateUpTo(format: 'raw' | 'gzip', input: Uint8Array, maxBytes: number): Uint8Array | undefined {
  // A short result keeps its whole chunk alive.
  const options = { maxOutputLength: Math.min(maxBytes + 1, 2 ** 31), chunkSize: Math.max(4 * input.length, 64) }
  try {
    const { buffer, byteOffset, length } = (format === 'raw' ? inflateRawSync : gunzipSync)(input, options)
    return length > maxBytes ? undefined : new Uint8Array(buffer, byteOffset, length)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') return undefined
    throw error
  }
}
