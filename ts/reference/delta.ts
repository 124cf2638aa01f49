import type { Values } from '../backend/contract.js'
import type { Cursor } from '../codecs/cursor.js'
import { copyBytes, fixedValues, VARIABLE, variableValues } from '../codecs/values.js'
import { readBits } from './unpack.js'

const lowWord = (value: bigint): number => Number(BigInt.asUintN(32, value))
const highWord = (value: bigint): number => lowWord(value >> 32n)

/**
 * The first `count` values of DELTA_BINARY_PACKED, as one or two 32-bit words each; BigInt would be ten times slower.
 * With `toEnd`, leaves the cursor behind the last miniblock of the stream.
 */
function decodeWords(cursor: Cursor, count: number, wordCount: number, toEnd: boolean): Uint32Array {
  const blockSize = cursor.varint()
  const miniblockCount = cursor.varint()
  const totalCount = cursor.varint()
  const first = cursor.zigzag()
  const miniblockSize = blockSize / miniblockCount
  if (blockSize === 0 || miniblockSize % 8 !== 0 || totalCount < count) cursor.fail()

  const out = new Uint32Array(count * wordCount)
  let low = lowWord(first)
  let high = highWord(first)
  out[0] = low
  if (wordCount === 2) out[1] = high

  const lastIndex = toEnd ? totalCount : count
  for (let index = 1; index < lastIndex; ) {
    const minDelta = cursor.zigzag()
    const [minLow, minHigh] = [lowWord(minDelta), highWord(minDelta)]
    const bitWidths = cursor.take(miniblockCount)
    for (let miniblock = 0; miniblock < miniblockCount && index < lastIndex; miniblock++) {
      const bitWidth = bitWidths[miniblock]
      if (bitWidth > 64) cursor.fail()
      cursor.need(Math.ceil((Math.min(miniblockSize, lastIndex - index) * bitWidth) / 8))
      const end = Math.min(index + miniblockSize, count)
      for (let i = index, bit = cursor.position * 8; i < end; i++, bit += bitWidth) {
        const lowSum = low + minLow + readBits(cursor.bytes, bit, Math.min(bitWidth, 32))
        low = lowSum >>> 0
        out[i * wordCount] = low
        if (wordCount === 1) continue
        const deltaHigh = bitWidth > 32 ? readBits(cursor.bytes, bit + 32, bitWidth - 32) : 0
        high = (high + minHigh + deltaHigh + Math.floor(lowSum / 2 ** 32)) >>> 0
        out[i * 2 + 1] = high
      }
      index += miniblockSize
      cursor.position += Math.min((miniblockSize / 8) * bitWidth, cursor.remaining)
    }
  }
  return out
}

export function decodeDeltaBinaryPacked(cursor: Cursor, count: number, width: number): Values {
  return fixedValues(count, decodeWords(cursor, count, width / 4, false))
}

/** All the lengths, then all the bytes. */
export function decodeDeltaLengthByteArray(cursor: Cursor, count: number): Values & { offsets: Int32Array } {
  const lengths = decodeWords(cursor, count, 1, true)
  const offsets = new Int32Array(count + 1)
  for (let i = 0; i < count; i++) {
    cursor.need(offsets[i] + lengths[i])
    offsets[i + 1] = offsets[i] + lengths[i]
  }
  return { count, bytes: cursor.take(offsets[count]), offsets }
}

/** Gives the values at `positions`, which ascend, also from one call to the next. */
export type ValueReader = (positions: Uint32Array, byteLimit?: number) => Values

/** Each value is a prefix of the one before it, then a suffix of its own. All of them together may be huge. */
export function openDeltaByteArray(cursor: Cursor, count: number, width: number): ValueReader {
  const prefixLengths = decodeWords(cursor, count, 1, true)
  const suffixes = decodeDeltaLengthByteArray(cursor, count)
  const suffixLength = (i: number): number => suffixes.offsets[i + 1] - suffixes.offsets[i]
  const lengthOf = (i: number): number => prefixLengths[i] + suffixLength(i)
  for (let i = 0; i < count; i++) {
    if (prefixLengths[i] > (i > 0 ? lengthOf(i - 1) : 0)) cursor.fail()
    if (width !== VARIABLE && lengthOf(i) !== width) cursor.fail()
  }
  const value = new Uint8Array(suffixes.bytes.length)
  let next = 0
  return (positions, byteLimit) => {
    const { bytes, offsets } = variableValues(positions.length, i => lengthOf(positions[i]), byteLimit)
    positions.forEach((position, i) => {
      for (; next <= position; next++)
        copyBytes(suffixes.bytes, suffixes.offsets[next], suffixLength(next), value, prefixLengths[next])
      copyBytes(value, 0, lengthOf(position), bytes, offsets[i])
    })
    return { count: positions.length, bytes, offsets: width === VARIABLE ? offsets : null }
  }
}
