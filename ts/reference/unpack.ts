export type Integers = Uint8Array | Uint32Array

/** The `bitWidth` (up to 32) bits that start `bitOffset` bits into `bytes`, lowest first. */
export function readBits(bytes: Uint8Array, bitOffset: number, bitWidth: number): number {
  let at = Math.floor(bitOffset / 8)
  let skipped = bitOffset % 8
  let value = 0
  for (let filled = 0; filled < bitWidth; filled += 8 - skipped, skipped = 0) {
    value |= (bytes[at++] >>> skipped) << filled
  }
  return (bitWidth === 32 ? value : value & ~(-1 << bitWidth)) >>> 0
}

/** Fills `out[start..end)` with values packed lowest bit first. The caller has checked that `bytes` holds them. */
export function unpack(
  bytes: Uint8Array,
  at: number,
  bitWidth: number,
  out: Integers,
  start: number,
  end: number,
): void {
  if (bitWidth > 24) {
    for (let i = start; i < end; i++) out[i] = readBits(bytes, at * 8 + (i - start) * bitWidth, bitWidth)
    return
  }
  const mask = (1 << bitWidth) - 1
  let window = 0
  let windowBits = 0
  for (let i = start; i < end; i++) {
    for (; windowBits < bitWidth; windowBits += 8) window |= bytes[at++] << windowBits
    out[i] = window & mask
    window >>>= bitWidth
    windowBits -= bitWidth
  }
}

/** The old BIT_PACKED encoding of levels, highest bit first. */
export function unpackHighestFirst(bytes: Uint8Array, bitWidth: number, out: Uint8Array): void {
  for (let i = 0, bit = 0; i < out.length; i++) {
    let value = 0
    for (let k = 0; k < bitWidth; k++, bit++)
      value = (value << 1) | ((bytes[Math.floor(bit / 8)] >> (7 - (bit % 8))) & 1)
    out[i] = value
  }
}
