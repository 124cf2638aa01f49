// Writers of valid compressed streams. A stream is planned as sequences `{ literals, distance, length }`: so many
// bytes as they are, then a copy. The bytes after the last sequence are literals.
import { Codec } from '../../ts/format/enums.ts'
import { ByteWriter, concat } from './byte-writer.js'

/** LZ4 wants its last copy to start 12 bytes before the end, and to stop 5 before it. */
const LZ4_TAIL = 12

/** The bytes that `sequences` stand for, with random literals. */
export function expand(random, sequences, tailLength) {
  const data = random.bytes(sequences.reduce((sum, { literals, length }) => sum + literals + length, tailLength))
  let position = 0
  for (const { literals, distance, length } of sequences) {
    position += literals
    for (let i = 0; i < length; i++, position++) data[position] = data[position - distance]
  }
  return data
}

/** Greedy matches that suit both Snappy and LZ4. */
function findSequences(data) {
  const sequences = []
  const lastSeen = new Map()
  const end = data.length - LZ4_TAIL
  for (let position = 0, anchor = 0; position + 4 <= end; ) {
    const key = data[position] | (data[position + 1] << 8) | (data[position + 2] << 16) | (data[position + 3] << 24)
    const distance = position - (lastSeen.get(key) ?? -Infinity)
    lastSeen.set(key, position)
    if (distance > 0xffff) {
      position++
      continue
    }
    let length = 4
    while (position + length < end && data[position + length] === data[position + length - distance]) length++
    sequences.push({ literals: position - anchor, distance, length })
    position += length
    anchor = position
  }
  return sequences
}

function writeSnappyLiteral(random, writer, bytes) {
  if (bytes.length === 0) return
  const stored = bytes.length - 1
  if (stored < 60 && random.chance(0.9)) {
    writer.byte(stored << 2)
  } else {
    const size = random.pick([1, 2, 3, 4].filter(size => stored < 256 ** size))
    writer.byte((59 + size) << 2).littleEndian(stored, size)
  }
  writer.bytes(bytes)
}

function writeSnappyCopy(random, writer, distance, length) {
  if (length >= 4 && length <= 11 && distance < 2048 && random.chance(0.7)) {
    writer.byte(1 | ((length - 4) << 2) | ((distance >> 8) << 5)).byte(distance)
  } else if (distance <= 0xffff && random.chance(0.9)) {
    writer.byte(2 | ((length - 1) << 2)).littleEndian(distance, 2)
  } else {
    writer.byte(3 | ((length - 1) << 2)).littleEndian(distance, 4)
  }
}

/** Takes any tag that can hold an element, not only the shortest. */
export function encodeSnappy(random, data, sequences = findSequences(data)) {
  const writer = new ByteWriter().varint(data.length)
  let position = 0
  for (const { literals, distance, length } of sequences) {
    writeSnappyLiteral(random, writer, data.subarray(position, position + literals))
    for (let left = length; left > 0; left -= 64) writeSnappyCopy(random, writer, distance, Math.min(left, 64))
    position += literals + length
  }
  writeSnappyLiteral(random, writer, data.subarray(position))
  return writer.finish()
}

export function encodeLz4(data, sequences = findSequences(data)) {
  const writer = new ByteWriter()
  const extend = length => {
    for (let left = length - 15; left >= 0; left -= 255) writer.byte(Math.min(left, 255))
  }
  const begin = (literals, lengthCode) => {
    writer.byte((Math.min(literals.length, 15) << 4) | Math.min(lengthCode, 15))
    extend(literals.length)
    writer.bytes(literals)
  }
  let position = 0
  for (const { literals, distance, length } of sequences) {
    begin(data.subarray(position, position + literals), length - 4)
    writer.littleEndian(distance, 2)
    extend(length - 4)
    position += literals + length
  }
  begin(data.subarray(position), 0)
  return writer.finish()
}

export function hadoopFrame(uncompressedSize, block) {
  return new ByteWriter().bigEndian32(uncompressedSize).bigEndian32(block.length).bytes(block).finish()
}

/** Cuts `data` into one or more parts of at most `maxLength` bytes. */
function split(random, data, maxLength) {
  const parts = []
  let start = 0
  do {
    parts.push(data.subarray(start, start + random.between(1, maxLength)))
    start += parts.at(-1).length
  } while (start < data.length)
  return parts
}

function encodeHadoopLz4(random, data) {
  return concat(split(random, data, data.length * 2 + 1).map(part => hadoopFrame(part.length, encodeLz4(part))))
}

/** A frame of raw blocks. Entropy coding is libzstd's and fzstd's, and real files test it. */
function encodeZstd(random, data) {
  const singleSegmentWithSize = 0xa0
  const writer = new ByteWriter().littleEndian(0xfd2fb528, 4).byte(singleSegmentWithSize).littleEndian(data.length, 4)
  split(random, data, 1 << 14).forEach((block, i, blocks) => {
    writer.littleEndian(block.length * 8 + (i === blocks.length - 1 ? 1 : 0), 3).bytes(block)
  })
  return writer.finish()
}

const COMPRESSORS = {
  [Codec.SNAPPY]: encodeSnappy,
  [Codec.LZ4]: (random, data) => (random.chance(0.5) ? encodeHadoopLz4(random, data) : encodeLz4(data)),
  [Codec.ZSTD]: encodeZstd,
  [Codec.LZ4_RAW]: (_, data) => encodeLz4(data),
}

export const KERNEL_CODECS = Object.keys(COMPRESSORS).map(Number)

export const compress = (random, codec, data) => COMPRESSORS[codec](random, data)
