// A compressed stream is a row of chunks, each of which has a header of three bytes and is compressed by itself.
import { promisify } from 'node:util'
import { brotliDecompress, brotliDecompressSync, inflateRaw, inflateRawSync } from 'node:zlib'
import { decompressorOf } from '../../avro/codecs.js'
import type { Backend } from '../../backend/backend.js'
import { Fault, KernelFault, MAX_OFFSET, PAGE_WORDS, PageField, PageFlag } from '../../backend/contract.js'
import { Cursor } from '../../codecs/cursor.js'
import { readLength } from '../../codecs/lz4.js'
import { Codec, Encoding, PageType, PhysicalType } from '../../format/enums.js'
import { joinBytes } from '../../support/bytes.js'
import { ParquetError } from '../../support/errors.js'
import { inTurn } from '../../support/turns.js'
import { badStream } from './bounds.js'

/** `spend` is told of decompressed bytes, and throws once there are too many. */
export type Decompressor = (stored: Uint8Array, spend: (byteLength: number) => void) => Promise<Uint8Array>

interface Chunk {
  bytes: Uint8Array
  isOriginal: boolean
}

type Inflate = (chunk: Uint8Array, maxBytes: number) => Promise<Uint8Array> | Uint8Array | undefined

/** Below this, the way to a thread and back takes longer than the work. */
const SHORT_CHUNK_BYTES = 2 ** 10
const MAX_OUTPUT_STEP = 2 ** 18
/** Millions of tiny chunks would fill the heap if each stayed an array of its own. */
const MAX_PARTS = 2 ** 12
const ZSTD_MAGIC = 0xfd2fb528

const damaged = (): ParquetError => badStream('a chunk does not decompress')

function* chunksOf(stored: Uint8Array): Generator<Chunk> {
  for (const cursor = new Cursor(stored, Fault.BAD_COMPRESSION); cursor.remaining > 0; ) {
    const header = cursor.uint(3)
    if (header > 1) yield { bytes: cursor.take(header >> 1), isOriginal: (header & 1) === 1 }
  }
}

function lz4Size(cursor: Cursor): number {
  for (let size = 0; ; ) {
    const token = cursor.byte()
    const literalLength = readLength(cursor, token >>> 4)
    cursor.skip(literalLength)
    size += literalLength
    if (cursor.remaining === 0) return size
    cursor.skip(2)
    size += readLength(cursor, token & 15) + 4
  }
}

/** NaN if the frame does not say. */
function zstdSize(cursor: Cursor): number {
  if (cursor.uint(4) !== ZSTD_MAGIC) cursor.fail()
  const flags = cursor.byte()
  const isSingleSegment = (flags >> 5) & 1
  cursor.skip(1 - isSingleSegment + [0, 1, 2, 4][flags & 3])
  const field = cursor.take([isSingleSegment, 2, 4, 8][flags >> 6])
  if (field.length === 0) return Number.NaN
  return field.reduceRight((size, byte) => size * 256 + byte, 0) + (field.length === 2 ? 256 : 0)
}

/** For chunks whose size shows only as they are decompressed. */
function byChunks(inflate: Inflate, blockBytes: number): Decompressor {
  return async (stored, spend) => {
    const [joined, parts]: Uint8Array[][] = [[], []]
    for (const { bytes, isOriginal } of chunksOf(stored)) {
      const part = isOriginal ? bytes : await inTurn(() => inflate(bytes, blockBytes))
      if (!part) throw damaged()
      spend(part.length)
      // A short result would keep all of zlib's buffer alive.
      parts.push(isOriginal || 2 * part.length > part.buffer.byteLength ? part : new Uint8Array(part))
      if (parts.length === MAX_PARTS) joined.push(joinBytes(parts.splice(0)))
    }
    return joinBytes([...joined, ...parts])
  }
}

function withZlib(now: typeof inflateRawSync, later: typeof inflateRaw): Inflate {
  const onThread = promisify<Uint8Array, object, Uint8Array>(later)
  return (chunk, maxBytes) => {
    const chunkSize = Math.min(maxBytes, 64 * chunk.length, MAX_OUTPUT_STEP) + 64
    return (chunk.length < SHORT_CHUNK_BYTES ? now : onThread)(chunk, { maxOutputLength: maxBytes, chunkSize })
  }
}

/** To the kernels, the chunks of a stream are the plain pages of a column of single bytes. */
function byKernels(
  backend: Backend,
  codec: number,
  sizeOf: (cursor: Cursor) => number,
  blockBytes: number,
): Decompressor {
  return async (stored, spend) => {
    let chunkCount = 0
    for (const _ of chunksOf(stored)) chunkCount++
    const pages = new Uint32Array(chunkCount * PAGE_WORDS)
    let [byteLength, row] = [0, 0]
    for (const { bytes, isOriginal } of chunksOf(stored)) {
      const size = isOriginal ? bytes.length : sizeOf(new Cursor(bytes, Fault.BAD_COMPRESSION))
      if (Number.isNaN(size)) return byChunks(decompressorOf('zstandard'), blockBytes)(stored, spend)
      if (size > blockBytes && !isOriginal) throw damaged()
      const page = pages.subarray(PAGE_WORDS * row++)
      page[PageField.TYPE] = PageType.DATA_PAGE
      page[PageField.ENCODING] = Encoding.PLAIN
      page[PageField.BYTE_OFFSET] = bytes.byteOffset - stored.byteOffset
      page[PageField.STORED_SIZE] = bytes.length
      page[PageField.UNCOMPRESSED_SIZE] = page[PageField.LEVEL_COUNT] = size
      page[PageField.FLAGS] = isOriginal ? 0 : PageFlag.COMPRESSED
      byteLength += size
    }
    spend(byteLength)
    if (byteLength === 0) return new Uint8Array()
    const { values } = await backend.decode({
      inputs: [stored],
      pages,
      codec,
      physicalType: PhysicalType.FIXED_LEN_BYTE_ARRAY,
      typeLength: 1,
      nesting: new Uint8Array(),
      utf8: false,
      dictionary: null,
      skipRows: 0,
      rowCount: byteLength,
      selection: null,
      byteLimit: MAX_OFFSET,
      predicate: null,
    })
    return values?.bytes as Uint8Array
  }
}

const uncompressed: Decompressor = async (stored, spend) => {
  spend(stored.length)
  return stored
}

/** `kind` is the postscript's CompressionKind, and `blockBytes` the most that a chunk holds. */
export function decompressorFor(kind: number, blockBytes: number, backend: Backend): Decompressor {
  const decompress = [
    uncompressed,
    byChunks(withZlib(inflateRawSync, inflateRaw), blockBytes),
    byKernels(backend, Codec.SNAPPY, cursor => cursor.varint(), blockBytes),
    undefined,
    byKernels(backend, Codec.LZ4_RAW, lz4Size, blockBytes),
    byKernels(backend, Codec.ZSTD, zstdSize, blockBytes),
    byChunks(withZlib(brotliDecompressSync, brotliDecompress), blockBytes),
  ].at(kind)
  if (!decompress) {
    const reason = `The ORC codec ${kind === 3 ? 'LZO' : kind} is not supported. Write the file with ZSTD, Snappy or zlib.`
    throw new ParquetError('UNSUPPORTED', reason)
  }
  return (stored, spend) =>
    decompress(stored, spend).catch(error => {
      if (error instanceof KernelFault && error.fault === Fault.OUT_OF_MEMORY)
        throw new ParquetError('OUT_OF_MEMORY', 'There is no memory for a stream of the ORC file.')
      throw error instanceof ParquetError || /allocat/i.test(error.message) ? error : damaged()
    })
}
