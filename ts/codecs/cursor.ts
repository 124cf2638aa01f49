import { type FaultCode, KernelFault } from '../backend/contract.js'
import { viewOf } from '../support/bytes.js'

/** A position in a page. Reading past the end raises the fault that the cursor was made with. */
export class Cursor {
  readonly bytes: Uint8Array
  readonly view: DataView
  position = 0
  readonly #fault: FaultCode

  constructor(bytes: Uint8Array, fault: FaultCode) {
    this.bytes = bytes
    this.view = viewOf(bytes)
    this.#fault = fault
  }

  get remaining(): number {
    return this.bytes.length - this.position
  }

  fail(): never {
    throw new KernelFault(this.#fault)
  }

  need(byteLength: number): void {
    if (byteLength > this.remaining) this.fail()
  }

  skip(byteLength: number): void {
    this.need(byteLength)
    this.position += byteLength
  }

  take(byteLength: number): Uint8Array {
    this.skip(byteLength)
    return this.bytes.subarray(this.position - byteLength, this.position)
  }

  byte(): number {
    this.need(1)
    return this.bytes[this.position++]
  }

  /** An unsigned little-endian integer of up to four bytes. */
  uint(byteLength: number): number {
    this.need(byteLength)
    let value = 0
    for (let i = 0; i < byteLength; i++) value |= this.bytes[this.position++] << (8 * i)
    return value >>> 0
  }

  /** A ULEB128 that fits 32 bits. */
  varint(): number {
    let value = 0
    for (let shift = 0; shift < 35; shift += 7) {
      const byte = this.byte()
      if (shift === 28 && byte > 15) break
      value |= (byte & 127) << shift
      if (byte < 128) return value >>> 0
    }
    this.fail()
  }

  /** A zigzag ULEB128 of up to ten bytes, wrapped to 64 bits. */
  zigzag(): bigint {
    let value = 0n
    for (let shift = 0n; shift < 70n; shift += 7n) {
      const byte = this.byte()
      value = BigInt.asUintN(64, value | (BigInt(byte & 127) << shift))
      if (byte < 128) return (value >> 1n) ^ -(value & 1n)
    }
    this.fail()
  }
}
