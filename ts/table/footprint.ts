// About what JavaScript values will take, known before they are made: an engine ends the process when its heap is full.

import { bitAt } from '../format/bitmap.js'
import { childrenOf, type Field, isPrimitive, type PrimitiveField } from '../format/fields.js'
import { ParquetError } from '../support/errors.js'
import { checkLimit, DEFAULT_LIMITS, type Limits } from '../support/limits.js'
import type { ColumnChunk, DictionaryChunk, ListChunk, StructChunk } from './chunk.js'
import { isReadAsString, type ValueOptions } from './scalars.js'

export type TableOptions = ValueOptions & { limits?: Limits }

// The sizes are those of V8 on 64 bits.
const SLOT_BYTES = 8
const STRING_BYTES = 24
const BYTE_ARRAY_BYTES = 192
const ARRAY_BYTES = 48
const MAP_BYTES = 192
const MAP_ENTRY_BYTES = 32
const SCALAR_BYTES: Partial<Record<Field['type'], number>> = {
  float16: 16,
  float: 16,
  double: 16,
  uint32: 16,
  int64: 24,
  uint64: 24,
  decimal: 72,
  interval: 72,
  timestamp: 96,
  int96: 96,
  date: 112,
  time: 112,
  uuid: 288,
}
/** What one stored byte of a Variant or of WKB becomes in objects. */
const PARSED_BYTES_PER_BYTE = 10
/** V8 cannot grow an array much past this. */
const MAX_ARRAY_LENGTH = 1e8
/** Values up to this size are made without asking how large the heap is, and larger blocks of rows are cut. */
const SMALL_BYTES = 2 ** 24

const YOUNG_GENERATION_BYTES = 48 * 2 ** 20
/** Where the engine does not say. */
const USUAL_HEAP_BYTES = 2 ** 32

/** V8 gives up when collections leave its heap 80% full. */
function heapRoom(): number {
  const heapBytes = globalThis.process?.getBuiltinModule?.('node:v8').getHeapStatistics().heap_size_limit
  return 0.75 * (heapBytes ? heapBytes - YOUNG_GENERATION_BYTES : USUAL_HEAP_BYTES)
}

/** Past 128 keys an object is a hash table. */
const objectBytes = (keyCount: number): number => 24 + (keyCount < 128 ? 0 : 56 * keyCount)

function expandedBytes({ indices, validity, dictionary: { offsets } }: DictionaryChunk, start: number, end: number) {
  let total = 0
  for (let slot = start; slot < end; slot++)
    if (!validity || bitAt(validity, slot)) total += offsets[indices[slot] + 1] - offsets[indices[slot]]
  return total
}

export function storedBytes(chunk: ColumnChunk, start: number, end: number): number {
  if (chunk.layout === 'dictionary') return expandedBytes(chunk, start, end)
  if (chunk.layout === 'binary') return chunk.offsets[end] - chunk.offsets[start]
  return chunk.layout === 'fixed' ? (end - start) * chunk.stride : 0
}

export class Footprint {
  readonly #options: TableOptions
  #heapBytes = 0
  /** Copies of bytes, which lie outside the heap. */
  #bufferBytes = 0
  #dictionaries: WeakSet<Int32Array> | undefined

  constructor(options: TableOptions) {
    this.#options = options
  }

  get isSmall(): boolean {
    const { decodedBytes } = this.#options.limits ?? DEFAULT_LIMITS
    return this.#heapBytes + this.#bufferBytes <= Math.min(SMALL_BYTES, decodedBytes)
  }

  addRows(rowCount: number, columnCount: number): this {
    this.#heapBytes += rowCount * (SLOT_BYTES + objectBytes(columnCount))
    return this
  }

  /** The values of slots `start` to `end`. */
  add(field: Field, chunk: ColumnChunk, start: number, end: number, isInVariant = false): this {
    const count = end - start
    this.#heapBytes += count * SLOT_BYTES
    if (isPrimitive(field)) this.#addScalars(field, chunk, start, end, isInVariant)
    else if (field.type === 'struct') {
      const { children } = chunk as StructChunk
      this.#heapBytes += count * objectBytes(children.length)
      for (const [index, child] of field.fields.entries())
        this.add(child, children[index], start, end, isInVariant || field.annotation === 'variant')
    } else {
      const { offsets, child } = chunk as ListChunk
      const [first, last] = [offsets[start], offsets[end]]
      const isMap = field.type === 'map'
      this.#heapBytes += isMap ? count * MAP_BYTES + (last - first) * MAP_ENTRY_BYTES : count * ARRAY_BYTES
      for (const [index, part] of childrenOf(field).entries())
        this.add(part, isMap ? (child as StructChunk).children[index] : child, first, last, isInVariant)
    }
    return this
  }

  /** Throws unless the values can be made, with `arrayLength` of them in one array. */
  check(arrayLength: number): void {
    if (this.isSmall) return
    const advice = 'Read fewer columns or rows at a time, as rows() does. '
    const what = 'As JavaScript values, these rows would take about'
    const { limits = DEFAULT_LIMITS } = this.#options
    checkLimit(limits, 'decodedBytes', this.#heapBytes + this.#bufferBytes, what, advice)
    if (this.#heapBytes <= heapRoom() && arrayLength <= MAX_ARRAY_LENGTH) return
    const reason = `${what} ${Math.ceil(this.#heapBytes)} bytes, more than the heap or an array holds. ${advice}`
    throw new ParquetError('OUT_OF_MEMORY', reason.trimEnd())
  }

  #addScalars(field: PrimitiveField, chunk: ColumnChunk, start: number, end: number, isInVariant: boolean): void {
    const { type, physicalType } = field
    // Where the nulls of a part lie is not worth counting.
    const count = Math.min(end - start, chunk.length - chunk.nullCount)
    const scalarBytes = SCALAR_BYTES[type]
    if (scalarBytes || !physicalType.endsWith('BYTE_ARRAY')) {
      this.#heapBytes += count * (scalarBytes ?? 0) + (type === 'decimal' ? storedBytes(chunk, start, end) : 0)
    } else if (isReadAsString(field, this.#options) && !isInVariant) {
      // Rows share the strings of a dictionary, which are made once and count only with the whole chunk.
      if (chunk.layout !== 'dictionary') this.#heapBytes += count * STRING_BYTES + storedBytes(chunk, start, end)
      else if (end - start === chunk.length && !this.#dictionaries?.has(chunk.dictionary.offsets)) {
        const { length, values, offsets } = chunk.dictionary
        this.#dictionaries = (this.#dictionaries ?? new WeakSet()).add(offsets)
        this.#heapBytes += Math.min(count, length) * STRING_BYTES + values.length
      }
    } else if (isInVariant ? field.name === 'value' : type.startsWith('geo') && this.#options.geometry === 'geojson') {
      this.#heapBytes += PARSED_BYTES_PER_BYTE * storedBytes(chunk, start, end)
    } else {
      this.#heapBytes += count * (isInVariant ? STRING_BYTES : BYTE_ARRAY_BYTES)
      this.#bufferBytes += storedBytes(chunk, start, end)
    }
  }
}

/** Where a block of rows from `start` ends, at `end` or before, so that it is small or else a single row. */
export function fitBlock(start: number, end: number, footprintTo: (end: number) => Footprint): number {
  const footprint = footprintTo(end)
  if (!footprint.isSmall && end - start > 1) return fitBlock(start, start + ((end - start) >> 1), footprintTo)
  footprint.check(1)
  return end
}
