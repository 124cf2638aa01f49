// Snappy and LZ4, over one greedy search for repeats.
import { Fault, KernelFault } from '../backend/contract.js'
import { Codec } from '../format/enums.js'
import { int32At } from '../format/numbers.js'
import type { Output } from './output.js'

const HASH_BITS = 14
const MIN_MATCH = 4
const MAX_DISTANCE = 65_535
/** LZ4 wants its last match to start 12 bytes before the end, and its last 5 bytes to be literal. */
const LAST_START = 12
const LAST_LITERALS = 5

/** A literal, then a match; the last has a length of 0. */
type Emit = (literal: Uint8Array, distance: number, length: number) => void

function findSequences(input: Uint8Array, emit: Emit): void {
  const lastSeen = new Int32Array(2 ** HASH_BITS)
  let literalStart = 0
  for (let at = 1; at + LAST_START <= input.length; ) {
    const word = int32At(input, at)
    const slot = Math.imul(word, 0x1e35a7bd) >>> (32 - HASH_BITS)
    const from = lastSeen[slot]
    lastSeen[slot] = at
    if (at - from > MAX_DISTANCE || int32At(input, from) !== word) {
      // The longer nothing has matched, the longer the step.
      at += 1 + ((at - literalStart) >>> 5)
      continue
    }
    let length = MIN_MATCH
    while (at + length < input.length - LAST_LITERALS && input[from + length] === input[at + length]) length++
    emit(input.subarray(literalStart, at), at - from, length)
    at += length
    literalStart = at
  }
  emit(input.subarray(literalStart), 0, 0)
}

function compressSnappy(input: Uint8Array, out: Output): void {
  out.varint(input.length)
  findSequences(input, (literal, distance, length) => {
    if (literal.length > 60) {
      const sizeBytes = Math.ceil((32 - Math.clz32(literal.length - 1)) / 8)
      out.byte((59 + sizeBytes) << 2)
      out.uint(literal.length - 1, sizeBytes)
    } else if (literal.length > 0) out.byte((literal.length - 1) << 2)
    out.bytes(literal)
    for (let left = length; left > 0; left -= 64) {
      const part = Math.min(left, 64)
      if (part >= 4 && part < 12 && distance < 2048)
        out.uint(1 | ((part - 4) << 2) | ((distance >> 8) << 5) | ((distance & 255) << 8), 2)
      else out.uint(2 | ((part - 1) << 2) | (distance << 8), 3)
    }
  })
}

function compressLz4Raw(input: Uint8Array, out: Output): void {
  const continueLength = (length: number): void => {
    for (let left = length - 15; left >= 0; left -= 255) out.byte(Math.min(left, 255))
  }
  findSequences(input, (literal, distance, length) => {
    out.byte((Math.min(literal.length, 15) << 4) | Math.min(Math.max(length - MIN_MATCH, 0), 15))
    continueLength(literal.length)
    out.bytes(literal)
    if (length === 0) return
    out.uint(distance, 2)
    continueLength(length - MIN_MATCH)
  })
}

export const CODECS = [Codec.UNCOMPRESSED, Codec.SNAPPY, Codec.LZ4_RAW]

export function compress(codec: number, input: Uint8Array, out: Output): void {
  if (codec === Codec.UNCOMPRESSED) out.bytes(input)
  else if (codec === Codec.SNAPPY) compressSnappy(input, out)
  else if (codec === Codec.LZ4_RAW) compressLz4Raw(input, out)
  else throw new KernelFault(Fault.BAD_JOB)
}
