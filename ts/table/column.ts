import { bitAt } from '../format/bitmap.js'
import { type Field, isPrimitive } from '../format/fields.js'
import { halfToNumber } from '../format/numbers.js'
import { atPlace, invalidArgument, ParquetError, placed } from '../support/errors.js'
import { arrayClassOf, type ColumnChunk, type FixedChunk, type NumericArray } from './chunk.js'
import { Footprint, fitBlock, type TableOptions } from './footprint.js'
import { ITEM_FIELD, toJsonValues } from './json.js'
import type { ValueOptions } from './scalars.js'
import { readValues } from './values.js'

/** Values are made in blocks that stay in the cache and in the young generation. */
export const BLOCK_ROWS = 2048

const NUMERIC_TYPES = /^(u?int(8|16|32|64)|float16|float|double|date|time|timestamp)$/

export class Column<T = unknown> implements Iterable<T> {
  readonly field: Field
  /** The buffers in Arrow's layout, not copied. Do not write to them. */
  readonly chunks: readonly ColumnChunk[]
  readonly length: number = 0
  readonly nullCount: number = 0
  readonly #options: TableOptions
  /** Whether one value can be far larger than its bytes. */
  readonly #hasParts: boolean
  readonly #starts: number[] = []

  /** @internal */
  constructor(field: Field, chunks: readonly ColumnChunk[], options: TableOptions) {
    this.field = field
    this.chunks = chunks
    this.#options = options
    this.#hasParts = !isPrimitive(field) || options.geometry === 'geojson'
    for (const chunk of chunks) {
      this.#starts.push(this.length)
      this.length += chunk.length
      this.nullCount += chunk.nullCount
    }
  }

  get name(): string {
    return this.field.name
  }

  get(row: number): T {
    if (!Number.isInteger(row) || row < 0 || row >= this.length) {
      throw invalidArgument('the row', `a whole number below ${this.length}`, row)
    }
    return this.readBlock(row, this.#hasParts ? this.#fitBlock(row, row + 1) : row + 1)[0]
  }

  /** As an array's: a negative row counts from the end, and there is nothing outside. */
  at(row: number): T | undefined {
    const whole = Math.trunc(row) || 0
    const index = whole < 0 ? this.length + whole : whole
    return index >= 0 && index < this.length ? this.get(index) : undefined
  }

  toJSON(): unknown[] {
    return toJsonValues(this, this.field)
  }

  /** @internal */
  get [ITEM_FIELD](): Field {
    return this.field
  }

  toArray(): T[] {
    this.addAllTo(new Footprint(this.#options)).check(this.length)
    const out = new Array<T>(this.length)
    for (let row = 0; row < this.length; ) {
      const block = this.readBlock(row, this.#fitBlock(row))
      for (let i = 0; i < block.length; i++) out[row++] = block[i]
    }
    return out
  }

  *[Symbol.iterator](): Iterator<T> {
    for (let row = 0; row < this.length; ) {
      const block = this.readBlock(row, this.#fitBlock(row))
      for (let i = 0; i < block.length; i++, row++) yield block[i]
    }
  }

  /**
   * A copy of a numeric column in one typed array, with `fill` in place of nulls. FLOAT16 widens to 32 bits. Dates count
   * days, and times and timestamps the field's `unit`.
   */
  toTypedArray(fill?: number | bigint): NumericArray {
    const { field } = this
    const fail = (reason: string): ParquetError => new ParquetError('INVALID_ARGUMENT', reason, { column: field.name })
    if (!isPrimitive(field) || !NUMERIC_TYPES.test(field.type)) {
      throw fail(`A column of type ${field.type} has no typed array. Use toArray() or chunks.`)
    }
    if (fill === undefined && this.nullCount > 0) {
      throw fail('This column has nulls. Pass a value to put in their place, as in toTypedArray(0).')
    }
    const Items = field.type === 'float16' ? Float32Array : arrayClassOf(field)
    const out = atPlace({ column: field.name }, () => new Items(this.length))
    const item = fill === undefined ? undefined : fillItem(out, fill)
    this.chunks.forEach((chunk, index) => {
      const { values, validity } = chunk as FixedChunk
      const start = this.#starts[index]
      if (field.type === 'float16')
        for (let i = 0; i < chunk.length; i++) out[start + i] = halfToNumber(values[i] as number)
      else out.set(values as never, start)
      if (validity) for (let i = 0; i < chunk.length; i++) if (!bitAt(validity, i)) out[start + i] = item as never
    })
    return out
  }

  /** @internal */
  get valueOptions(): ValueOptions {
    return this.#options
  }

  /** @internal The furthest that a block from `row` may reach. */
  blockEnd(row: number): number {
    return Math.min(row + BLOCK_ROWS, this.#starts[this.#chunkAt(row) + 1] ?? this.length)
  }

  /** @internal */
  readBlock(start: number, end: number): ArrayLike<T> {
    const index = this.#chunkAt(start)
    const first = this.#starts[index]
    try {
      return readValues(this.field, this.chunks[index], this.#options, start - first, end - first) as ArrayLike<T>
    } catch (error) {
      throw placed(error, { column: this.name })
    }
  }

  /** @internal */
  addAllTo(footprint: Footprint): Footprint {
    return this.chunks.reduce((sum, chunk) => sum.add(this.field, chunk, 0, chunk.length), footprint)
  }

  /** @internal */
  addBlockTo(footprint: Footprint, start: number, end: number): Footprint {
    const index = this.#chunkAt(start)
    const first = this.#starts[index]
    return footprint.add(this.field, this.chunks[index], start - first, end - first)
  }

  #fitBlock(start: number, furthest = this.blockEnd(start)): number {
    return fitBlock(start, furthest, end => this.addBlockTo(new Footprint(this.#options), start, end))
  }

  #chunkAt(row: number): number {
    return lastAtOrBelow(this.#starts, row)
  }
}

/** The last position in ascending `starts` whose value is at most `value`. */
export function lastAtOrBelow(starts: ArrayLike<number>, value: number): number {
  let [low, high] = [0, starts.length - 1]
  while (low < high) {
    const middle = (low + high + 1) >>> 1
    if (starts[middle] <= value) low = middle
    else high = middle - 1
  }
  return low
}

/** An integer array would wrap or truncate a fill that it cannot hold, without a word. */
function fillItem(array: NumericArray, fill: number | bigint): number | bigint {
  const isNumeric = typeof fill === 'number' || typeof fill === 'bigint'
  if (isNumeric && (array instanceof Float32Array || array instanceof Float64Array)) return Number(fill)
  if (typeof fill === 'bigint' || Number.isInteger(fill)) {
    const item = array.BYTES_PER_ELEMENT === 8 ? BigInt(fill) : Number(fill)
    const [stored] = new (array.constructor as new (items: unknown[]) => NumericArray)([item])
    if (BigInt(stored) === BigInt(fill)) return item
  }
  throw invalidArgument('the fill value', `a number that fits ${array.constructor.name}`, fill)
}
