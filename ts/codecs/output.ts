import { Fault, KernelFault, MAX_OFFSET } from '../backend/contract.js'
import { ByteWriter } from '../format/byte-writer.js'

/** Bytes that a job writes. */
export class Output extends ByteWriter {
  override reserve(byteLength: number): number {
    if (this.length + byteLength > MAX_OFFSET) throw new KernelFault(Fault.TOO_LARGE)
    return super.reserve(byteLength)
  }

  /** Lowest bit first, with zeros up to `paddedCount` values. `high` holds the bits past 32 of each value. */
  pack(low: ArrayLike<number>, bitWidth: number, paddedCount: number, high?: ArrayLike<number>): void {
    let at = this.reserve(Math.ceil((paddedCount * bitWidth) / 8))
    const { buffer } = this
    buffer.fill(0, at, this.length)
    let [window, windowBits] = [0, 0]
    for (let i = 0; i < low.length; i++) {
      for (let done = 0; done < bitWidth; done += 16) {
        const word = done < 32 ? low[i] : (high?.[i] ?? 0)
        window |= ((word >>> (done & 16)) & 0xffff) << windowBits
        for (windowBits += Math.min(bitWidth - done, 16); windowBits >= 8; windowBits -= 8, window >>>= 8)
          buffer[at++] = window
      }
    }
    if (windowBits > 0) buffer[at] = window
  }
}
