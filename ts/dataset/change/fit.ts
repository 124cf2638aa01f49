// New rows in the types of the dataset that they join, so that its files stay alike for programs that merge no schemas.

import { childrenOf, type Field, isPrimitive, type PrimitiveField } from '../../format/fields.js'
import type { ParquetError } from '../../support/errors.js'
import type { Batch, ColumnChunk } from '../../table/chunk.js'
import { childChunks, withChildChunks } from '../../table/leaves.js'
import { fitsAsItIs, resolveFields } from '../../write/schema/fields.js'
import { adaptersFor } from '../schema/adapt.js'
import { type FileFields, mergeColumns } from '../schema/merge.js'

/** What is there already. */
export interface Existing extends FileFields {
  /** Those of `fields` that a new file gets even if its rows lack them. */
  isAlwaysWritten(field: Field): boolean
  keys: PrimitiveField[]
  /** The names of the keys that files hold too. Those are also among `fields`. */
  storedKeys: string[]
  /** Whether a column of the new rows may keep a type that clashes, since the files that it clashes with may go. */
  allowsClashes?: boolean
}

export interface Fit {
  fields: Field[]
  adapt(batch: Batch): Promise<Batch>
}

const folded = (name: string): string => name.toLowerCase()
export const isAllNull = (chunk: ColumnChunk): boolean => chunk.nullCount === chunk.length

/** A chunk of `source` with the members of its groups in the order that `shape` has them. */
export function arrange(shape: Field, source: Field, chunk: ColumnChunk): ColumnChunk {
  if (isPrimitive(shape)) return chunk
  const [fields, chunks] = [childrenOf(source), childChunks(source, chunk)]
  const arranged = childrenOf(shape).map((child, index) => {
    const position = shape.type === 'struct' ? fields.findIndex(field => field.name === child.name) : index
    return arrange(child, fields[position], chunks[position])
  })
  return withChildChunks(shape, chunk, arranged)
}

/**
 * A column whose type clashes with the dataset's takes that type if it is all null in `first`, as an empty column of a CSV
 * file is. Otherwise it is an error, unless clashes are allowed.
 */
export function fitTo(existing: Existing, own: Field[], first: Batch | undefined): Fit {
  const merge = (old: Field[], fields: Field[]) =>
    mergeColumns([
      { name: existing.name, fields: old },
      { name: 'the new rows', fields },
    ])
  const clashes = new Map(Array.from(merge(existing.fields, own).clashes, ([name, clash]) => [folded(name), clash]))
  const blanks = new Map<number, ParquetError>()
  const given = own.map((field, position): Field => {
    const clash = clashes.get(folded(field.name))
    if (!clash) return field
    if (first && !isAllNull(first.columns[position])) {
      if (!existing.allowsClashes) throw clash
      return field
    }
    blanks.set(position, clash)
    clashes.delete(folded(field.name))
    return { name: field.name, nullable: true, type: 'null', physicalType: 'INT32' }
  })
  const names = new Set(own.map(field => folded(field.name)))
  const old = existing.fields.filter(
    field => !clashes.has(folded(field.name)) && (names.has(folded(field.name)) || existing.isAlwaysWritten(field)),
  )
  const fields = resolveFields(merge(old, given).fields)
  const isAlike =
    fields.length === own.length &&
    fields.every((field, index) => field.name === own[index].name && fitsAsItIs(own[index], field))
  const [shapes, adaptAll] = adaptersFor(fields, given)
  const positions = new Map(given.map((field, position) => [field.name, position]))
  return {
    fields,
    async adapt(batch) {
      if (isAlike) return batch
      for (const [position, clash] of blanks) if (!isAllNull(batch.columns[position])) throw clash
      const chunks = shapes.map(shape => {
        const position = positions.get(shape.name) as number
        return arrange(shape, given[position], batch.columns[position])
      })
      return { rowCount: batch.rowCount, columns: await adaptAll(chunks, batch.rowCount) }
    },
  }
}
