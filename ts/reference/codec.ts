import { Decompress } from 'fzstd'
import { Fault, KernelFault } from '../backend/contract.js'
import { Codec } from '../format/enums.js'
import { decompressLz4, decompressLz4Raw } from './lz4.js'
import { decompressSnappy } from './snappy.js'

/** By blocks, because fzstd's one-call form neither stops at a size nor tells how much it wrote. */
function decompressZstd(input: Uint8Array, byteLength: number): Uint8Array {
  const out = new Uint8Array(byteLength)
  let at = 0
  try {
    new Decompress(block => {
      out.set(block, at)
      at += block.length
    }).push(input, true)
  } catch {
    throw new KernelFault(Fault.BAD_COMPRESSION)
  }
  if (at !== byteLength) throw new KernelFault(Fault.BAD_COMPRESSION)
  return out
}

const decompressors = new Map<number, (input: Uint8Array, byteLength: number) => Uint8Array>([
  [Codec.UNCOMPRESSED, input => input],
  [Codec.SNAPPY, decompressSnappy],
  [Codec.LZ4, decompressLz4],
  [Codec.LZ4_RAW, decompressLz4Raw],
  [Codec.ZSTD, decompressZstd],
])

export const CODECS = [...decompressors.keys()]

export function decompress(codec: number, input: Uint8Array, byteLength: number): Uint8Array {
  const decompressor = decompressors.get(codec)
  if (!decompressor) throw new KernelFault(Fault.BAD_JOB)
  return decompressor(input, byteLength)
}
