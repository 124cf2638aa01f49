// Between the values of partition keys and their text in the names of folders.
import { type Field, isText, type PrimitiveField } from '../../format/fields.js'
import { nanosecondsOf, parseDecimal } from '../../table/parse.js'
import { bytesStorer, numberStorer } from '../../write/input/stored-values.js'
import type { FieldDescription } from '../../write/schema/schema-builder.js'

/** How DuckDB up to 1.4 spells null. Among text it is a word like any other. */
const NULL_WORD = 'NULL'
const NOT_FINITE = /^(nan|[+-]?inf(inity)?)$/i
const TIMESTAMP = /^\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?)?$/

/** The number with the fewest digits that stands for the same 32-bit float. */
export function shortestFloat(value: number): number {
  for (let digits = 1; digits < 10; digits++) {
    const short = Number(value.toPrecision(digits))
    if (Math.fround(short) === value) return value === 0 ? value : short
  }
  return value
}

/** As Java prints a double: always with a point, and with an exponent outside 0.001 to 10,000,000. */
function javaText(value: number): string {
  if (!Number.isFinite(value)) return String(value)
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0'
  const isPlain = Math.abs(value) >= 1e-3 && Math.abs(value) < 1e7
  const [digits, exponent] = (isPlain ? String(value) : value.toExponential()).split('e')
  return (digits.includes('.') ? digits : `${digits}.0`) + (isPlain ? '' : `E${Number(exponent)}`)
}

/**
 * Spells a value as Spark does, with a point in time in UTC. A JavaScript number such as a year is a double, so a whole
 * double is spelt as an integer, which other programs then take it for.
 */
export function textOf({ type }: PrimitiveField, value: unknown): string | null {
  if (value === null) return null
  if (Number.isSafeInteger(value) && !Object.is(value, -0)) return String(value)
  if (type === 'double') return javaText(value as number)
  if (type === 'float') return javaText(shortestFloat(value as number))
  const text = value instanceof Date ? value.toISOString() : String(value)
  if (type === 'date') return text.replace(/T.*/, '')
  return type === 'timestamp' || type === 'int96' ? text.replace('T', ' ').replace(/\.?0*Z?$/, '') : text
}

function numberOf(text: string): number | undefined {
  if (NOT_FINITE.test(text)) return Number(text.replace(/inf.*/i, 'Infinity'))
  return parseDecimal(text) && Number.isFinite(Number(text)) ? Number(text) : undefined
}

/** What `text` stands for, in a form that both builders and filters take. Text that is no such value stays text. */
export function parseValue(text: string, { type }: Field): unknown {
  if (type === 'boolean') return /^(true|false)$/i.test(text) ? /^t/i.test(text) : text
  if (/^u?int(8|16|32|64)$/.test(type)) return /^-?\d+(\.0+)?$/.test(text) ? BigInt(text.split('.')[0]) : text
  if (!/^(float|double)/.test(type)) return text
  // As a bigint, a long integer is refused where it would round.
  return /^-?\d{16,}$/.test(text) && String(Number(text)) !== text ? BigInt(text) : (numberOf(text) ?? text)
}

export function partitionValue(text: string | null, field: Field): unknown {
  if (text === null || isText(field)) return text
  if (field.type === 'binary') return new TextEncoder().encode(text)
  return text === NULL_WORD ? null : parseValue(text, field)
}

/** The same for every spelling of one value, and undefined for text that is no value of the key's type. */
export function canonicalText(text: string | null, key: PrimitiveField): string | null | undefined {
  const value = partitionValue(text, key)
  if (value === null || isText(key)) return value as string | null
  if (key.type === 'boolean') return typeof value === 'boolean' ? String(value) : undefined
  if (key.type === 'int96') return nanosecondsOf(value)?.toString()
  try {
    const stored = (key.physicalType.endsWith('BYTE_ARRAY') ? bytesStorer(key) : numberStorer(key))(value)
    return String(key.type === 'float' ? Math.fround(stored as number) : stored)
  } catch {
    return undefined
  }
}

/** As JavaScript, Java, Arrow or DuckDB prints a double. Long integers are more likely to be ids. */
function isPrintedDouble(text: string): boolean {
  const value = Number(text)
  if (NOT_FINITE.test(text) || text === javaText(value) || text === '-0') return true
  if (/e[+-]/.test(text)) return text.replace(/(e[+-])0/, '$1') === value.toExponential()
  return Math.abs(value) < 2 ** 53 && [String(value), `${value}.0`].includes(text)
}

const isMoment = (text: string): boolean => TIMESTAMP.test(text) && nanosecondsOf(text) !== undefined

/** A number is taken only if a program would print it just so, which keeps `007` and `1.50` text. */
const INFERRED: [FieldDescription['type'], (text: string) => boolean][] = [
  ['int32', text => String(Number(text) | 0) === text],
  ['int64', text => /^-?\d+$/.test(text) && String(BigInt.asIntN(64, BigInt(text))) === text],
  ['double', isPrintedDouble],
  ['boolean', text => text === 'true' || text === 'false'],
  ['date', text => !text.includes(':') && isMoment(text)],
  ['timestamp', isMoment],
]

/** The type of a key of which only the texts are known. */
export function inferType(all: string[]): Omit<FieldDescription, 'name'> {
  const texts = all.filter(text => text !== NULL_WORD)
  // Words such as `nan` and `inf` are numbers only beside other numbers.
  if (texts.every(text => NOT_FINITE.test(text))) return { type: 'string' }
  const type = INFERRED.find(([, isSpeltSo]) => texts.every(isSpeltSo))?.[0] ?? 'string'
  if (type !== 'timestamp') return { type }
  const unit = texts.some(text => /\.\d{6}0*[1-9]/.test(text)) ? 'ns' : 'us'
  return { type, unit, utc: texts.some(text => /:.*[Z+-]/.test(text)) }
}
