import { Fault, KernelFault } from '../backend/contract.js'
import { decompressLz4, decompressLz4Raw } from '../codecs/lz4.js'
import { Scratch } from '../codecs/scratch.js'
import { decompressSnappy } from '../codecs/snappy.js'
import { decompressZstd } from '../codecs/zstd.js'
import { Codec } from '../format/enums.js'

const scratch = new Scratch()

const decompressors = new Map<number, (input: Uint8Array, byteLength: number) => Uint8Array>([
  [Codec.UNCOMPRESSED, input => input],
  [Codec.SNAPPY, (input, byteLength) => decompressSnappy(input, byteLength, scratch)],
  [Codec.LZ4, (input, byteLength) => decompressLz4(input, scratch.bytes(byteLength))],
  [Codec.LZ4_RAW, (input, byteLength) => decompressLz4Raw(input, scratch.bytes(byteLength))],
  [Codec.ZSTD, (input, byteLength) => decompressZstd(input, scratch.bytes(byteLength))],
])

export const CODECS = [...decompressors.keys()]

/** The result is good until the next call. */
export function decompress(codec: number, input: Uint8Array, byteLength: number): Uint8Array {
  const decompressor = decompressors.get(codec)
  if (!decompressor) throw new KernelFault(Fault.BAD_JOB)
  return decompressor(input, byteLength)
}
