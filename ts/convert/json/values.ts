// From parsed JSON to what the writer takes. A value that does not fit passes on, for the writer to refuse.
import { isSafeNumber } from 'lossless-json'
import { quote } from '../../support/errors.js'
import { Decimal } from '../../table/decimal.js'
import { Misfit } from '../../table/misfit.js'
import { NOT_FINITE } from '../../table/parse.js'
import type { FieldDescription } from '../../write/schema/schema-builder.js'
import type { TypeDescription } from './infer.js'
import { isObject, type Json, JsonNumber, stringify } from './records.js'

type Converter = (value: Json) => unknown

const INTEGER = /^-?\d+(?:\.0+)?$/
const HEX = /^0x(?:[\da-f]{2})*$/i

const exactly = ({ text }: JsonNumber): unknown => {
  if (INTEGER.test(text)) return BigInt(text.split('.')[0])
  return isSafeNumber(text) ? Number(text) : text
}

export function structConverter(fields: readonly FieldDescription[]): Converter {
  const members = new Map(fields.map(field => [field.name, converterOf(field)]))
  return value => {
    if (!isObject(value)) return value
    for (const name of Object.keys(value)) {
      const convert = members.get(name)
      if (!convert) throw new Misfit(`has the key ${quote(name)}, which the schema lacks.`)
      ;(value as Record<string, unknown>)[name] = convert(value[name])
    }
    return value
  }
}

function mapConverter(field: TypeDescription): Converter {
  const [toKey, toValue] = [field.key, field.value].map(part => converterOf(part as TypeDescription))
  return value => {
    const pairs = isObject(value) ? Object.entries(value) : value
    if (!Array.isArray(pairs) || !pairs.every(pair => Array.isArray(pair) && pair.length === 2)) return value
    return new Map((pairs as Json[][]).map(([key, item]) => [toKey(key), toValue(item)]))
  }
}

/** Integers are numbers while they fit 32 bits, and digits that a double would lose make a decimal. */
function variantNumber(value: JsonNumber): unknown {
  const exact = exactly(value)
  if (typeof exact === 'bigint') {
    if (BigInt.asIntN(32, exact) === exact) return Number(exact)
    return BigInt.asIntN(64, exact) === exact ? exact : new Decimal(exact, 0)
  }
  if (typeof exact === 'number') return exact
  const [, whole, fraction] = /^(-?\d+)\.(\d+)$/.exec(value.text) ?? []
  if (!whole) throw new Misfit(`has the number ${value.text}, which a variant cannot hold exactly.`)
  return new Decimal(BigInt(whole + fraction), fraction.length)
}

function toVariant(value: Json): unknown {
  if (value instanceof JsonNumber) return variantNumber(value)
  if (Array.isArray(value)) return value.map(toVariant)
  return isObject(value) ? new Map(Object.entries(value).map(([key, item]) => [key, toVariant(item)])) : value
}

function converterOf(field: TypeDescription): Converter {
  if (field.type === 'variant' || field.annotation === 'variant') return toVariant
  switch (field.type) {
    case 'struct':
      return structConverter(field.fields ?? [])
    case 'map':
      return mapConverter(field)
    case 'list': {
      const convert = converterOf(field.element as TypeDescription)
      return value => (Array.isArray(value) ? value.map(convert) : value)
    }
    case 'json':
      return value => (value === null ? null : stringify(value))
    case 'string':
    case 'decimal':
      return value => (value === null || typeof value === 'string' ? value : stringify(value))
    case 'float16':
    case 'float':
    case 'double':
      return value => {
        if (value instanceof JsonNumber) return Number.isFinite(Number(value.text)) ? Number(value.text) : value.text
        return typeof value === 'string' && NOT_FINITE.test(value) ? Number(value) : value
      }
    case 'binary':
    case 'bson':
    case 'geometry':
    case 'geography':
      return value => (typeof value === 'string' && HEX.test(value) ? Buffer.from(value.slice(2), 'hex') : value)
    case 'interval':
      return value => (isObject(value) ? JSON.parse(stringify(value)) : value)
    default:
      return value => (value instanceof JsonNumber ? exactly(value) : value)
  }
}
