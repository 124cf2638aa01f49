import { ParquetError, quote } from '../../../../support/errors.js'
import { type Definition, propertyOf } from './features.js'

const PROPERTY = 'delta.deletedFileRetentionDuration'
export const HOUR = 3_600_000

const UNITS = new Map([
  ['week', 168 * HOUR],
  ['day', 24 * HOUR],
  ['hour', HOUR],
  ['minute', 60_000],
  ['second', 1000],
  ['millisecond', 1],
  ['microsecond', 0.001],
])

/** How long a file stays after it was removed, in milliseconds. The table says it as in `interval 1 day 12 hours`. */
export function retentionOf(table: Definition): number {
  const text = String(propertyOf(table, PROPERTY) ?? '1 week')
  const words = text
    .toLowerCase()
    .trim()
    .replace(/^interval\s+/, '')
    .split(/\s+/)
  let total = 0
  for (let at = 0; at < words.length; at += 2)
    total += Number(words[at]) * (UNITS.get(words[at + 1]?.replace(/s$/, '')) ?? Number.NaN)
  if (total >= 0) return total
  throw new ParquetError('CORRUPT_METADATA', `The table's ${PROPERTY} is ${quote(text)}, which is no length of time.`)
}
