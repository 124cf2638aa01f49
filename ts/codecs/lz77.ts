// The two steps that Snappy and LZ4 are made of. The caller has checked that the bytes lie within both buffers.
// Copies go eight bytes at a time where there is room, and what they write too far is overwritten by the next.

/** Up to here, a loop costs less than the views that a bulk copy needs. */
const MAX_LOOPED_BYTES = 128

function copyWords(from: DataView, start: number, length: number, to: DataView, at: number): void {
  let i = 0
  do {
    to.setInt32(at + i, from.getInt32(start + i, true), true)
    to.setInt32(at + i + 4, from.getInt32(start + i + 4, true), true)
    i += 8
  } while (i < length)
}

function copyExactly(from: DataView, start: number, length: number, to: DataView, at: number): void {
  new Uint8Array(to.buffer, to.byteOffset + at).set(new Uint8Array(from.buffer, from.byteOffset + start, length))
}

/** `room` is the lesser of what `from` holds after `start` and `to` after `at`. */
export function copyLiteral(
  from: DataView,
  start: number,
  length: number,
  to: DataView,
  at: number,
  room: number,
): void {
  if (length > MAX_LOOPED_BYTES) copyExactly(from, start, length, to, at)
  else if (length + 8 <= room) copyWords(from, start, length, to, at)
  else for (let i = 0; i < length; i++) to.setUint8(at + i, from.getUint8(start + i))
}

/** A match may overlap its own output, and so repeat a pattern. `room` is what `out` holds after `at`. */
export function copyMatch(out: DataView, at: number, distance: number, length: number, room: number): void {
  if (distance >= 4 && length + 8 <= room) copyWords(out, at - distance, length, out, at)
  else for (let i = at; i < at + length; i++) out.setUint8(i, out.getUint8(i - distance))
}
