// The slots of a vector, whatever its layout.
import { Fault, KernelFault } from '../../backend/contract.js'
import type { Vector } from '../../backend/query-contract.js'
import { halfToNumber } from '../../format/numbers.js'
import { type Key, keyReader, Order } from '../../format/order.js'

/** So many rows take about a millisecond, after which the event loop may go round. */
export const BLOCK_ROWS = 2 ** 15

export function ensure(condition: boolean, fault: typeof Fault.BAD_JOB | typeof Fault.TOO_LARGE): void {
  if (!condition) throw new KernelFault(fault)
}

export const holdsNumbers = ({ order }: Vector): boolean => order <= Order.FLOAT

export const entryCountOf = ({ count, offsets, indices }: Vector): number =>
  indices && offsets ? offsets.length - 1 : count

export function entryOf(vector: Vector, slot: number): number {
  const entry = vector.indices ? vector.indices[slot] : slot
  ensure(entry < entryCountOf(vector), Fault.BAD_JOB)
  return entry
}

/** Where an entry starts in `bytes`, which is where the one before it ends. */
export const startOf = ({ offsets, width }: Vector, entry: number): number =>
  offsets ? offsets[entry] - offsets[0] : entry * width

/** Past the bytes in front of a decimal that only repeat its sign. */
export function significantStart(vector: Vector, entry: number): number {
  const { order, bytes } = vector
  const end = startOf(vector, entry + 1)
  let at = startOf(vector, entry)
  while (order === Order.DECIMAL && at + 1 < end && bytes[at] === (bytes[at + 1] < 128 ? 0 : 255)) at++
  return at
}

export const sharesDictionary = (a: Vector, b: Vector | undefined): boolean =>
  !!a.indices && !!b?.indices && a.offsets === b.offsets && a.bytes === b.bytes

/** The entries as slots of their own. */
export const dictionaryOf = (vector: Vector): Vector => ({
  ...vector,
  count: entryCountOf(vector),
  indices: null,
  validity: null,
})

const ARRAYS = {
  [Order.SIGNED]: { 1: Int8Array, 2: Int16Array, 4: Int32Array },
  [Order.UNSIGNED]: { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array },
  [Order.FLOAT]: { 2: Uint16Array, 4: Float32Array, 8: Float64Array },
} as Record<number, Record<number, new (buffer: ArrayBuffer, byteOffset: number, length: number) => ArrayLike<number>>>

/** For floats, and for integers of up to 32 bits. */
export function doublesOf({ order, width, bytes, count }: Vector): Float64Array {
  const doubles = new Float64Array(new ARRAYS[order][width](bytes.buffer as ArrayBuffer, bytes.byteOffset, count))
  return order === Order.FLOAT && width === 2 ? doubles.map(halfToNumber) : doubles
}

/** The low and the high half of each 64-bit item. */
export const halvesOf = ({ buffer, byteOffset, byteLength }: ArrayBufferView): Int32Array =>
  new Int32Array(buffer, byteOffset, byteLength / 4)

/** For a vector that does not hold numbers. */
export function keysOf(vector: Vector): (slot: number) => Key {
  const keyAt = keyReader({ order: vector.order, bitWidth: 0 }, vector.bytes)
  return slot => {
    const entry = entryOf(vector, slot)
    return keyAt(startOf(vector, entry), startOf(vector, entry + 1))
  }
}

/** Null if `isPresentAt` holds for every slot. */
export function validityOf(count: number, isPresentAt: (slot: number) => boolean): Uint8Array | null {
  const bitmap = new Uint8Array(Math.ceil(count / 8))
  let hasNull = false
  for (let slot = 0; slot < count; slot++) {
    if (isPresentAt(slot)) bitmap[slot >>> 3] |= 1 << (slot & 7)
    else hasNull = true
  }
  return hasNull ? bitmap : null
}

export function fixedVector(order: number, width: number, items: ArrayBufferView, validity: Uint8Array | null): Vector {
  const bytes = new Uint8Array(items.buffer)
  return { count: bytes.length / width, order, width, bytes, offsets: null, indices: null, validity }
}

export function rowsUpTo(count: number): Uint32Array {
  const rows = new Uint32Array(count)
  for (let row = 0; row < count; row++) rows[row] = row
  return rows
}
