// ORC's run-length encodings of bytes, booleans and integers. Each reader goes on where its last call stopped.
import { viewOf } from '../../support/bytes.js'
import { badStream, endsEarly } from './bounds.js'

const MIN_REPEAT = 3
const MAX_BYTE_RUN = 130
const MAX_INTEGER_RUN = 512
/** The longest run of integers takes at least four bytes. */
const MAX_INTEGERS_PER_BYTE = MAX_INTEGER_RUN / 4

/** By their five-bit code. */
const WIDTHS = [...Array.from({ length: 24 }, (_, code) => code + 1), 26, 28, 30, 32, 40, 48, 56, 64]

export class ByteStream {
  readonly bytes: Uint8Array
  at = 0

  constructor(bytes: Uint8Array) {
    this.bytes = bytes
  }

  need(byteLength: number): void {
    if (byteLength > this.bytes.length - this.at) throw endsEarly()
  }

  byte(): number {
    if (this.at >= this.bytes.length) throw endsEarly()
    return this.bytes[this.at++]
  }

  take(byteLength: number): Uint8Array {
    this.need(byteLength)
    this.at += byteLength
    return this.bytes.subarray(this.at - byteLength, this.at)
  }
}

export class ByteRuns extends ByteStream {
  #spare = new Uint8Array()

