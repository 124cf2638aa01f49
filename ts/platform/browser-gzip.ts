// Gzip where WebAssembly cannot run. DecompressionStream refuses the pages that have several members.
import { Gunzip } from 'fflate'
import type { Inflater } from '../backend/contract.js'
import { crc32 } from '../support/crc32.js'
import { inTurn } from '../support/turns.js'

/** Bounds how far past its stated size a page can expand before that is seen. */
const STEP_BYTES = 2 ** 14
const TRAILER_BYTES = 8

function gunzip(input: Uint8Array, byteLength: number): Uint8Array {
  const output = new Uint8Array(byteLength)
  let [memberStart, written] = [0, 0]
  const stream = new Gunzip(block => {
    output.set(block, written)
    written += block.length
  })
  // fflate passes over checksums.
  const checkMember = (inputEnd: number): void => {
    const stated = new DataView(input.buffer, input.byteOffset, inputEnd).getUint32(inputEnd - TRAILER_BYTES, true)
    if (stated !== crc32(output.subarray(memberStart, written)) >>> 0) throw new Error('The checksum differs.')
    memberStart = written
  }
  stream.onmember = checkMember
  for (let at = 0; at < input.length; at += STEP_BYTES) {
    stream.push(input.subarray(at, at + STEP_BYTES), at + STEP_BYTES >= input.length)
  }
  checkMember(input.length)
  return output.subarray(0, written)
}

export const inflate: Inflater = (input, byteLength) =>
  inTurn(() => {
    try {
      return gunzip(input, byteLength)
    } catch {
      return null
    }
  })
