// Checks of what callers pass, since not every caller has TypeScript.
import { invalidArgument, ParquetError, quote } from './errors.js'
import { suggest } from './suggest.js'

export type Rule = (value: unknown, name: string) => void
export type Rules<Options> = Record<keyof Options, Rule>

export const rule =
  (expected: string, accepts: (value: unknown) => boolean): Rule =>
  (value, name) => {
    if (!accepts(value)) throw invalidArgument(name, expected, value)
  }

export const isWhole = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0

export const isPlainObject = (value: unknown): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === '[object Object]'

export const oneOf = (...choices: readonly string[]): Rule =>
  rule(`one of ${choices.map(choice => `'${choice}'`).join(', ')}`, value => choices.includes(value as string))

export const wholeNumber = rule('a whole number', isWhole)
export const positiveNumber = rule('a whole number above 0', value => isWhole(value) && value > 0)
export const upperBound = rule(
  'a whole number or Infinity',
  value => isWhole(value) || value === Number.POSITIVE_INFINITY,
)
export const callback = rule('a function', value => typeof value === 'function')
export const abortSignal = rule(
  'an AbortSignal',
  value => typeof (value as AbortSignal)?.addEventListener === 'function',
)

/** What was received is not shown, as it may be a key. */
export const secretObject: Rule = (value, name) => {
  if (!isPlainObject(value)) throw new ParquetError('INVALID_ARGUMENT', `Expected an object for ${name}.`)
}

/** Returns a copy without the options that are undefined. An unknown option is an error. */
export function checkOptions<Options extends object>(
  options: unknown,
  rules: Rules<Options>,
  parent?: string,
): Options {
  if (options === undefined) return {} as Options
  if (!isPlainObject(options)) throw invalidArgument(parent ?? 'the options', 'an object', options)
  const checked: Record<string, unknown> = {}
  for (const [key, value] of Object.entries(options)) {
    const name = parent ? `${parent}.${key}` : key
    if (!Object.hasOwn(rules, key)) {
      throw new ParquetError(
        'INVALID_ARGUMENT',
        `There is no option ${quote(name)} here. ${suggest(key, Object.keys(rules))}`,
      )
    }
    if (value === undefined) continue
    rules[key as keyof Options](value, name)
    checked[key] = value
  }
  return checked as Options
}

// By tag, because values of another realm (a frame, a `vm` context) fail `instanceof`.
export const isBytes = (value: unknown): value is Uint8Array =>
  ArrayBuffer.isView(value) && (value as Uint8Array)[Symbol.toStringTag] === 'Uint8Array'
export const isDate = (value: unknown): value is Date => Object.prototype.toString.call(value) === '[object Date]'
export const isRegExp = (value: unknown): value is RegExp => Object.prototype.toString.call(value) === '[object RegExp]'
export const isMap = (value: unknown): value is Map<unknown, unknown> =>
  Object.prototype.toString.call(value) === '[object Map]'

/** A lone surrogate has no UTF-8. */
export const isWellFormed = (text: string): boolean => text.isWellFormed()

export const text = rule('a well-formed string', value => typeof value === 'string' && isWellFormed(value))
export const flag = rule('true or false', value => typeof value === 'boolean')

export const arrayOf =
  (each: Rule): Rule =>
  (value, name) => {
    if (!Array.isArray(value)) throw invalidArgument(name, 'an array', value)
    for (const [index, item] of value.entries()) each(item, `${name}[${index}]`)
  }
