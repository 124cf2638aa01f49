// Exact values from what people type. Each returns undefined for input of another form.
import { NANOSECONDS_PER_DAY } from '../format/numbers.js'
import { isDate } from '../support/validate.js'
import { DAYS_PER_400_YEARS, MILLISECONDS_PER_DAY, NANOSECONDS_PER, Timestamp } from './timestamp.js'

/** Past the scale of any column, and small enough to raise ten to. */
const MAX_EXPONENT = 20_000

/** The scale is negative for such as `1e3`. */
export function parseDecimal(text: string): { unscaled: bigint; scale: number } | undefined {
  const [, sign, whole, fraction = '', exponent = '0'] =
    /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(text.trim()) ?? []
  const scale = fraction.length - Number(exponent)
  if (!(whole || fraction) || Math.abs(scale) > MAX_EXPONENT) return undefined
  return { unscaled: BigInt(sign + whole + fraction), scale }
}

/** Nanoseconds since midnight, from `12:34`, `12:34:56` or `12:34:56.789`. */
export function parseTime(text: string): bigint | undefined {
  const [, hours, minutes, seconds = '0', fraction = ''] =
    /^(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,9}))?)?$/.exec(text.trim()) ?? []
  if (!hours) return undefined
  const nanoseconds =
    BigInt(+hours * 3600 + +minutes * 60 + +seconds) * 1_000_000_000n + BigInt(fraction.padEnd(9, '0'))
  return nanoseconds <= NANOSECONDS_PER_DAY ? nanoseconds : undefined
}

function epochDay(year: number, month: number, day: number): number | undefined {
  const cycles = Math.floor((year - 2000) / 400)
  const date = new Date(Date.UTC(year - 400 * cycles, month - 1, day))
  if (date.getUTCMonth() !== month - 1) return undefined
  return date.getTime() / MILLISECONDS_PER_DAY + cycles * DAYS_PER_400_YEARS
}

const ISO_TIMESTAMP =
  /^(\d{4}|[+-]\d{6,9})-(\d\d)-(\d\d)(?:[t ]([\d:.,]+) ?(?:z|([+-])([01]\d|2[0-3]):?([0-5]\d)?)?)?$/i

/** Nanoseconds since 1970, from ISO 8601. Text without a zone counts as UTC. */
function parseTimestamp(text: string): bigint | undefined {
  const [, year, month, day, time = '0:00', sign, hours = 0, minutes = 0] = ISO_TIMESTAMP.exec(text.trim()) ?? []
  const days = year === undefined ? undefined : epochDay(+year, +month, +day)
  const sinceMidnight = parseTime(time)
  if (days === undefined || sinceMidnight === undefined) return undefined
  const offsetMinutes = (sign === '-' ? -1 : 1) * (+hours * 60 + +minutes)
  return BigInt(days) * NANOSECONDS_PER_DAY + sinceMidnight - BigInt(offsetMinutes) * 60_000_000_000n
}

export function parseUuid(text: string): Uint8Array | undefined {
  if (!/^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i.test(text)) return undefined
  return Uint8Array.from(text.match(/[\da-f]{2}/gi) as string[], pair => Number.parseInt(pair, 16))
}

/** Since 1970, of a Timestamp, a Date or ISO text. */
export function nanosecondsOf(value: unknown): bigint | undefined {
  if (value instanceof Timestamp) return value.epochNanoseconds
  if (isDate(value)) return Number.isNaN(value.getTime()) ? undefined : BigInt(value.getTime()) * NANOSECONDS_PER.ms
  return typeof value === 'string' ? parseTimestamp(value) : undefined
}

/** The twelve bytes of `{ months, days, milliseconds }`. */
export function intervalBytes(value: unknown): Uint8Array | undefined {
  const { months, days, milliseconds, ...others } = value as Record<string, unknown>
  const parts = [months, days, milliseconds]
  const fits = parts.every(part => typeof part === 'number' && part >>> 0 === part) && Object.keys(others).length === 0
  return fits ? new Uint8Array(Uint32Array.from(parts as number[]).buffer) : undefined
}

/** As JavaScript prints them. */
export const NOT_FINITE = /^(?:NaN|-?Infinity)$/
