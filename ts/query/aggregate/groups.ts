// Sorts rows into groups by their keys, and keeps each group's keys.
import type { PrimitiveField } from '../../format/fields.js'
import { sum } from '../../support/sum.js'
import type { Batch, ColumnChunk } from '../../table/chunk.js'
import { gatherChunks } from '../../table/gather.js'
import { batchBytes } from '../../write/batch.js'
import type { NamedColumn } from '../columns.js'
import { withRoom } from '../values.js'
import { PairTable } from './pair-table.js'
import { ValueIds } from './value-ids.js'

/** Numbers groups from 0, in the order of their first rows. */
interface Numbering {
  readonly size: number
  readonly byteLength: number
  /** Replaces each row's group by the earlier keys with its group by those and one more value. */
  assign(groups: Int32Array, values: Int32Array): void
}

/** For the first key. The ids of values are dense, so an array does for a hash table. */
class ByValue implements Numbering {
  size = 0
  /** Each group plus one. */
  #ofValue = new Int32Array(1)

  get byteLength(): number {
    return this.#ofValue.byteLength
  }

  assign(groups: Int32Array, values: Int32Array): void {
    for (let row = 0; row < groups.length; row++) {
      const value = values[row]
      if (value >= this.#ofValue.length) this.#ofValue = withRoom(this.#ofValue, value + 1)
      if (this.#ofValue[value] === 0) this.#ofValue[value] = ++this.size
      groups[row] = this.#ofValue[value] - 1
    }
  }
}

class ByGroupAndValue extends PairTable implements Numbering {
  assign(groups: Int32Array, values: Int32Array): void {
    for (let row = 0; row < groups.length; row++) groups[row] = this.idOf(groups[row], values[row])
  }
}

export class Groups {
  /** Without keys there is one group, even if there is no row. */
  count: number
  /** The keys of the groups, in the order in which they were first seen. */
  readonly keys: Batch[] = []
  readonly #levels: { column: NamedColumn; values: ValueIds; groups: Numbering }[]
  #keyBytes = 0

  constructor(columns: NamedColumn<PrimitiveField>[]) {
    this.#levels = columns.map((column, index) => ({
      column,
      values: new ValueIds(column.field),
      groups: index === 0 ? new ByValue() : new ByGroupAndValue(),
    }))
    this.count = columns.length === 0 ? 1 : 0
    if (columns.length === 0) this.keys.push({ rowCount: 1, columns: [] })
  }

  get byteLength(): number {
    return this.#keyBytes + sum(this.#levels, ({ values, groups }) => values.byteLength + groups.byteLength)
  }

  /** The group of each row. */
  assign(batch: Batch): Int32Array {
    const ids = new Int32Array(batch.rowCount)
    const chunks = this.#levels.map(({ column, values, groups }) => {
      const chunk = column.chunkIn(batch)
      const valueIds = values.of(chunk)
      groups.assign(ids, valueIds)
      return chunk
    })
    const count = this.#levels.at(-1)?.groups.size ?? 1
    if (count > this.count) this.#keepKeys(chunks, ids, count)
    return ids
  }

  #keepKeys(chunks: ColumnChunk[], ids: Int32Array, count: number): void {
    const slots = new Uint32Array(count - this.count)
    for (let row = 0, found = 0; found < slots.length; row++) if (ids[row] === this.count + found) slots[found++] = row
    const picks = { chunks: new Uint32Array(slots.length), slots }
    const keys = { rowCount: slots.length, columns: chunks.map(chunk => gatherChunks([chunk], picks)) }
    this.keys.push(keys)
    this.#keyBytes += batchBytes(keys)
    this.count = count
  }
}
