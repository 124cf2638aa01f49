// New rows in the columns of a table, which gains those that it lacks.
import { childrenOf, type Field, groupAnnotationOf, withChildren } from '../../../../format/fields.js'
import { ParquetError } from '../../../../support/errors.js'
import type { Batch, ColumnChunk, FixedChunk } from '../../../../table/chunk.js'
import type { PeriodKey } from '../../../../table/truncate.js'
import { convertChunk } from '../../../../write/input/columns.js'
import type { Plan } from '../../../../write/input/intake.js'
import { resolveFields } from '../../../../write/schema/fields.js'
import { arrange, isAllNull } from '../../../change/fit.js'
import { areAllMidnight, keyNameOf, keysAmong } from '../../../change/keys.js'
import type { DatasetWriteOptions } from '../../../options.js'
import { adaptersFor } from '../../../schema/adapt.js'
import { unsupported } from '../protocol.js'
import type { DeltaField } from '../schema.js'
import { deltaColumnsOf, redefined, rowFieldsOf } from './definition.js'
import { checkMayAddRows, type Definition, supports } from './features.js'
import { allFields, deltaFieldsOf, grownFields, grownType, named, sameName, typesIn, VOID } from './types.js'

type PartitionBy = readonly (string | PeriodKey)[]

export interface Conformity {
  table: Definition
  /** Of the batches that `adapt` gives: the table's, without the keys that are derived. */
  fields: Field[]
  /** In the table's spelling. */
  partitionBy: PartitionBy
  adapt(batch: Batch): Promise<Batch>
}

/** The first rows of a write, and what it was asked for. */
interface Input {
  plan: Plan
  first: Batch | undefined
  partitionBy: PartitionBy
  /** Whether no old row stays, so that the table takes the columns of the new ones. */
  replacesAll: boolean
}

/** Without `partitionBy`, a write keeps the table's keys. */
export function keysFor(table: Definition, { partitionBy }: DatasetWriteOptions, replacesAll: boolean): PartitionBy {
  const old = table.metadata.partitionColumns
  if (!partitionBy) return old
  const own = [...new Map(partitionBy.map(key => [keyNameOf(key), key])).values()]
  const inOldOrder = old.flatMap(name => own.find(key => sameName(keyNameOf(key), name)) ?? [])
  if (own.length === old.length && inOldOrder.length === old.length) return inOldOrder
  if (replacesAll) return own
  const reason = `The table is partitioned by [${old.join(', ')}], and this write by [${own.map(keyNameOf).join(', ')}]. Pass the same partitionBy, or overwrite.`
  throw new ParquetError('SCHEMA_MISMATCH', reason)
}

function clashOf(old: DeltaField | undefined, own: DeltaField, isExact: boolean): ParquetError | undefined {
  try {
    if (old) grownType(old.type, own.type, [old.name], isExact)
    return undefined
  } catch (error) {
    return error as ParquetError
  }
}

/** The rows' columns as Delta would have them. `blanks` clash with the table's, but have shown only nulls, as in a CSV file. */
function ownColumns({ plan, first, partitionBy, replacesAll }: Input, old: DeltaField[]) {
  const blanks = new Map<number, ParquetError>()
  const columns = deltaFieldsOf(plan.fields).map((column, position): DeltaField => {
    const [field, chunk, known] = [plan.fields[position], first?.columns[position], named(old, column.name)]
    const clash = clashOf(known, column, replacesAll)
    if (clash && chunk && isAllNull(chunk)) {
      blanks.set(position, clash)
      return { ...column, type: VOID }
    }
    const isKey = partitionBy.some(key => typeof key === 'string' && sameName(key, field.name))
    const mayBeDay =
      isKey && !known && plan.isInferred && field.type === 'timestamp' && field.unit === 'ms' && field.utc
    if (mayBeDay && chunk && areAllMidnight(chunk as FixedChunk)) return { ...column, type: 'date' }
    return { ...column, nullable: field.nullable || plan.isInferred || !replacesAll }
  })
  return { columns, blanks }
}

