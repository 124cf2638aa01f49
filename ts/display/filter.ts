// A filter from JSON text. JSON.parse alone would round long numbers, and keep only the last of a repeated key.
import { Decimal, type Filter } from '../index.js'
import { quote } from './text.js'

/** Of valid JSON, where commas and colons add nothing. */
const TOKEN = /"(?:[^"\\]|\\.)*"|[[\]{}]|[\w.+-]+/g
const MAX_EXPONENT = 1000

/** Sign and significant digits, and the power of ten that they are multiplied by. */
function digitsOf(numeral: string): { digits: string; exponent: number } {
  const [mantissa, power = '0'] = numeral.split(/e/i)
  const [whole, fraction = ''] = mantissa.split('.')
  const all = String(BigInt(whole + fraction))
  const digits = all.replace(/(?<!0)0+$/, '')
  return { digits, exponent: digits ? Number(power) - fraction.length + all.length - digits.length : 0 }
}

export function exactNumber(numeral: string): number | bigint | Decimal {
  const { digits, exponent } = digitsOf(numeral)
  if (Math.abs(exponent) > MAX_EXPONENT) throw new SyntaxError(`The number ${numeral} in the filter is out of range.`)
  const nearest = Number(numeral)
  if (exponent >= 0) return Number.isSafeInteger(nearest) ? nearest : BigInt(digits) * 10n ** BigInt(exponent)
  const printed = Number.isFinite(nearest) ? digitsOf(String(nearest)) : undefined
  return printed?.digits === digits && printed.exponent === exponent ? nearest : new Decimal(BigInt(digits), -exponent)
}

function build(tokens: string[]): unknown {
  let position = 0
  const closes = (bracket: string): boolean => tokens[position] === bracket && ++position > 0
  function value(): unknown {
    const token = tokens[position++]
    if (token === '[') {
      const items: unknown[] = []
      while (!closes(']')) items.push(value())
      return items
    }
    if (token !== '{') return /^[-\d]/.test(token) ? exactNumber(token) : JSON.parse(token)
    const members = new Map<string, unknown>()
    while (!closes('}')) {
      const key = value() as string
      if (members.has(key)) throw new SyntaxError(`The filter repeats the key ${quote(key)}. Use $and or $or for both.`)
      members.set(key, value())
    }
    return Object.fromEntries(members)
  }
  return value()
}

/** `quotingAdvice` follows the complaints that wrong quoting can cause. The library checks the rest against the schema. */
export function parseFilter(text: string, quotingAdvice: string): Filter {
  try {
    JSON.parse(text)
  } catch (error) {
    throw new SyntaxError(`The filter is not JSON (${(error as Error).message}). ${quotingAdvice}`)
  }
  const tokens = text.match(TOKEN) ?? []
  if (tokens[0] !== '{') throw new SyntaxError(`The filter is not a JSON object. ${quotingAdvice}`)
  // A shell turns "$gt" into "". Where a $ survived, an empty key is a column's name.
  if (!text.includes('$') && /[{,]\s*""\s*:/.test(text)) {
    throw new SyntaxError(`The filter has an empty name where an operator such as $gt belongs. ${quotingAdvice}`)
  }
  return build(tokens) as Filter
}
