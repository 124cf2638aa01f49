import type { DatasetOptions } from '../../index.js'
import { nanosecondsOf } from '../../table/parse.js'
import { Timestamp } from '../../table/timestamp.js'
import { badValue, type Parsed, UsageError } from './arguments.js'

export const ALLOW_USAGE = "  --allow PLACE    A folder or URL outside a table whose files the table's log may name"
export const TABLE_USAGE = `  --version N      Of a table: a Delta version, an Iceberg snapshot id or a Hudi instant
  --as-of TIME     Of a table: its state at a time such as 2024-05-31T12:00:00Z
${ALLOW_USAGE}`

export const TABLE_FLAGS = {
  version: { type: 'string' },
  'as-of': { type: 'string' },
  allow: { type: 'string', multiple: true },
} as const

/** A time without a zone is in UTC, as in a filter. */
function timeOf(text: string): Date {
  const nanoseconds = nanosecondsOf(text)
  if (nanoseconds === undefined) throw badValue('--as-of', 'a time such as 2024-05-31T12:00:00Z', text)
  return new Timestamp(nanoseconds).toDate()
}

export function tableOptions({
  version,
  'as-of': asOf,
  allow,
}: Parsed<typeof TABLE_FLAGS>['values']): Pick<DatasetOptions, 'version' | 'asOf' | 'allowedLocations'> {
  if (version !== undefined && asOf !== undefined) throw new UsageError('Give --version or --as-of, but not both.')
  if (version !== undefined && !/^-?\d+$/.test(version)) throw badValue('--version', 'a whole number', version)
  return {
    version: version === undefined ? undefined : BigInt(version),
    asOf: asOf === undefined ? undefined : timeOf(asOf),
    allowedLocations: allow,
  }
}
