// Hash tables that number keys, and look up decoded values where they lie. A Map would need an object for each value.
import type { Values } from '../../backend/contract.js'
import { bitAt, setBit } from '../../format/bitmap.js'
import { byteWidthOf, type PrimitiveField } from '../../format/fields.js'
import { type Key, keyReader, Order, orderingOf } from '../../format/order.js'
import { viewOf } from '../../support/bytes.js'

export const ABSENT = -1

/** The items that `findAll` takes at once, few enough for their slots to stay in the cache. */
export const BLOCK_ITEMS = 1024

/** Room for the pairs of one block. */
export const blockPairs = new Int32Array(2 * BLOCK_ITEMS)
const candidates = new Int32Array(BLOCK_ITEMS)
const firstSlots = new Int32Array(BLOCK_ITEMS)

type TableKind = 'integer' | 'uint64' | 'float' | 'bytes' | 'other'

/** Keys are numbered from 1, in the order in which they are first added. */
export interface KeyTable {
  add(key: Key): number
  find(key: Key): number
  /** Fills `ids` for the items from `first` on, of a column whose field has the same `tableKindOf`. */
  findAll(field: PrimitiveField, values: Values, first: number, ids: Int32Array): void
}

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1)
  return product ^ (product >>> 15)
}

const hashOf = (seed: number, first: number, second: number): number => mix(mix(mix(seed, first), second), 0)

/** Where the slot that has the pair starts, or the free one that would take it. */
function placeOf(slots: Int32Array, mask: number, seed: number, first: number, second: number): number {
  for (let slot = hashOf(seed, first, second) & mask; ; slot = (slot + 1) & mask) {
    const at = 3 * slot
    if (slots[at + 2] === 0 || (slots[at] === first && slots[at + 1] === second)) return at
  }
}

/** Chosen anew for each table, so that no list can be made to collide. */
const randomSeed = (): number => (Math.random() * 2 ** 32) | 0

/** Numbers up to `most` pairs of 32-bit integers. */
export class PairTable {
  /** For each slot the pair and its number, which is 0 while the slot is free. At most two thirds are taken. */
  readonly #slots: Int32Array
  readonly #mask: number
  /** A bit for each hash that a pair has. It is small enough to stay in the cache, and spares most absent pairs the slots. */
  readonly #hashBits: Uint8Array
  readonly #seed = randomSeed()
  #count = 0

  constructor(most: number) {
    this.#mask = (1 << Math.ceil(Math.log2(1.5 * most + 1))) - 1
    this.#slots = new Int32Array(3 * (this.#mask + 1))
    this.#hashBits = new Uint8Array(Math.ceil((this.#mask + 1) / 2))
  }

