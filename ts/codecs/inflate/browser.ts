import { Gunzip, Inflate } from 'fflate'
import { joinBytes } from '../../support/bytes.js'

/** Bounds how far past `maxBytes` the data can expand before that is seen. */
const STEP_BYTES = 2 ** 14

/** For data of an unknown size. Gives undefined if there is more than `maxBytes`, and throws if it is damaged. */
export function inflateUpTo(format: 'raw' | 'gzip', input: Uint8Array, maxBytes: number): Uint8Array | undefined {
  const blocks: Uint8Array[] = []
  let byteLength = 0
  const stream = new (format === 'raw' ? Inflate : Gunzip)((block: Uint8Array) => {
    blocks.push(block)
    byteLength += block.length
  })
  for (let at = 0; at < input.length; at += STEP_BYTES) {
    stream.push(input.subarray(at, at + STEP_BYTES), at + STEP_BYTES >= input.length)
    if (byteLength > maxBytes) return undefined
  }
  return joinBytes(blocks)
}
