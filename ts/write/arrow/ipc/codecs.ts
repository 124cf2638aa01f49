// Feather files are compressed by default, and flechette brings no codecs.

import { CompressionType, getCompressionCodec, setCompressionCodec } from '@uwdata/flechette'
import { decompress as decompressZstd } from 'fzstd'
import { decodeBlock } from '../../../codecs/lz4.js'
import { viewOf } from '../../../support/bytes.js'

const LZ4_MAGIC = 0x184d2204
const Flag = { CONTENT_SIZE: 8, BLOCK_CHECKSUM: 16 }
const IS_STORED = 2 ** 31

function decompressLz4Frame(input: Uint8Array, byteLength: number): Uint8Array {
  const view = viewOf(input)
  if (view.getUint32(0, true) !== LZ4_MAGIC) throw new Error('a buffer is no LZ4 frame')
  const flags = input[4]
  const out = new Uint8Array(byteLength)
  let written = 0
  let at = flags & Flag.CONTENT_SIZE ? 15 : 7
  for (let size = view.getUint32(at, true); size > 0; size = view.getUint32(at, true)) {
    const block = input.subarray(at + 4, at + 4 + (size % IS_STORED))
    if (size >= IS_STORED) out.set(block, written)
    written = size >= IS_STORED ? written + block.length : decodeBlock(block, out, written)
    at += block.length + (flags & Flag.BLOCK_CHECKSUM ? 8 : 4)
  }
  if (written !== byteLength) throw new Error('a buffer is shorter than stated')
  return out
}

function encode(): never {
  throw new Error('Arrow is written without compression.')
}

export function registerCodecs(): void {
  if (getCompressionCodec(CompressionType.ZSTD)) return
  setCompressionCodec(CompressionType.LZ4_FRAME, { decode: decompressLz4Frame as never, encode })
  // fzstd may return a view that is not aligned for typed arrays.
  setCompressionCodec(CompressionType.ZSTD, { decode: bytes => new Uint8Array(decompressZstd(bytes)), encode })
}
