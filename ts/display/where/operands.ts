// From a literal to the operand that a column's type takes.
import { type Field, type Operand, Timestamp, type ValueOptions } from '../../index.js'
import { nanosecondsOf, parseTime, parseUuid } from '../../table/parse.js'
import { isNumeric, typeName } from '../fields.js'
import { exactNumber } from '../filter.js'
import { quote } from '../text.js'
import { toText } from '../values.js'
import type { Subject } from './columns.js'
import { ConditionError } from './error.js'
import type { Term } from './syntax.js'

export type TextOptions = Pick<ValueOptions, 'binary' | 'string'>

export type Kind = 'float' | 'exact' | 'boolean' | 'moment' | 'time' | 'uuid' | 'text' | 'bytes' | 'any'

/** Undefined for a type that has no literals. */
export function kindOf(field: Field | undefined, options: TextOptions = {}): Kind | undefined {
  if (!field || field.type === 'null') return 'any'
  const { type } = field
  if (isNumeric(field)) return /float|double/.test(type) ? 'float' : 'exact'
  if (type === 'boolean' || type === 'time' || type === 'uuid') return type
  if (type === 'date' || type === 'timestamp' || type === 'int96') return 'moment'
  if (type === 'string' || type === 'enum' || type === 'json') return options.string === 'bytes' ? 'bytes' : 'text'
  if (type === 'binary') return options.binary === 'string' ? 'text' : 'bytes'
  return type === 'bson' || type === 'geometry' || type === 'geography' ? 'bytes' : undefined
}

const NUMERAL = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i
const isText = ({ kind }: Term): boolean => kind === 'text' || kind === 'quoted'

export const isNull = ({ kind, text }: Term): boolean => kind === 'word' && /^null$/i.test(text)

function notFinite(text: string): number | undefined {
  if (/^nan$/i.test(text)) return Number.NaN
  if (!/^[-+]?inf(inity)?$/i.test(text)) return undefined
  return text[0] === '-' ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY
}

function numberOf(term: Term, parse: (numeral: string) => Operand): Operand | undefined {
  const text = term.text.trim()
  if (term.kind === 'bytes') return undefined
  try {
    return NUMERAL.test(text) ? parse(text.replace(/^([-+]?)\./, '$10.')) : notFinite(text)
  } catch (error) {
    throw new ConditionError((error as Error).message, term)
  }
}

/** Only with the year first, since 03/04/2024 is a different day in different countries. */
function momentOf({ text }: Term): Timestamp | undefined {
  const twoDigits = (part: string): string => part.padStart(2, '0')
  const iso = text
    .trim()
    .replace(/^(\d{4})[-/.](\d\d?)[-/.](\d\d?)/, (_, year, ...parts) =>
      [year, ...parts.slice(0, 2).map(twoDigits)].join('-'),
    )
    .replace(/ ?(utc|gmt)$/i, 'Z')
  const nanoseconds = nanosecondsOf(iso)
  return nanoseconds === undefined ? undefined : new Timestamp(nanoseconds)
}

function bytesOf(term: Term): Uint8Array | undefined {
  const { kind, text } = term
  if (kind === 'bytes')
    return text.length % 2 ? undefined : Uint8Array.from(text.match(/../g) ?? [], pair => Number.parseInt(pair, 16))
  if (!isText(term)) return undefined
  const bytes = new TextEncoder().encode(text)
  if (!/^0x([\da-f]{2})+$/i.test(text)) return bytes
  const reason = `This could be bytes or text. Write ${text} without quotes for those bytes, or ${toText(bytes)} for that text.`
  throw new ConditionError(reason, term)
}

const booleanOf = ({ text }: Term): boolean | undefined =>
  /^(true|1)$/i.test(text) || (/^(false|0)$/i.test(text) ? false : undefined)

function untyped(term: Term): Operand | undefined {
  if (isText(term)) return term.text
  if (term.kind === 'moment') return momentOf(term)
  return term.kind === 'bytes' ? bytesOf(term) : (numberOf(term, exactNumber) ?? booleanOf(term))
}

const READERS: Record<Kind, { expected: string; read(term: Term): Operand | undefined }> = {
  float: { expected: 'a number', read: term => numberOf(term, Number) },
  exact: { expected: 'a number', read: term => (/nan/i.test(term.text) ? undefined : numberOf(term, exactNumber)) },
  boolean: { expected: 'true or false', read: booleanOf },
  moment: { expected: "a date with the year first, such as '2024-05-31' or '2024-05-31 12:00:00'", read: momentOf },
  time: {
    expected: "a time such as '12:34:56'",
    read: ({ text }) => (parseTime(text) === undefined ? undefined : text),
  },
  uuid: { expected: 'a UUID in single quotes', read: ({ text }) => parseUuid(text) && text },
  text: { expected: 'text in single quotes', read: term => (isText(term) ? term.text : undefined) },
  bytes: { expected: 'bytes such as 0x00ff', read: bytesOf },
  any: { expected: 'a number, a date, true, false or text in single quotes', read: untyped },
}

export function operandOf({ name, field }: Subject, term: Term, options: TextOptions): Operand {
  const kind = kindOf(field, options)
  const column = `${quote(name)} is of type ${field ? typeName(field) : 'variant'}`
  if (!kind) {
    const advice = 'Test it with "is null", name a member of it, or write the filter as JSON.'
    throw new ConditionError(`${column}, which cannot be compared with a value. ${advice}`, term)
  }
  const operand = term.kind === 'name' ? undefined : READERS[kind].read(term)
  if (operand !== undefined) return operand
  throw new ConditionError(`${column}. Expected ${READERS[kind].expected}, but found ${quote(term.text)}.`, term)
}
