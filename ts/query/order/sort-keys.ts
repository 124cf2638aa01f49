// The keys of an `orderBy` as flat columns in front of a batch, which the writer's sort then orders.
import type { Field, PrimitiveField } from '../../format/fields.js'
import { floorDivide, int96ToNanoseconds, NANOSECONDS_PER_DAY } from '../../format/numbers.js'
import type { SortColumn } from '../../plan/sort-column.js'
import type { Batch, ColumnChunk, FixedChunk } from '../../table/chunk.js'
import { type Layout, layOut } from '../../write/file/layout.js'
import { comparedColumn, type NamedColumn } from '../columns.js'

export interface SortKey extends NamedColumn<PrimitiveField>, Required<Omit<SortColumn, 'column'>> {}

/** The writer has no order for INT96, so it sorts by the day and then by the time of day. */
function int96Keys({ field: { name, nullable }, chunkIn }: NamedColumn): NamedColumn<PrimitiveField>[] {
  const dayOf = (time: bigint): bigint => floorDivide(time, NANOSECONDS_PER_DAY)
  return [dayOf, (time: bigint): bigint => time - dayOf(time) * NANOSECONDS_PER_DAY].map(partOf => ({
    field: { name, nullable, type: 'int64', physicalType: 'INT64' },
    chunkIn(batch) {
      const chunk = chunkIn(batch) as FixedChunk
      const values = new BigInt64Array(chunk.length).map((_, slot) =>
        partOf(int96ToNanoseconds(chunk.values as Uint8Array, 12 * slot)),
      )
      return { ...chunk, values, stride: 1 }
    },
  }))
}

export class SortKeys {
  readonly keys: SortKey[]

  /** `fields` are those of the batches that the keys are taken from. */
  constructor(fields: Field[], orderBy: readonly (string | SortColumn)[]) {
    this.keys = orderBy.flatMap(key => {
      const { column, descending = false, nullsFirst = false } = typeof key === 'string' ? { column: key } : key
      const found = comparedColumn(fields, column, 'orderBy')
      const parts = found.field.type === 'int96' ? int96Keys(found) : found.field.type === 'null' ? [] : [found]
      return parts.map(part => ({ ...part, descending, nullsFirst }))
    })
  }

  static namesOf(orderBy: readonly (string | SortColumn)[]): string[] {
    return orderBy.map(key => (typeof key === 'string' ? key : key.column))
  }

  /** Of batches with the keys, and then `others`. Columns are named by their positions, so that no two names clash. */
  layoutWith(others: Field[]): Layout {
    const fields = [...this.keys.map(key => key.field), ...others].map((field, index) => ({
      ...field,
      name: `${index}`,
    }))
    const sortBy = this.keys.map(({ descending, nullsFirst }, index) => ({
      column: `${index}`,
      descending,
      nullsFirst,
    }))
    return layOut(fields, { sortBy })
  }

  /** The keys of the batch, and then `columns`. */
  before(batch: Batch, columns: ColumnChunk[] = batch.columns): Batch {
    return { rowCount: batch.rowCount, columns: [...this.keys.map(key => key.chunkIn(batch)), ...columns] }
  }

  without({ rowCount, columns }: Batch): Batch {
    return { rowCount, columns: columns.slice(this.keys.length) }
  }
}
