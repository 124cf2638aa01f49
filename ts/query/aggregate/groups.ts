// Sorts rows into groups by their keys, and keeps each group's keys.
import type { PrimitiveField } from '../../format/fields.js'
import { sum } from '../../support/sum.js'
import type { Batch, ColumnChunk } from '../../table/chunk.js'
import { gatherChunks } from '../../table/gather.js'
import { batchBytes } from '../../write/batch.js'
import type { NamedColumn } from '../columns.js'
import { PairTable } from './pair-table.js'
import { ValueIds } from './value-ids.js'

export class Groups {
  /** Without keys there is one group, even if there is no row. */
  count: number
  /** The keys of the groups, in the order in which they were first seen. */
  readonly keys: Batch[] = []
  /** Each turns the group by the keys before it, and its own value, into the group by those keys and its own. */
  readonly #levels: { column: NamedColumn; values: ValueIds; groups: PairTable }[]
  #keyBytes = 0

  constructor(columns: NamedColumn<PrimitiveField>[]) {
    this.#levels = columns.map(column => ({ column, values: new ValueIds(column.field), groups: new PairTable() }))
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
      for (let row = 0; row < ids.length; row++) ids[row] = groups.idOf(ids[row], valueIds[row])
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
