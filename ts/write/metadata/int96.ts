// INT96 is never written, so a rewrite gives each such column the timestamp type that its writer meant.
import { isPresent } from '../../format/bitmap.js'
import { type Field, mapPrimitives, type PrimitiveField, primitivesOf, type TimeUnit } from '../../format/fields.js'
import type { Footer } from '../../format/footer.js'
import { inTurn } from '../../support/turns.js'
import type { FixedChunk } from '../../table/chunk.js'
import { mapLeafChunks } from '../../table/leaves.js'
import type { Table } from '../../table/table.js'
import { int96At, toTicks } from '../input/retype.js'
import { isBySpark } from './spark.js'

/** Microseconds come first, since Spark reads no nanoseconds. */
const UNITS: TimeUnit[] = ['us', 'ns', 'ms']

export const hasInt96 = (field: Field): boolean => primitivesOf(field).some(leaf => leaf.type === 'int96')

/** Spark and Hive store points in time. Impala stores a wall clock, as does pyarrow unless it names a zone. */
const storesInstants = (footer: Footer): boolean => isBySpark(footer) || /^parquet-mr/.test(footer.raw.createdBy ?? '')

export function int96AsTimestamp(leaf: PrimitiveField, footers: Footer[], unit: TimeUnit): PrimitiveField {
  const { timeZone, ...rest } = leaf
  const utc = timeZone !== undefined || footers.some(storesInstants)
  return {
    ...rest,
    type: 'timestamp',
    physicalType: 'INT64',
    unit,
    utc,
    ...(timeZone && timeZone !== 'UTC' && { timeZone }),
  }
}

/** `fields` with timestamps for INT96, each in the first unit that holds all its values. `tables` has those columns. */
export async function withoutInt96(
  fields: Field[],
  footers: Footer[],
  tables: (columns: number[]) => AsyncIterable<Table> | Table[],
): Promise<Field[]> {
  const columns = fields.flatMap((field, index) => (hasInt96(field) ? [index] : []))
  if (columns.length === 0) return fields
  const unitsOf = new Map<Field, TimeUnit[]>()
  const narrow = (leaf: Field, chunk: FixedChunk): void => {
    let units = unitsOf.get(leaf) ?? UNITS
    for (let slot = 0; slot < chunk.length; slot++) {
      if (!isPresent(chunk.validity, slot)) continue
      const nanoseconds = int96At(chunk, slot)
      const fitting = units.filter(unit => toTicks(nanoseconds, unit) !== undefined)
      // With none left, the write names the column when it gets to the value.
      if (fitting.length > 0) units = fitting
    }
    unitsOf.set(leaf, units)
  }
  for await (const table of tables(columns)) {
    for (const [position, column] of columns.entries()) {
      const leaves = primitivesOf(fields[column])
      for (const chunk of table.column(position).chunks) {
        await inTurn(() =>
          mapLeafChunks(fields[column], chunk, (inner, index) => {
            if (leaves[index].type === 'int96') narrow(leaves[index], inner as FixedChunk)
            return inner
          }),
        )
      }
    }
  }
  return fields.map(field =>
    mapPrimitives(field, leaf =>
      leaf.type === 'int96' ? int96AsTimestamp(leaf, footers, (unitsOf.get(leaf) ?? UNITS)[0]) : leaf,
    ),
  )
}
