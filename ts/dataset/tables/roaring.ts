// Sets of row numbers in the portable 64-bit format of Roaring bitmaps (RoaringFormatSpec).
import { viewOf } from '../../support/bytes.js'
import { ParquetError } from '../../support/errors.js'

const COOKIE_WITHOUT_RUNS = 12346
const COOKIE_WITH_RUNS = 12347
/** With runs, fewer containers than this have no table of offsets. */
const FEWEST_WITH_OFFSETS = 4
const MAX_ARRAY_LENGTH = 4096
const CONTAINER_SPAN = 2 ** 16

const damaged = (what: string): ParquetError =>
  new ParquetError('CORRUPT_METADATA', `A deletion vector is damaged: ${what}.`)

class RoaringReader {
  readonly rows: Float64Array
  rowCount = 0
  readonly #view: DataView
  #at = 0

  constructor(bytes: Uint8Array, cardinality: number) {
    this.#view = viewOf(bytes)
    this.rows = new Float64Array(cardinality)
  }

  /** Returns where the bytes start. */
  #take(byteLength: number): number {
    if (this.#at + byteLength > this.#view.byteLength) throw damaged('it ends too early')
    this.#at += byteLength
    return this.#at - byteLength
  }

  #uint16(): number {
    return this.#view.getUint16(this.#take(2), true)
  }

  uint32(): number {
    return this.#view.getUint32(this.#take(4), true)
  }

  #push(row: number): void {
    if (this.rowCount === this.rows.length)
      throw damaged(`it has more rows than the ${this.rows.length} that are stated`)
    if (this.rowCount > 0 && row <= this.rows[this.rowCount - 1]) throw damaged('its rows do not ascend')
    this.rows[this.rowCount++] = row
  }

  /** A 32-bit bitmap, to whose values `base` is added. */
  bitmap(base: number): void {
    const cookie = this.uint32()
    const hasRuns = (cookie & 0xffff) === COOKIE_WITH_RUNS
    if (!hasRuns && cookie !== COOKIE_WITHOUT_RUNS) throw damaged('it holds no Roaring bitmap')
    const count = hasRuns ? (cookie >>> 16) + 1 : this.uint32()
    const runFlags = this.#take(hasRuns ? Math.ceil(count / 8) : 0)
    const headers = this.#take(4 * count)
    if (!hasRuns || count >= FEWEST_WITH_OFFSETS) this.#take(4 * count)
    for (let index = 0; index < count; index++) {
      const first = base + CONTAINER_SPAN * this.#view.getUint16(headers + 4 * index, true)
      const length = this.#view.getUint16(headers + 4 * index + 2, true) + 1
      if (hasRuns && this.#view.getUint8(runFlags + (index >>> 3)) & (1 << (index & 7))) this.#runs(first)
      else if (length > MAX_ARRAY_LENGTH) this.#bits(first)
      else for (let i = 0; i < length; i++) this.#push(first + this.#uint16())
    }
  }

  #runs(first: number): void {
    for (let left = this.#uint16(); left > 0; left--) {
      const start = first + this.#uint16()
      for (let row = start, last = start + this.#uint16(); row <= last; row++) this.#push(row)
    }
  }

  #bits(first: number): void {
    for (let bit = 0; bit < CONTAINER_SPAN; bit += 32)
      for (let word = this.uint32(); word !== 0; word &= word - 1)
        this.#push(first + bit + 31 - Math.clz32(word & -word))
  }
}

/** In ascending order. `cardinality` is how many there must be, and the caller has checked that it can afford them. */
export function decodeRoaring(bytes: Uint8Array, cardinality: number): Float64Array {
  const reader = new RoaringReader(bytes, cardinality)
  const bucketCount = reader.uint32() + 2 ** 32 * reader.uint32()
  for (let bucket = 0; bucket < bucketCount; bucket++) reader.bitmap(2 ** 32 * reader.uint32())
  if (reader.rowCount < cardinality) throw damaged(`it has ${reader.rowCount} rows, and ${cardinality} are stated`)
  return reader.rows
}