  read(count: number): Uint8Array {
    this.need((2 * (count - this.#spare.length)) / MAX_BYTE_RUN)
    const out = new Uint8Array(count + MAX_BYTE_RUN)
    out.set(this.#spare)
    let end = this.#spare.length
    while (end < count) {
      const header = this.byte()
      const length = header < 128 ? header + MIN_REPEAT : 256 - header
      if (header < 128) out.fill(this.byte(), end, end + length)
      else out.set(this.take(length), end)
      end += length
    }
    this.#spare = out.slice(count, end)
    return out.subarray(0, count)
  }
}

export class BooleanRuns {
  readonly #bytes: ByteRuns
  #lastByte = 0
  #spareBits = 0

  constructor(bytes: Uint8Array) {
    this.#bytes = new ByteRuns(bytes)
  }

  /** A 0 or 1 for each value. */
  read(count: number): Uint8Array {
    let [byte, left, next] = [this.#lastByte, this.#spareBits, 0]
    const bytes = this.#bytes.read(Math.max(Math.ceil((count - left) / 8), 0))
    const flags = new Uint8Array(count)
    for (let i = 0; i < count; i++) {
      if (left === 0) {
        byte = bytes[next++]
        left = 8
      }
      flags[i] = (byte >> --left) & 1
    }
    this.#lastByte = byte
    this.#spareBits = left
    return flags
  }
}

/** Integers of 64 bits, each as its low and then its high word. Positions count words. */
export type Words = Int32Array

/** Exact up to 2^53. */
export const numberAt = (words: Words, at: number): number => words[at + 1] * 2 ** 32 + (words[at] >>> 0)

/** Wraps around, as the writers' arithmetic does. */
function putSum(out: Words, at: number, low: number, high: number, addedLow: number, addedHigh: number): void {
  const sum = (low + addedLow) | 0
  out[at] = sum
  out[at + 1] = high + addedHigh + (((low & addedLow) | ((low | addedLow) & ~sum)) >>> 31)
}

function negate(words: Words, at: number): void {
  putSum(words, at, ~words[at], ~words[at + 1], 1, 0)
}

function unzigzag(words: Words, start: number, end: number): void {
  for (let at = start; at < end; at += 2) {
    const low = words[at]
    const high = words[at + 1]
    const sign = -(low & 1)
    words[at] = ((low >>> 1) | (high << 31)) ^ sign
    words[at + 1] = (high >>> 1) ^ sign
  }
}

/** Fills up to `end` with steps of one size from the value at `start`. */
function fillSteps(out: Words, start: number, end: number, stepLow: number, stepHigh: number): void {
  for (let at = start + 2; at < end; at += 2) putSum(out, at, out[at - 2], out[at - 1], stepLow, stepHigh)
}

function unpack(view: DataView, from: number, width: number, out: Words, start: number, end: number): void {
  if (width <= 24) {
    for (let at = start, bit = 0; at < end; at += 2, bit += width) {
      out[at] = (view.getInt32(from + (bit >> 3)) << (bit & 7)) >>> (32 - width)
      out[at + 1] = 0
    }
  } else if (width <= 32) {
    for (let at = start, bit = 0; at < end; at += 2, bit += width) {
      const first = from + (bit >> 3)
      out[at] = ((view.getInt32(first) << (bit & 7)) | (view.getUint8(first + 4) >> (8 - (bit & 7)))) >>> (32 - width)
      out[at + 1] = 0
    }
  } else {
    for (let at = start, next = from; at < end; at += 2) {
      out[at + 1] = view.getInt32(next) >>> (64 - width)
      next += width >> 3
      out[at] = view.getInt32(next - 4)
    }
  }
}

const padded = new Uint8Array(8 * MAX_INTEGER_RUN + 8)
const paddedView = viewOf(padded)

/** For the base of a run and its patches, of which there are at most 31. */
const scratch = new Int32Array(64)

export class IntegerRuns extends ByteStream {
  readonly #view: DataView
  readonly #isVersion2: boolean
  readonly #isSigned: boolean
  #spare: Words = new Int32Array()

  constructor(bytes: Uint8Array, isVersion2: boolean, isSigned: boolean) {
    super(bytes)
    this.#view = viewOf(bytes)
    this.#isVersion2 = isVersion2
    this.#isSigned = isSigned
  }

  read(count: number): Words {
    this.need((count - this.#spare.length / 2) / MAX_INTEGERS_PER_BYTE)
    const out = new Int32Array(2 * (count + MAX_INTEGER_RUN))
    out.set(this.#spare)
    let end = this.#spare.length
    while (end < 2 * count) end = this.#run(out, end)
    this.#spare = out.slice(2 * count, end)
    return out.subarray(0, 2 * count)
  }

  /** All that is left, in pieces, for a caller that does not know how many values there are. */
  *rest(): Generator<Words> {
    const out = new Int32Array(32 * MAX_INTEGER_RUN)
    while (this.at < this.bytes.length) {
      let end = 0
      while (this.at < this.bytes.length && end <= out.length - 2 * MAX_INTEGER_RUN) end = this.#run(out, end)
      yield out.subarray(0, end)
    }
  }

  /** Each kind of run returns where it ends. */
  #run(out: Words, start: number): number {
    return this.#isVersion2 ? this.#runOfVersion2(out, start) : this.#runOfVersion1(out, start)
  }

  #varint(out: Words, at: number, isSigned: boolean): void {
    let low = 0
    let high = 0
    for (let shift = 0, byte = 128; byte >= 128; shift += 7) {
      if (shift > 63) throw badStream('an integer has more than 64 bits')
      byte = this.byte()
      if (shift < 32) low |= (byte & 127) << shift
      if (shift >= 28) high |= shift === 28 ? (byte & 127) >> 4 : (byte & 127) << (shift - 32)
    }
    out[at] = low
    out[at + 1] = high
    if (isSigned) unzigzag(out, at, at + 2)
  }

  /** Highest bit first, padded to a whole byte. */
  #unpack(out: Words, start: number, end: number, width: number): void {
    const byteLength = Math.ceil(((end - start) * width) / 16)
    this.need(byteLength)
    // Values are loaded as whole words, which may reach past the last byte.
    const isAtEnd = this.at + byteLength + 8 > this.bytes.length
    if (isAtEnd) padded.set(this.bytes.subarray(this.at, this.at + byteLength))
    unpack(isAtEnd ? paddedView : this.#view, isAtEnd ? 0 : this.at, width, out, start, end)
    this.at += byteLength
  }

  #runOfVersion1(out: Words, start: number): number {
    const header = this.byte()
    const end = start + 2 * (header < 128 ? header + MIN_REPEAT : 256 - header)
    if (header < 128) {
      const step = (this.byte() << 24) >> 24
      this.#varint(out, start, this.#isSigned)
      fillSteps(out, start, end, step, step >> 31)
    } else for (let at = start; at < end; at += 2) this.#varint(out, at, this.#isSigned)
    return end
  }

  #runOfVersion2(out: Words, start: number): number {
    const header = this.byte()
    if (header < 0x40) return this.#shortRepeat(out, start, header)
    const widthCode = (header >> 1) & 31
    const end = start + 2 * ((((header & 1) << 8) | this.byte()) + 1)
    if (header >= 0xc0) this.#delta(out, start, end, widthCode && WIDTHS[widthCode])
    else if (header >= 0x80) this.#patchedBase(out, start, end, WIDTHS[widthCode])
    else {
      this.#unpack(out, start, end, WIDTHS[widthCode])
      if (this.#isSigned) unzigzag(out, start, end)
    }
    return end
  }

  #shortRepeat(out: Words, start: number, header: number): number {
    const end = start + 2 * ((header & 7) + MIN_REPEAT)
    this.#unpack(out, start, start + 2, 8 * ((header >> 3) + 1))
    if (this.#isSigned) unzigzag(out, start, start + 2)
    fillSteps(out, start, end, 0, 0)
    return end
  }

  #delta(out: Words, start: number, end: number, width: number): void {
    this.#varint(out, start, this.#isSigned)
    this.#varint(scratch, 0, true)
    fillSteps(out, start, width === 0 ? end : start + 4, scratch[0], scratch[1])
    if (width === 0) return
    if (end - start < 4) throw badStream('a run of deltas is too short')
    this.#unpack(out, start + 4, end, width)
    const isFalling = scratch[1] < 0
    for (let at = start + 4; at < end; at += 2) {
      if (isFalling) negate(out, at)
      putSum(out, at, out[at - 2], out[at - 1], out[at], out[at + 1])
    }
  }

  #patchedBase(out: Words, start: number, end: number, width: number): void {
    const [third, fourth] = [this.byte(), this.byte()]
    const baseWidth = 8 * ((third >> 5) + 1)
    const patchWidth = WIDTHS[third & 31]
    const entryWidth = WIDTHS.find(known => known >= patchWidth + (fourth >> 5) + 1)
    if (!entryWidth) throw badStream('a patch has more than 64 bits')

    // The base has a sign bit and a magnitude.
    this.#unpack(scratch, 0, 2, baseWidth)
    const [signWord, signBit] = [baseWidth > 32 ? 1 : 0, 1 << (baseWidth - 1)]
    if (scratch[signWord] & signBit) {
      scratch[signWord] ^= signBit
      negate(scratch, 0)
    }
    const [baseLow, baseHigh] = scratch

    this.#unpack(out, start, end, width)
    const entriesEnd = 2 * (fourth & 31)
    this.#unpack(scratch, 0, entriesEnd, entryWidth)
    for (let entry = 0, at = start; entry < entriesEnd; entry += 2) {
      // A patch has at most 56 bits, and the gap before it stands above them.
      let [low, high] = [scratch[entry], scratch[entry + 1]]
      at += 2 * (patchWidth >= 32 ? high >>> (patchWidth - 32) : (low >>> patchWidth) | (high << (32 - patchWidth)))
      if (at < start || at >= end) throw badStream('a patch lies outside its run')
      if (patchWidth < 32) low &= ~(-1 << patchWidth)
      high = patchWidth < 32 ? 0 : high & ~(-1 << (patchWidth - 32))
      if (width < 32) {
        out[at] |= low << width
        out[at + 1] |= (high << width) | (low >>> (32 - width))
      } else if (width < 64) out[at + 1] |= low << (width - 32)
    }
    for (let at = start; at < end; at += 2) putSum(out, at, out[at], out[at + 1], baseLow, baseHigh)
  }
}