  add(first: number, second: number): number {
    const at = placeOf(this.#slots, this.#mask, this.#seed, first, second)
    const slots = this.#slots
    setBit(this.#hashBits, hashOf(this.#seed, first, second) & (4 * this.#mask + 3))
    slots[at] = first
    slots[at + 1] = second
    slots[at + 2] ||= ++this.#count
    return slots[at + 2]
  }

  find(first: number, second: number): number {
    return this.#slots[placeOf(this.#slots, this.#mask, this.#seed, first, second) + 2] || ABSENT
  }

  /** `pairs` has two integers for each of `ids`. */
  findAll(pairs: Int32Array, ids: Int32Array): void {
    const slots = this.#slots
    const mask = this.#mask
    const seed = this.#seed
    const hashBits = this.#hashBits
    let count = 0
    for (let i = 0; i < ids.length; i++) {
      const hash = hashOf(seed, pairs[2 * i], pairs[2 * i + 1])
      candidates[count] = i
      firstSlots[count] = hash & mask
      count += bitAt(hashBits, hash & (4 * mask + 3))
    }
    ids.fill(ABSENT)
    // No branch waits for these reads, so their cache misses overlap. The last loop finds the slots in the cache.
    for (let at = 0; at < count; at++) ids[candidates[at]] = slots[3 * firstSlots[at] + 2]
    for (let at = 0; at < count; at++) {
      const i = candidates[at]
      ids[i] = slots[placeOf(slots, mask, seed, pairs[2 * i], pairs[2 * i + 1]) + 2] || ABSENT
    }
  }
}

/** For the keys of the items of a column. */
export function itemReader(field: PrimitiveField, { bytes, offsets }: Values): (item: number) => Key {
  if (field.physicalType === 'BOOLEAN') return item => BigInt(bitAt(bytes, item))
  const [keyAt, width] = [keyReader(orderingOf(field), bytes), byteWidthOf(field) ?? 0]
  return offsets ? item => keyAt(offsets[item], offsets[item + 1]) : item => keyAt(item * width, (item + 1) * width)
}

/** Integers and floats, by the two halves of their 64 bits. */
class NumberTable implements KeyTable {
  readonly #pairs: PairTable
  readonly #kind: TableKind
  readonly #halves = new Int32Array(2)
  readonly #integer = new BigInt64Array(this.#halves.buffer)
  readonly #double = new Float64Array(this.#halves.buffer)

  constructor(most: number, kind: TableKind) {
    this.#pairs = new PairTable(most)
    this.#kind = kind
  }

  add(key: Key): number {
    return this.#split(key) ? this.#pairs.add(this.#halves[0], this.#halves[1]) : ABSENT
  }

  find(key: Key): number {
    return this.#split(key) ? this.#pairs.find(this.#halves[0], this.#halves[1]) : ABSENT
  }

  findAll(field: PrimitiveField, values: Values, first: number, ids: Int32Array): void {
    const { order, bitWidth } = orderingOf(field)
    if (order === Order.FLOAT) {
      const keyAt = itemReader(field, values)
      for (let i = 0; i < ids.length; i++) {
        this.#split(keyAt(first + i))
        blockPairs[2 * i] = this.#halves[0]
        blockPairs[2 * i + 1] = this.#halves[1]
      }
    } else if (bitWidth === 64) {
      new Uint8Array(blockPairs.buffer).set(values.bytes.subarray(8 * first, 8 * (first + ids.length)))
    } else {
      const [view, spareBits, isSigned] = [viewOf(values.bytes), 32 - bitWidth, order === Order.SIGNED]
      for (let i = 0; i < ids.length; i++) {
        const shifted = view.getInt32(4 * (first + i), true) << spareBits
        blockPairs[2 * i] = isSigned ? shifted >> spareBits : shifted >>> spareBits
        blockPairs[2 * i + 1] = isSigned ? shifted >> 31 : 0
      }
    }
    this.#pairs.findAll(blockPairs, ids)
  }

  /** False for a key that no value of this kind has. The two zeros get one form, and so does every NaN. */
  #split(key: Key): boolean {
    if (typeof key === 'bigint') {
      this.#integer[0] = key
      return key === (this.#kind === 'uint64' ? BigInt.asUintN(64, key) : BigInt.asIntN(64, key))
    }
    if (Number.isNaN(key)) this.#halves.fill(-1)
    else this.#double[0] = (key as number) + 0
    return this.#kind === 'float'
  }
}

class BytesTable implements KeyTable {
  /** Of a key's hash, and of how many keys with that hash came before it. */
  readonly #pairs: PairTable
  readonly #seed = randomSeed()
  /** Where the key of each number ends in `#bytes`. */
  readonly #ends: Float64Array
  #bytes = new Uint8Array(256)
  #view = viewOf(this.#bytes)
  #count = 0

  constructor(most: number) {
    this.#pairs = new PairTable(most)
    this.#ends = new Float64Array(most + 1)
  }

  add(key: Key): number {
    const [start, end] = this.#append(key as Uint8Array)
    const id = this.#lookUp(this.#view, start, end, true)
    if (id > this.#count) this.#ends[++this.#count] = end
    return id
  }

  find(key: Key): number {
    return this.#lookUp(viewOf(key as Uint8Array), 0, (key as Uint8Array).length, false)
  }

  findAll(field: PrimitiveField, { bytes, offsets }: Values, first: number, ids: Int32Array): void {
    const [view, width] = [viewOf(bytes), byteWidthOf(field) ?? 0]
    const startOf = (i: number): number => (offsets ? offsets[first + i] : (first + i) * width)
    for (let i = 0; i < ids.length; i++) {
      blockPairs[2 * i] = this.#hashOf(view, startOf(i), startOf(i + 1))
      blockPairs[2 * i + 1] = 0
    }
    this.#pairs.findAll(blockPairs, ids)
    for (let i = 0; i < ids.length; i++) {
      if (ids[i] === ABSENT || this.#isKey(ids[i], view, startOf(i), startOf(i + 1) - startOf(i))) continue
      ids[i] = this.#lookUp(view, startOf(i), startOf(i + 1), false)
    }
  }

  /** Copies it behind the last key, where the next one overwrites it unless it proves to be new. */
  #append(key: Uint8Array): [start: number, end: number] {
    const start = this.#ends[this.#count]
    if (start + key.length > this.#bytes.length) {
      const larger = new Uint8Array(2 * (start + key.length))
      larger.set(this.#bytes)
      this.#bytes = larger
      this.#view = viewOf(larger)
    }
    this.#bytes.set(key, start)
    return [start, start + key.length]
  }

  #hashOf(view: DataView, start: number, end: number): number {
    let hash = this.#seed ^ (end - start)
    let at = start
    for (; at + 4 <= end; at += 4) hash = mix(hash, view.getInt32(at, true))
    for (; at < end; at++) hash = mix(hash, view.getUint8(at))
    return hash
  }

  #lookUp(view: DataView, start: number, end: number, isAdding: boolean): number {
    const hash = this.#hashOf(view, start, end)
    for (let earlier = 0; ; earlier++) {
      const id = this.#pairs.find(hash, earlier)
      if (id === ABSENT) return isAdding ? this.#pairs.add(hash, earlier) : ABSENT
      if (this.#isKey(id, view, start, end - start)) return id
    }
  }

  #isKey(id: number, view: DataView, start: number, length: number): boolean {
    const own = this.#view
    const ownStart = this.#ends[id - 1]
    if (this.#ends[id] - ownStart !== length) return false
    let at = 0
    for (; at + 4 <= length; at += 4)
      if (own.getInt32(ownStart + at, true) !== view.getInt32(start + at, true)) return false
    for (; at < length; at++) if (own.getUint8(ownStart + at) !== view.getUint8(start + at)) return false
    return true
  }
}

/** Booleans, INT96, and decimals that are stored as bytes. */
class OtherTable implements KeyTable {
  readonly #ids = new Map<Key, number>()

  add(key: Key): number {
    if (this.find(key) === ABSENT) this.#ids.set(key, this.#ids.size + 1)
    return this.find(key)
  }

  find(key: Key): number {
    return this.#ids.get(key) ?? ABSENT
  }

  findAll(field: PrimitiveField, values: Values, first: number, ids: Int32Array): void {
    const keyAt = itemReader(field, values)
    for (let i = 0; i < ids.length; i++) ids[i] = this.find(keyAt(first + i))
  }
}

/** Fields of one kind can share a table, as long as their keys count the same unit. */
export function tableKindOf(field: PrimitiveField): TableKind {
  const { order } = orderingOf(field)
  if (order === Order.BYTES) return 'bytes'
  if (order === Order.FLOAT) return 'float'
  if (field.physicalType !== 'INT32' && field.physicalType !== 'INT64') return 'other'
  return field.type === 'uint64' ? 'uint64' : 'integer'
}

/** For up to `most` keys. */
export function keyTableFor(field: PrimitiveField, most: number): KeyTable {
  const kind = tableKindOf(field)
  if (kind === 'other') return new OtherTable()
  return kind === 'bytes' ? new BytesTable(most) : new NumberTable(most, kind)
}