/** A key that the rows lack would be null in all of them, which is never what a forgotten `partitionBy` means. */
function derivedColumns({ plan, partitionBy }: Input): DeltaField[] {
  const derived = partitionBy.flatMap((key): PeriodKey[] => {
    const column = typeof key === 'string' ? key : key.column
    const source = named(plan.fields, column)
    if (source) return typeof key === 'string' ? [] : [{ ...key, column: source.name }]
    const reason =
      'The rows have no such column to partition by. If the key is derived from a time, say so in partitionBy.'
    throw new ParquetError('UNKNOWN_COLUMN', reason, { column })
  })
  return deltaFieldsOf(keysAmong(plan.fields, { partitionBy: derived }).map(key => key.field))
}

function refuseNewVoid(columns: DeltaField[], old: DeltaField[]): void {
  const countVoid = (field: DeltaField | undefined): number =>
    field ? typesIn(field.type).filter(type => type === VOID).length : 0
  const column = columns.find(field => countVoid(field) > countVoid(named(old, field.name)))
  if (!column) return
  const { name } = allFields([column]).findLast(countVoid) as DeltaField
  const reason = `Delta needs a type for "${name}", which nulls and empty lists do not show. Pass a schema, or leave it out.`
  throw new ParquetError('INVALID_VALUE', reason, { column: column.name })
}

/** Any value may be null. */
function loosened(field: Field): Field {
  if (groupAnnotationOf(field)) return { ...field, nullable: true }
  const children = childrenOf(field).map(loosened)
  if (field.type === 'map') children[0] = { ...children[0], nullable: false }
  return { ...withChildren(field, children), nullable: true }
}

const unshredded = (field: Field): Field =>
  groupAnnotationOf(field) === 'variant'
    ? resolveFields([{ name: field.name, nullable: field.nullable, type: 'variant' }])[0]
    : withChildren(field, childrenOf(field).map(unshredded))

function adapterOf(own: Field[], blanks: Map<number, ParquetError>, fields: Field[]): Conformity['adapt'] {
  const loose = fields.map(loosened)
  const given = own.map(unshredded)
  const [shapes, adaptAll] = adaptersFor(
    loose,
    given.filter((_, position) => !blanks.has(position)),
  )
  const positions = shapes.map(shape => own.findIndex(field => field.name === shape.name))
  let firstRow = 0
  return async ({ rowCount, columns }) => {
    for (const [position, clash] of blanks) if (!isAllNull(columns[position])) throw clash
    const chunks: ColumnChunk[] = []
    for (const [index, position] of positions.entries()) {
      const chunk = await convertChunk(own[position], columns[position], given[position], firstRow, {})
      chunks.push(arrange(shapes[index], given[position], chunk))
    }
    const adapted = await adaptAll(chunks, rowCount)
    // This step enforces NOT NULL.
    for (const [index, field] of fields.entries())
      adapted[index] = await convertChunk(loose[index], adapted[index], field, firstRow, {})
    firstRow += rowCount
    return { rowCount, columns: adapted }
  }
}

export function conform(old: Definition, input: Input): Conformity {
  const before = deltaColumnsOf(old)
  const { columns: own, blanks } = ownColumns(input, before)
  const derived = derivedColumns(input)
  const staysAsItIs = (column: DeltaField): boolean => {
    const match = named([...own, ...derived], column.name)
    return !!match && !clashOf(column, match, true)
  }
  const kept = input.replacesAll ? before.filter(staysAsItIs) : before
  const columns = grownFields(grownFields(kept, own, [], false), derived, [], true)
  refuseNewVoid(columns, before)
  const spell = (name: string): string => (named(columns, name) as DeltaField).name
  const partitionBy = input.partitionBy.map(key =>
    typeof key === 'string' ? spell(key) : { ...key, column: spell(key.column), as: spell(keyNameOf(key)) },
  )
  if (supports(old, 'clustering') && (kept.length < before.length || partitionBy.length > 0))
    throw unsupported('its clustering to be changed before it can be partitioned or lose a column')
  const table = redefined(old, columns, partitionBy.map(keyNameOf))
  checkMayAddRows(table)
  const fields = rowFieldsOf(table).filter(field => !named(derived, field.name))
  return { table, fields, partitionBy, adapt: adapterOf(input.plan.fields, blanks, fields) }
}
