// What DuckDB reads from a file, in the shape of judge.py's answers.
import * as duckdb from '@duckdb/node-api'
import { Decimal } from '../../ts/index.ts'
import { queryExactly } from '../support/duckdb.js'
import { notate } from '../support/notation.js'
import { clock } from './matrix-cases.js'

function nanosecondsOf({ nanos, micros, millis, days }) {
  if (days !== undefined) return BigInt(days) * 86_400_000_000_000n
  return nanos ?? (micros === undefined ? millis * 1_000_000n : micros * 1000n)
}

function spell(value, field) {
  if (value === null || typeof value !== 'object') return notate(value)
  if (value instanceof duckdb.DuckDBListValue) return value.items.map(item => spell(item, field.element))
  if (value instanceof duckdb.DuckDBMapValue)
    return { map: value.entries.map(entry => [spell(entry.key, field.key), spell(entry.value, field.value)]) }
  if (value instanceof duckdb.DuckDBStructValue)
    return { struct: Object.entries(value.entries).map(([name, member], i) => [name, spell(member, field.fields[i])]) }
  if (value instanceof duckdb.DuckDBDecimalValue) return notate(new Decimal(value.value, value.scale))
  if (value instanceof duckdb.DuckDBUUIDValue) return notate(String(value))
  if (value instanceof duckdb.DuckDBIntervalValue)
    return notate({ months: value.months, days: value.days, milliseconds: Number(value.micros) / 1000 })
  if (value.bytes) return notate(value.bytes)
  return field.type === 'time' ? notate(clock(nanosecondsOf(value), field.unit)) : `t:${nanosecondsOf(value)}`
}

/** Every column of the file has the type of `field`. A Variant is given as JSON text. */
export async function readWithDuckDB(path, field) {
  const isVariant = field.type === 'variant' || field.annotation === 'variant'
  const columns = await queryExactly(`SELECT COLUMNS(*)${isVariant ? '::JSON' : ''} FROM '${path}'`)
  return Object.entries(columns).map(([name, values]) => [name, values.map(value => spell(value, field))])
}
