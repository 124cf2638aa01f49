// What one partition value tells of the column that it was made from.
import { isText, type PrimitiveField } from '../../../format/fields.js'
import { NANOSECONDS_PER_DAY } from '../../../format/numbers.js'
import { afterPrefix, type Key } from '../../../format/order.js'
import { mayMatch, type Summary } from '../../../plan/bounds.js'
import type { Test } from '../../../plan/condition.js'
import { NANOSECONDS_PER } from '../../../table/timestamp.js'
import { mayBeInBucket } from './buckets.js'

type Bounds = Summary['bounds']

/** False if no row with this partition value passes the test, which is of the source column. */
export type PartitionTest = (test: Test, value: Key | null) => boolean

const ONLY_NULLS: Summary = { bounds: undefined, mayHaveValues: false, mayHaveNulls: true, mayHaveNaN: false }
const ONLY_NAN: Summary = { bounds: undefined, mayHaveValues: true, mayHaveNulls: false, mayHaveNaN: true }

function byBounds(boundsOf: (field: PrimitiveField, value: Key) => Bounds): PartitionTest {
  return (test, value) => {
    if (value === null || Number.isNaN(value)) return mayMatch(test, value === null ? ONLY_NULLS : ONLY_NAN)
    const bounds = boundsOf(test.leaf.field, value)
    return mayMatch(test, { bounds, mayHaveValues: true, mayHaveNulls: false, mayHaveNaN: false })
  }
}

function truncatedBounds(field: PrimitiveField, min: Key, width: number): Bounds {
  // Near the least integer, Java's result wraps round, and is then no multiple of the width.
  if (typeof min === 'bigint') return min % BigInt(width) === 0n ? { min, max: min + BigInt(width - 1) } : undefined
  if (typeof min !== 'object') return undefined
  const length = isText(field) ? min.filter(byte => byte >> 6 !== 2).length : min.length
  if (length < width) return { min, max: min }
  // No text holds the byte 255.
  return { min, max: isText(field) ? Uint8Array.from([...min, 255]) : afterPrefix(min) }
}

function startOfMonth(months: bigint): bigint | undefined {
  const milliseconds = Date.UTC(1970, Number(months))
  return Number.isNaN(milliseconds) ? undefined : BigInt(milliseconds) * NANOSECONDS_PER.ms
}

/** From the number of a period since 1970 to its start, in nanoseconds. */
const PERIOD_STARTS = new Map<string, (period: bigint) => bigint | undefined>([
  ['year', years => startOfMonth(12n * years)],
  ['month', startOfMonth],
  ['day', days => days * NANOSECONDS_PER_DAY],
  ['hour', hours => (hours * NANOSECONDS_PER_DAY) / 24n],
])

function periodBounds(field: PrimitiveField, period: Key, startOf: (period: bigint) => bigint | undefined): Bounds {
  if (typeof period !== 'bigint' || (field.type !== 'date' && field.type !== 'timestamp')) return undefined
  // Iceberg up to 0.10 rounded toward 1970, which put an earlier time into the next period.
  const [start, end] = [startOf(period > 0n ? period : period - 1n), startOf(period + 1n)]
  const tick = NANOSECONDS_PER[field.type === 'timestamp' ? field.unit : 'day']
  return start === undefined || end === undefined ? undefined : { min: start / tick, max: end / tick - 1n }
}

/** Undefined for `void`, and for a transform that is unknown. Those rule nothing out. */
export function partitionTestOf(transform: string): PartitionTest | undefined {
  if (transform === 'identity') return byBounds((_, value) => ({ min: value, max: value }))
  const startOf = PERIOD_STARTS.get(transform)
  if (startOf) return byBounds((field, value) => periodBounds(field, value, startOf))
  const [, name, digits] = /^(bucket|truncate)\[([1-9]\d{0,9})\]$/.exec(transform) ?? []
  if (name === 'truncate') return byBounds((field, value) => truncatedBounds(field, value, Number(digits)))
  if (name !== 'bucket') return undefined
  return (test, value) =>
    value === null ? mayMatch(test, ONLY_NULLS) : mayBeInBucket(test, Number(value), Number(digits))
}
