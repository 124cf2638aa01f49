// Avro's rows, decoded straight into the buffers of columns.
import type { Decoder } from '../../avro/decoder.js'
import type { Field } from '../../format/fields.js'
import { type BinaryChunk, type ChunkBase, type ColumnChunk, withoutNulls } from '../../table/chunk.js'
import { readValues } from '../../table/values.js'
import { ChunkBuilder, withNullsAt } from '../../write/input/builders.js'
import type { Mapping } from './from-avro.js'
import { leafStore, type Store, Words } from './leaves.js'

/** What is left of the items that the lists of one row may have. */
export interface Budget {
  items: number
}

export class ColumnReader {
  length = 0
  readonly #isNullable: boolean
  readonly #branches: number[] | undefined
  /** Outside a union: 0, or -1 for the type null. */
  readonly #onlyMember: number
  readonly #store: Store
  readonly #read: Store['read']
  readonly #nulls = new Words()

  constructor(mapping: Mapping, field: Field, path: string[], budget: Budget) {
    this.#isNullable = field.nullable
    this.#branches = mapping.branches
    this.#onlyMember = field.type === 'null' ? -1 : 0
    this.#store = storeOf(mapping, field, path, budget)
    this.#read = this.#store.read
  }

  read(decoder: Decoder): void {
    const member = this.#branches ? this.#branches[decoder.int()] : this.#onlyMember
    if (member >= 0) {
      this.#read(decoder, member)
      this.length++
    } else if (member < 0) this.addEmpty()
    else throw new Error('a union has no such branch')
  }

  /** A null, or the slot under a null group. */
  addEmpty(): void {
    if (this.#isNullable) this.#nulls.push(this.length)
    this.#store.addEmpty()
    this.length++
  }

  finish(): ColumnChunk {
    return this.#store.finish(withNullsAt(this.length, this.#nulls.finish()))
  }
}

function structStore(children: ColumnReader[], isUnion: boolean): Store {
  const readRecord = (decoder: Decoder): void => {
    for (let i = 0; i < children.length; i++) children[i].read(decoder)
  }
  const readBranch = (decoder: Decoder, member: number): void => {
    for (let i = 0; i < children.length; i++) i === member ? children[i].read(decoder) : children[i].addEmpty()
  }
  return {
    read: isUnion ? readBranch : readRecord,
    addEmpty() {
      for (const child of children) child.addEmpty()
    },
    finish: base => ({ layout: 'struct', ...base, children: children.map(child => child.finish()) }),
  }
}

/** May be true of keys that differ. */
function mayRepeatKeys(ends: Int32Array, { offsets, values }: BinaryChunk): boolean {
  const lastMapOf = new Map<number, number>()
  for (let map = 1; map < ends.length; map++) {
    for (let key = ends[map - 1]; key < ends[map]; key++) {
      let hash = 0
      for (let at = offsets[key]; at < offsets[key + 1]; at++) hash = Math.imul(hash ^ values[at], 0x1000193)
      if (lastMapOf.get(hash >> 1) === map) return true
      lastMapOf.set(hash >> 1, map)
    }
  }
  return false
}

/** In Avro the last value of a key counts, and Parquet allows no key twice. */
function withoutRepeatedKeys(field: Field, chunk: ColumnChunk, path: string[]): ColumnChunk {
  const builder = new ChunkBuilder(field, path, { bytes: 0 })
  for (const map of Array.from(readValues(field, chunk, {}, 0, chunk.length))) builder.add(map)
  return builder.finish()
}

function listStore(field: Field, [first, second]: ColumnReader[], path: string[], budget: Budget): Store {
  const ends = new Words()
  ends.push(0)
  return {
    read(decoder) {
      for (let count = decoder.int(); count !== 0; count = decoder.int()) {
        // A negative count is followed by a size in bytes.
        if (count < 0) decoder.skipLong()
        budget.items -= Math.abs(count)
        if (budget.items < 0) throw new Error('a list is too long')
        for (let left = Math.abs(count); left > 0; left--) {
          first.read(decoder)
          second?.read(decoder)
        }
      }
      ends.push(first.length)
    },
    addEmpty: () => ends.push(first.length),
    finish(base: ChunkBase) {
      const [offsets, items] = [ends.finish(), first.finish()]
      if (!second) return { layout: 'list', ...base, offsets, child: items }
      const child: ColumnChunk = { layout: 'struct', ...withoutNulls(items.length), children: [items, second.finish()] }
      const chunk: ColumnChunk = { layout: 'list', ...base, offsets, child }
      return mayRepeatKeys(offsets, items as BinaryChunk) ? withoutRepeatedKeys(field, chunk, path) : chunk
    },
  }
}

function storeOf({ type, members = [] }: Mapping, field: Field, path: string[], budget: Budget): Store {
  const readerOf = (child: Field, index: number): ColumnReader =>
    new ColumnReader(members[index], child, field.type === 'list' ? path : [...path, child.name], budget)
  if (field.type === 'struct') return structStore(field.fields.map(readerOf), type.kind === 'union')
  if (field.type === 'list') return listStore(field, [readerOf(field.element, 0)], path, budget)
  if (field.type === 'map') return listStore(field, [field.key, field.value].map(readerOf), path, budget)
  return leafStore(type, field, path)
}
