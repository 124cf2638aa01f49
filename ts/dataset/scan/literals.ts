// Values as JSON and back. Each that JSON lacks is `{ $literal: [kind, text] }`.
import type { TimeUnit } from '../../format/fields.js'
import { isBytes, isDate, isMap, isRegExp } from '../../support/validate.js'
import { Decimal } from '../../table/decimal.js'
import { Timestamp } from '../../table/timestamp.js'

const LITERALS: Record<string, (text: string) => unknown> = {
  bigint: BigInt,
  number: Number,
  bytes: text => Uint8Array.from(JSON.parse(text)),
  regex: text => new RegExp(text.slice(text.indexOf('/') + 1), text.slice(0, text.indexOf('/'))),
  date: text => new Date(Number(text)),
  timestamp(text) {
    const [nanoseconds, unit, zone] = text.split(' ')
    return new Timestamp(BigInt(nanoseconds), unit as TimeUnit | undefined, zone !== 'local')
  },
  decimal: text => new Decimal(BigInt(text.replace('.', '')), text.split('.')[1]?.length ?? 0),
  map: text => new Map(fromJson<[unknown, unknown][]>(JSON.parse(text))),
}

function literalOf(value: unknown): [kind: string, text: string] | undefined {
  if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value)))
    return [typeof value, String(value)]
  if (Object.is(value, -0)) return ['number', '-0']
  if (isBytes(value)) return ['bytes', `[${value.join()}]`]
  if (isRegExp(value)) return ['regex', `${value.flags}/${value.source}`]
  if (isDate(value)) return ['date', String(value.getTime())]
  if (isMap(value)) return ['map', JSON.stringify(toJson([...value]))]
  if (value instanceof Timestamp)
    return ['timestamp', `${value.epochNanoseconds} ${value.unit} ${value.utc ? 'utc' : 'local'}`]
  return value instanceof Decimal ? ['decimal', String(value)] : undefined
}

export function toJson(root: unknown): unknown {
  // The holder has the value from before `toJSON`.
  const text = JSON.stringify(root, function (this: Record<string, unknown>, key, value) {
    const $literal = literalOf(this[key])
    return $literal ? { $literal } : value
  })
  return JSON.parse(text)
}

export const fromJson = <T>(json: unknown): T =>
  JSON.parse(JSON.stringify(json), (_, value) =>
    value?.$literal ? LITERALS[value.$literal[0]](value.$literal[1]) : value,
  )

const BYTES_PER_CALL = 2 ** 13

export function toBase64(bytes: Uint8Array): string {
  let text = ''
  for (let start = 0; start < bytes.length; start += BYTES_PER_CALL)
    text += String.fromCharCode(...bytes.subarray(start, start + BYTES_PER_CALL))
  return btoa(text)
}

export const fromBase64 = (text: string): Uint8Array =>
  Uint8Array.from(atob(text), character => character.charCodeAt(0))
