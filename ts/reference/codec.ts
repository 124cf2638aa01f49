import { Fault, KernelFault } from '../backend/contract.js'
import { Codec } from '../format/enums.js'
import { decompressLz4, decompressLz4Raw } from './lz4.js'
import { decompressSnappy } from './snappy.js'
import { decompressZstd } from './zstd.js'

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
