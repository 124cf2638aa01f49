import { Fault, KernelFault } from '../backend/contract.js'
import { viewOf } from '../support/bytes.js'
import { Cursor } from './cursor.js'
import { copyLiteral, copyMatch } from './lz77.js'

/** A length of 15 goes on in the following bytes, up to the first that is not 255. */
export function readLength(cursor: Cursor, length: number): number {
  for (let more = length === 15; more; ) {
    const byte = cursor.byte()
    length += byte
    more = byte === 255
  }
  return length
}

/** Fills `out` from `at`, and returns where it stopped. Matches may reach back before `at`. */
export function decodeBlock(input: Uint8Array, out: Uint8Array, at = 0): number {
  const cursor = new Cursor(input, Fault.BAD_COMPRESSION)
  const view = viewOf(out)
  while (true) {
    const token = cursor.byte()
    const literalLength = readLength(cursor, token >>> 4)
    const room = Math.min(cursor.remaining, out.length - at)
    if (literalLength > room) cursor.fail()
    copyLiteral(cursor.view, cursor.position, literalLength, view, at, room)
    cursor.position += literalLength
    at += literalLength
    if (cursor.remaining === 0) return at

    const distance = cursor.uint(2)
    const matchLength = readLength(cursor, token & 15) + 4
    if (distance === 0 || distance > at || matchLength > out.length - at) cursor.fail()
    copyMatch(view, at, distance, matchLength, out.length - at)
    at += matchLength
  }
}

export function decompressLz4Raw(input: Uint8Array, out: Uint8Array): Uint8Array {
  if (decodeBlock(input, out) !== out.length) throw new KernelFault(Fault.BAD_COMPRESSION)
  return out
}

/** Each frame is its big-endian uncompressed size, then blocks that each follow their own size. */
function decompressHadoopFrames(input: Uint8Array, out: Uint8Array): Uint8Array {
  const cursor = new Cursor(input, Fault.BAD_COMPRESSION)
  const readSize = (): number => cursor.take(4).reduce((size, byte) => size * 256 + byte, 0)
  let at = 0
  while (cursor.remaining > 0) {
    const frameEnd = at + readSize()
    if (frameEnd > out.length) cursor.fail()
    // Hadoop writes no block for an empty page, and parquet-cpp an empty one.
    if (cursor.remaining === 0) break
    do at += decodeBlock(cursor.take(readSize()), out.subarray(at, frameEnd))
    while (at < frameEnd)
  }
  if (at !== out.length) cursor.fail()
  return out
}

/** Under the old LZ4 codec parquet-mr wrote Hadoop's frames and parquet-cpp bare blocks; nothing tells them apart. */
export function decompressLz4(input: Uint8Array, out: Uint8Array): Uint8Array {
  try {
    return decompressHadoopFrames(input, out)
  } catch {
    return decompressLz4Raw(input, out)
  }
}
