// From parsed JSON to what a builder takes. A value that does not fit passes on, for the builder to refuse.
import { childrenOf, type Field, type MapField } from '../../format/fields.js'
import { quote } from '../../support/errors.js'
import { sum } from '../../support/sum.js'
import { Decimal } from '../../table/decimal.js'
import { Misfit, refuse } from '../../table/misfit.js'
import { NOT_FINITE } from '../../table/parse.js'
import { MAX_ROW_VALUES } from './limits.js'
import { printsBack } from './numbers.js'
import { type Json, JsonNumber, stringify, tooManyValues } from './parse.js'

export type Converter = (value: Json) => unknown

interface Context {
  /** Whether the user chose the type. */
  isGiven: boolean
  path: string[]
  /** The slots that the lists and maps of the present row take. */
  row: { slotCount: number }
}

/** Longer ones fit no type, and would take long to make. */
const INTEGER = /^-?\d{1,1000}(?:\.0+)?$/
const HEX = /^0x[\da-f]*$/i

function exactly({ text }: JsonNumber): unknown {
  if (INTEGER.test(text)) return BigInt(text.split('.')[0])
  const number = Number(text)
  return NOT_FINITE.test(text) || (printsBack(text) && Math.abs(number) <= Number.MAX_SAFE_INTEGER) ? number : text
}

const slotsOf = (field: Field): number => 1 + (field.type === 'struct' ? sum(field.fields, slotsOf) : 0)

/** A key that an element lacks takes a slot too, so a short row can call for very many. */
function slotCounter(field: Field, { row }: Context): (length: number) => void {
  const slotsEach = sum(childrenOf(field), slotsOf)
  return length => {
    row.slotCount += length * slotsEach
    if (row.slotCount > MAX_ROW_VALUES) throw tooManyValues()
  }
}

/** Its instances inherit nothing, so `__proto__` is a key like any other. */
class Members {}
Object.setPrototypeOf(Members.prototype, null)

function structConverter(fields: readonly Field[], contextOf: (field: Field) => Context, path: string[]): Converter {
  const converters = new Map(fields.map(field => [field.name, converterOf(field, contextOf(field))]))
  return value => {
    if (!(value instanceof Map)) return value instanceof JsonNumber ? exactly(value) : value
    const members = new Members() as Record<string, unknown>
    for (const [name, item] of value) {
      const convert = converters.get(name)
      if (!convert) throw new Misfit(`It has no field for the key ${quote(name)}.`, path)
      members[name] = convert(item)
    }
    return members
  }
}

/** `cat` prints pairs unless the keys are strings. Other programs put numbers into the keys of an object. */
function mapConverter(field: MapField, context: Context): Converter {
  const [toKey, toValue] = [field.key, field.value].map(part => converterOf(part, context))
  const countSlots = slotCounter(field, context)
  const hasIntegerKeys = /^u?int/.test(field.key.type)
  const keyOf = (key: Json): unknown =>
    toKey(hasIntegerKeys && typeof key === 'string' && INTEGER.test(key) ? new JsonNumber(key) : key)
  return value => {
    const pairs = value instanceof Map ? [...value] : value
    if (!Array.isArray(pairs) || !pairs.every(pair => Array.isArray(pair) && pair.length === 2))
      return value instanceof JsonNumber ? exactly(value) : value
    countSlots(pairs.length)
    const map = new Map((pairs as Json[][]).map(([key, item]) => [keyOf(key), toValue(item)]))
    if (map.size < pairs.length) throw new Misfit('A map has one key twice.', context.path)
    return map
  }
}

/** Integers are numbers while they fit 32 bits, and digits that a double would lose make a decimal. */
function variantNumber(value: JsonNumber): unknown {
  const exact = exactly(value)
  if (typeof exact === 'bigint') {
    if (BigInt.asIntN(32, exact) === exact) return value.text.startsWith('-0.') ? -0 : Number(exact)
    return BigInt.asIntN(64, exact) === exact ? exact : new Decimal(exact, 0)
  }
  if (typeof exact === 'number') return exact
  const [, whole, fraction] = /^(-?\d{1,1000})\.(\d{1,1000})$/.exec(value.text) ?? []
  if (whole) return new Decimal(BigInt(whole + fraction), fraction.length)
  return printsBack(value.text) ? Number(value.text) : refuse('a number that a variant holds exactly', value.text)
}

function toVariant(value: Json): unknown {
  if (value instanceof JsonNumber) return variantNumber(value)
  if (Array.isArray(value)) return value.map(toVariant)
  return value instanceof Map ? new Map(Array.from(value, ([key, item]) => [key, toVariant(item)])) : value
}

function holdsJson(value: Json): boolean {
  try {
    return typeof value === 'string' && JSON.parse(value) !== undefined
  } catch {
    return false
  }
}

function converterOf(field: Field, context: Context): Converter {
  switch (field.type) {
    case 'struct':
      if (field.annotation === 'variant') return toVariant
      return structConverter(field.fields, ({ name }) => ({ ...context, path: [...context.path, name] }), context.path)
    case 'map':
      return mapConverter(field, context)
    case 'list': {
      const [convert, countSlots] = [converterOf(field.element, context), slotCounter(field, context)]
      return value => {
        if (!Array.isArray(value)) return value instanceof JsonNumber ? exactly(value) : value
        countSlots(value.length)
        return value.map(convert)
      }
    }
    case 'json':
      // `cat` prints JSON text as a string.
      return value => (value === null || (context.isGiven && holdsJson(value)) ? value : stringify(value))
    case 'string':
    case 'enum':
    case 'decimal':
      return value =>
        value === null || typeof value === 'string'
          ? value
          : value instanceof JsonNumber
            ? value.text
            : stringify(value)
    case 'float16':
    case 'float':
    case 'double':
      return value => {
        const text = value instanceof JsonNumber ? value.text : value
        if (typeof text !== 'string') return value
        return NOT_FINITE.test(text) || (text !== value && Number.isFinite(Number(text))) ? Number(text) : text
      }
    case 'binary':
    case 'bson':
    case 'geometry':
    case 'geography':
      return value => {
        const isHex = typeof value === 'string' && value.length % 2 === 0 && HEX.test(value)
        return value === null ? null : isHex ? Buffer.from(value.slice(2), 'hex') : stringify(value)
      }
    case 'interval':
      return value => JSON.parse(stringify(value))
    default:
      return value => (value instanceof JsonNumber ? exactly(value) : value)
  }
}

function countingAnew(row: Context['row'], convert: Converter): Converter {
  return value => {
    row.slotCount = 0
    return convert(value)
  }
}

export function valueConverter(field: Field, isGiven: boolean): Converter {
  const row = { slotCount: 0 }
  return countingAnew(row, converterOf(field, { isGiven, path: [], row }))
}

export function rowConverter(fields: readonly Field[], given: ReadonlySet<string>): Converter {
  const row = { slotCount: 0 }
  return countingAnew(
    row,
    structConverter(fields, ({ name }) => ({ isGiven: given.has(name), path: [name], row }), []),
  )
}
