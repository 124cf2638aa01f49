import type { Values } from '../../backend/contract.js'
import type { Output } from '../../codecs/output.js'
import { copyBytes } from '../../codecs/values.js'

const MINIBLOCK_SIZE = 32
const MINIBLOCK_COUNT = 4
const BLOCK_SIZE = MINIBLOCK_SIZE * MINIBLOCK_COUNT

const bitLength = (words: Uint32Array): number => 32 - Math.clz32(words.reduce((all, word) => all | word, 0))

/** Deltas wrap at the type's width, and the least is found among them as signed numbers. */
function encodeBlock(deltas: BigInt64Array, typeBits: number, out: Output): void {
  const minDelta = deltas.toSorted()[0]
  const excess = new Uint32Array(deltas.map(delta => delta - minDelta).buffer)
  const low = Uint32Array.from(deltas.keys(), i => excess[2 * i])
  const high = Uint32Array.from(deltas.keys(), i => (typeBits === 64 ? excess[2 * i + 1] : 0))
  out.zigzag(minDelta)
  const widthsAt = out.length
  // Miniblocks past the last value have a width of 0 and no body.
  out.uint(0, MINIBLOCK_COUNT)
  for (let start = 0; start < deltas.length; start += MINIBLOCK_SIZE) {
    const [lows, highs] = [low, high].map(words => words.subarray(start, start + MINIBLOCK_SIZE))
    const bitWidth = bitLength(highs) > 0 ? 32 + bitLength(highs) : bitLength(lows)
    out.buffer[widthsAt + start / MINIBLOCK_SIZE] = bitWidth
    out.pack(lows, bitWidth, MINIBLOCK_SIZE, highs)
  }
}

export function encodeDeltaBinaryPacked(items: Int32Array | BigInt64Array, out: Output): void {
  out.varint(BLOCK_SIZE)
  out.varint(MINIBLOCK_COUNT)
  out.varint(items.length)
  out.zigzag(BigInt(items[0] ?? 0))
  for (let start = 1; start < items.length; start += BLOCK_SIZE) {
    const deltas = new BigInt64Array(Math.min(BLOCK_SIZE, items.length - start))
    for (let i = 0, at = start; i < deltas.length; i++, at++) {
      deltas[i] = items instanceof Int32Array ? BigInt((items[at] - items[at - 1]) | 0) : items[at] - items[at - 1]
    }
    encodeBlock(deltas, 8 * items.BYTES_PER_ELEMENT, out)
  }
}

/** The lengths of the values less their `prefixLengths`, then those bytes. */
export function encodeDeltaLengthByteArray(
  { count, bytes }: Values,
  offsets: Int32Array,
  out: Output,
  prefixLengths = new Int32Array(count),
): void {
  const lengths = prefixLengths.map((prefixLength, i) => offsets[i + 1] - offsets[i] - prefixLength)
  encodeDeltaBinaryPacked(lengths, out)
  for (let i = 0; i < count; i++) {
    const at = out.reserve(lengths[i])
    copyBytes(bytes, offsets[i] + prefixLengths[i], lengths[i], out.buffer, at)
  }
}

/** Each value drops the longest prefix that it shares with the one before it in the page. */
export function encodeDeltaByteArray(values: Values, offsets: Int32Array, out: Output): void {
  const { count, bytes } = values
  const prefixLengths = new Int32Array(count)
  for (let i = 1; i < count; i++) {
    const most = Math.min(offsets[i] - offsets[i - 1], offsets[i + 1] - offsets[i])
    while (prefixLengths[i] < most && bytes[offsets[i - 1] + prefixLengths[i]] === bytes[offsets[i] + prefixLengths[i]])
      prefixLengths[i]++
  }
  encodeDeltaBinaryPacked(prefixLengths, out)
  encodeDeltaLengthByteArray(values, offsets, out, prefixLengths)
}
