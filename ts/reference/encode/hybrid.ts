import type { Output } from '../../codecs/output.js'
import type { Integers } from '../unpack.js'

/** A shorter run would save less than the headers around it cost. */
const MIN_RUN_LENGTH = 8
const MIN_RUN_BITS = 32

/** Goes through `values` in groups of eight. A long enough run that starts with a group is written whole, as RLE. */
export function encodeHybrid(values: Integers, bitWidth: number, out: Output): void {
  let packedFrom = 0
  const packUpTo = (end: number): void => {
    const groupCount = Math.ceil((end - packedFrom) / 8)
    if (groupCount === 0) return
    out.varint(2 * groupCount + 1)
    out.pack(values.subarray(packedFrom, end), bitWidth, 8 * groupCount)
  }
  for (let at = 0; at < values.length; ) {
    let runLength = 1
    while (at + runLength < values.length && values[at + runLength] === values[at]) runLength++
    if (runLength < MIN_RUN_LENGTH || runLength * bitWidth < MIN_RUN_BITS) {
      at += 8
      continue
    }
    packUpTo(at)
    out.varint(2 * runLength)
    out.uint(values[at], Math.ceil(bitWidth / 8))
    at += runLength
    packedFrom = at
  }
  packUpTo(values.length)
}
