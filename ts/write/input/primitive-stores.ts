// The growing buffers in which a builder keeps numbers, flags, bytes and text.
import { MAX_OFFSET } from '../../backend/contract.js'
import { packFlags } from '../../format/bitmap.js'
import { ByteWriter } from '../../format/byte-writer.js'
import { isText, type PrimitiveField } from '../../format/fields.js'
import { isWellFormed } from '../../support/validate.js'
import {
  arrayClassOf,
  type BinaryChunk,
  type ChunkBase,
  type ColumnChunk,
  type NumericArray,
  type NumericArrayConstructor,
  withoutNulls,
} from '../../table/chunk.js'
import { Misfit, refuse } from '../../table/misfit.js'
import { bytesStorer, numberStorer } from './stored-values.js'

/** About how much the builders of one batch hold. */
export interface Meter {
  bytes: number
}

export class Items<T extends NumericArray> {
  length = 0
  #array: T
  readonly #meter: Meter

  constructor(Class: new (length: number) => T, meter: Meter) {
    this.#array = new Class(16)
    this.#meter = meter
  }

  push(item: number | bigint): void {
    if (this.length === this.#array.length) {
      const larger = new (this.#array.constructor as NumericArrayConstructor)(2 * this.length) as T
      larger.set(this.#array as never)
      this.#meter.bytes += this.#array.byteLength
      this.#array = larger
    }
    this.#array[this.length++] = item
  }

  finish(): T {
    return this.#array.subarray(0, this.length) as T
  }
}

/** The part of a builder that differs by type. */
export interface Store {
  add(value: unknown): void
  /** The slot of a null. */
  addEmpty(): void
  finish(base: ChunkBase): ColumnChunk
}

function numberStore(field: PrimitiveField, meter: Meter): Store {
  const Class = arrayClassOf(field)
  const items = new Items(Class, meter)
  const zero = new Class(1)[0]
  const store = numberStorer(field)
  return {
    add: value => items.push(store(value)),
    addEmpty: () => items.push(zero),
    finish: base => ({ layout: 'fixed', ...base, values: items.finish(), stride: 1 }),
  }
}

function booleanStore(meter: Meter): Store {
  const flags = new Items(Uint8Array, meter)
  return {
    add: value => flags.push(typeof value === 'boolean' ? +value : refuse('true or false', value)),
    addEmpty: () => flags.push(0),
    finish: base => ({ layout: 'boolean', ...base, values: packFlags(flags.finish()) }),
  }
}

class ByteArrays {
  readonly bytes = new ByteWriter()
  readonly #offsets: Items<Int32Array>
  readonly #meter: Meter
  #end = 0

  constructor(meter: Meter) {
    this.#meter = meter
    this.#offsets = new Items(Int32Array, meter)
    this.#offsets.push(0)
  }

  /** Ends the value that has been written to `bytes`, and returns its position. */
  endValue(): number {
    if (this.bytes.length > MAX_OFFSET) throw new Misfit('The value is too long: a page holds less than 2 GiB.')
    this.#meter.bytes += this.bytes.length - this.#end
    this.#end = this.bytes.length
    this.#offsets.push(this.#end)
    return this.#offsets.length - 2
  }

  finish(base = withoutNulls(this.#offsets.length - 1)): BinaryChunk {
    return { layout: 'binary', ...base, offsets: this.#offsets.finish(), values: this.bytes.finish() }
  }
}

function bytesStore(field: PrimitiveField, meter: Meter): Store {
  const arrays = new ByteArrays(meter)
  const store = bytesStorer(field)
  const { typeLength = 0 } = field
  const append = (bytes: Uint8Array): void => {
    arrays.bytes.bytes(bytes)
    arrays.endValue()
  }
  const empty = new Uint8Array(typeLength)
  return {
    add: value => append(store(value)),
    addEmpty: () => append(empty),
    finish: base =>
      typeLength
        ? { layout: 'fixed', ...base, values: arrays.bytes.finish(), stride: typeLength }
        : arrays.finish(base),
  }
}

const encoder = new TextEncoder()
/** Up to here, a loop over ASCII is quicker than a call to the encoder. */
const SHORT_TEXT = 64
/** Looking strings up stops paying when there are more than this many, and most are new. */
const MIN_DISTINCT_TO_GIVE_UP = 4096

function writeText(text: string, out: ByteWriter): void {
  if (text.length <= SHORT_TEXT) {
    const at = out.reserve(text.length)
    const { buffer } = out
    let all = 0
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i)
      buffer[at + i] = code
      all |= code
    }
    if (all < 128) return
    out.length = at
  }
  if (!isWellFormed(text)) throw new Misfit('The text holds a lone surrogate, which UTF-8 cannot store.')
  const at = out.reserve(3 * text.length)
  out.length = at + encoder.encodeInto(text, out.buffer.subarray(at, out.length)).written
}

function textStore(meter: Meter): Store {
  const entries = new ByteArrays(meter)
  const indices = new Items(Uint32Array, meter)
  let known: Map<unknown, number> | undefined = new Map()
  const addEntry = (value: unknown): number => {
    writeText(typeof value === 'string' ? value : refuse('a string', value), entries.bytes)
    const index = entries.endValue()
    if (index > MIN_DISTINCT_TO_GIVE_UP && 4 * index > 3 * indices.length) known = undefined
    known?.set(value, index)
    return index
  }
  return {
    add: value => indices.push(known?.get(value) ?? addEntry(value)),
    addEmpty: () => indices.push(0),
    finish: base => ({ layout: 'dictionary', ...base, indices: indices.finish(), dictionary: entries.finish() }),
  }
}

export function primitiveStore(field: PrimitiveField, meter: Meter): Store {
  if (field.type === 'boolean') return booleanStore(meter)
  if (isText(field)) return textStore(meter)
  return field.physicalType.endsWith('BYTE_ARRAY') && field.type !== 'float16'
    ? bytesStore(field, meter)
    : numberStore(field, meter)
}
