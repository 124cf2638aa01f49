// The least or the greatest value of each group. NaN is above every number.
import { isPresent, packFlags } from '../../format/bitmap.js'
import { byteWidthOf, type PrimitiveField } from '../../format/fields.js'
import { numberToHalf } from '../../format/numbers.js'
import { compareKeys, type Key } from '../../format/order.js'
import { joinBytes } from '../../support/bytes.js'
import { arrayClassOf, type ColumnChunk, type NumericArray } from '../../table/chunk.js'
import { holdsNumbers, keysOf, numbersOf, spansOf, withRoom } from '../values.js'
import { type Accumulator, nullWhereZero } from './accumulator.js'

/** About what a value's objects take besides its bytes. */
const OBJECT_BYTES = 256

class NumberExtreme implements Accumulator {
  readonly field: PrimitiveField
  readonly #isMax: boolean
  #best: NumericArray
  #hasValue = new Uint8Array(1)

  constructor(field: PrimitiveField, isMax: boolean) {
    this.field = field
    this.#isMax = isMax
    this.#best = field.type === 'float16' ? new Float32Array(1) : new (arrayClassOf(field))(1)
  }

  get byteLength(): number {
    return this.#best.byteLength + this.#hasValue.length
  }

  add(chunk: ColumnChunk, groups: Int32Array, groupCount: number): void {
    this.#best = withRoom(this.#best, groupCount)
    this.#hasValue = withRoom(this.#hasValue, groupCount)
    if (this.field.type === 'null') return
    const [numbers, best, hasValue] = [numbersOf(this.field, chunk), this.#best, this.#hasValue]
    for (let slot = 0; slot < groups.length; slot++) {
      if (!isPresent(chunk.validity, slot)) continue
      const group = groups[slot]
      const higher = this.#isMax ? numbers[slot] : best[group]
      const lower = this.#isMax ? best[group] : numbers[slot]
      if (hasValue[group] === 0 || higher > lower || Number.isNaN(higher)) best[group] = numbers[slot]
      hasValue[group] = 1
    }
  }

  results(start: number, end: number): ColumnChunk {
    const [base, best] = [nullWhereZero(this.#hasValue.subarray(start, end)), this.#best.slice(start, end)]
    if (this.field.physicalType === 'BOOLEAN')
      return { layout: 'boolean', ...base, values: packFlags(best as Uint8Array) }
    const values = this.field.type === 'float16' ? Uint16Array.from(best as Float32Array, numberToHalf) : best
    return { layout: 'fixed', ...base, values, stride: 1 }
  }
}

class BytesExtreme implements Accumulator {
  readonly field: PrimitiveField
  byteLength = 0
  readonly #sign: number
  readonly #best: ({ key: Key; bytes: Uint8Array } | undefined)[] = []

  constructor(field: PrimitiveField, isMax: boolean) {
    this.field = field
    this.#sign = isMax ? 1 : -1
  }

  add(chunk: ColumnChunk, groups: Int32Array, groupCount: number): void {
    while (this.#best.length < groupCount) this.#best.push(undefined)
    if (this.field.type === 'null') return
    const spans = spansOf(chunk)
    const keyAt = keysOf(this.field, spans)
    for (let slot = 0; slot < groups.length; slot++) {
      if (!isPresent(chunk.validity, slot)) continue
      const [key, best] = [keyAt(slot), this.#best[groups[slot]]]
      if (best && this.#sign * compareKeys(key, best.key) <= 0) continue
      // A copy, since a view would hold on to the whole batch.
      const bytes = spans.bytes.slice(spans.startOf(slot), spans.endOf(slot))
      this.#best[groups[slot]] = { key: typeof key === 'object' ? bytes : key, bytes }
      this.byteLength += bytes.length - (best?.bytes.length ?? -OBJECT_BYTES)
    }
  }

  results(start: number, end: number): ColumnChunk {
    const best = Array.from({ length: end - start }, (_, at) => this.#best[start + at])
    const base = nullWhereZero(Uint8Array.from(best, value => (value ? 1 : 0)))
    const stride = byteWidthOf(this.field)
    const items = best.map(value => value?.bytes ?? new Uint8Array(stride ?? 0))
    if (stride !== undefined) return { layout: 'fixed', ...base, values: joinBytes(items), stride }
    const offsets = new Int32Array(items.length + 1)
    for (const [at, item] of items.entries()) offsets[at + 1] = offsets[at] + item.length
    return { layout: 'binary', ...base, values: joinBytes(items), offsets }
  }
}

export const extremeOf = (source: PrimitiveField, isMax: boolean): Accumulator =>
  new (holdsNumbers(source) ? NumberExtreme : BytesExtreme)({ ...source, nullable: true }, isMax)
