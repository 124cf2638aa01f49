// The codecs of a container's blocks. None of them stores a size that can be trusted.
import { inflateSync } from 'fflate/browser'
import { inflateUpTo } from '#inflate'
import { Fault } from '../backend/contract.js'
import { Cursor } from '../codecs/cursor.js'
import { Scratch } from '../codecs/scratch.js'
import { decompressSnappy } from '../codecs/snappy.js'
import { streamZstd } from '../codecs/zstd.js'
import { joinBytes, viewOf } from '../support/bytes.js'
import { crc32 } from '../support/crc32.js'
import { ParquetError, quote } from '../support/errors.js'

/** Gives undefined if the block holds more than `maxBytes`. */
export type Decompressor = (stored: Uint8Array, maxBytes: number) => Uint8Array | undefined

/** No data of these codecs expands more. */
const MAX_DEFLATE_RATIO = 1032
const MAX_SNAPPY_RATIO = 22
const MAX_ZSTD_RATIO = 2 ** 15

/** pyiceberg gives each entry of a manifest a block of its own. Setting up a stream takes longer than inflating that. */
const SHORT_BLOCK_BYTES = 512
const scratch = new Scratch()

const fromDeflate: Decompressor = (stored, maxBytes) => {
  if (stored.length > SHORT_BLOCK_BYTES) return inflateUpTo('raw', stored, maxBytes)
  const plain = inflateSync(stored, { out: scratch.bytes(stored.length * MAX_DEFLATE_RATIO) })
  return plain.length > maxBytes ? undefined : plain.slice()
}

const fromSnappy: Decompressor = (stored, maxBytes) => {
  const byteLength = new Cursor(stored, Fault.BAD_COMPRESSION).varint()
  if (byteLength > stored.length * MAX_SNAPPY_RATIO) throw new Error('a block states an impossible size')
  if (byteLength > maxBytes) return undefined
  const plain = decompressSnappy(stored.subarray(0, -4), byteLength)
  if (crc32(plain) === viewOf(stored).getUint32(stored.length - 4)) return plain
  throw new ParquetError('CRC_MISMATCH', 'An Avro block does not match its checksum.')
}

const fromZstd: Decompressor = (stored, maxBytes) => {
  const blocks: Uint8Array[] = []
  let byteLength = 0
  try {
    streamZstd(stored, Math.min(stored.length * MAX_ZSTD_RATIO, 2 ** 30), block => {
      byteLength += block.length
      if (byteLength > maxBytes) throw new RangeError('The block is too large.')
      blocks.push(block)
    })
  } catch (error) {
    if (byteLength > maxBytes) return undefined
    throw error
  }
  return joinBytes(blocks)
}

const DECOMPRESSORS = new Map<string, Decompressor>([
  ['null', (stored, maxBytes) => (stored.length > maxBytes ? undefined : stored)],
  ['deflate', fromDeflate],
  ['snappy', fromSnappy],
  ['zstandard', fromZstd],
])

export function decompressorOf(codec: string): Decompressor {
  const decompressor = DECOMPRESSORS.get(codec)
  if (decompressor) return decompressor
  throw new ParquetError('UNSUPPORTED', `The Avro codec ${quote(codec)} is not supported. Use deflate or snappy.`)
}
