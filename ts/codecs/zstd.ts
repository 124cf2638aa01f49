import { Decompress } from 'fzstd'
import { Fault, KernelFault } from '../backend/contract.js'
import { Cursor } from './cursor.js'

const FRAME_MAGIC = 0xfd2fb528
const SINGLE_SEGMENT = 32
const HAS_CHECKSUM = 4
const RLE_BLOCK = 1

/** fzstd takes whatever window a frame asks for, and moves all of it for each block. None need be larger than the page. */
function withSmallWindows(input: Uint8Array, byteLength: number): Uint8Array {
  const cursor = new Cursor(new Uint8Array(input), Fault.BAD_COMPRESSION)
  const largestDescriptor = 8 * (Math.max(32 - Math.clz32(byteLength), 17) - 10)
  while (cursor.remaining > 0) {
    if (cursor.uint(4) !== FRAME_MAGIC) {
      // A skippable frame, or else one that fzstd refuses.
      cursor.take(cursor.uint(4))
      continue
    }
    const flags = cursor.byte()
    const window = cursor.take(flags & SINGLE_SEGMENT ? 0 : 1)
    window[0] = Math.min(window[0], largestDescriptor)
    cursor.take([0, 1, 2, 4][flags & 3])
    const contentSize = cursor.take([1 - window.length, 2, 4, 8][flags >> 6])
    if (contentSize.reduceRight((size, byte) => size * 256 + byte, 0) > byteLength) cursor.fail()
    for (let header = 0; (header & 1) === 0; ) {
      header = cursor.uint(3)
      cursor.take(((header >> 1) & 3) === RLE_BLOCK ? 1 : header >> 3)
    }
    cursor.take(flags & HAS_CHECKSUM ? 4 : 0)
  }
  return cursor.bytes
}

/** By blocks, because fzstd's one-call form neither stops at a size nor tells how much it wrote. */
export function streamZstd(input: Uint8Array, maxBytes: number, take: (block: Uint8Array) => void): void {
  new Decompress(take).push(withSmallWindows(input, maxBytes), true)
}

export function decompressZstd(input: Uint8Array, out: Uint8Array): Uint8Array {
  let at = 0
  try {
    streamZstd(input, out.length, block => {
      out.set(block, at)
      at += block.length
    })
  } catch {
    throw new KernelFault(Fault.BAD_COMPRESSION)
  }
  if (at !== out.length) throw new KernelFault(Fault.BAD_COMPRESSION)
  return out
}
