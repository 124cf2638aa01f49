// JSON as Python writes it, with NaN, Infinity and integers of any length. `JSON.parse` refuses or rounds those.

/** While it passes through `JSON`, such a number is a string that starts with this. */
const MARK = '\u0000number '
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|-?Infinity|-?\d[\d.eE+-]*/g
const MARKED = /"\\u0000number ([-\w]+)"/g
const NOT_FINITE = /^(NaN|-?Infinity)$/

const isLongInteger = (token: string): boolean => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token))

/** An integer that no number holds exactly becomes a bigint. */
export function parsePythonJson(text: string): unknown {
  // Marking is slow, and seldom needed.
  if (!/NaN|Infinity|\d{16}/.test(text)) return JSON.parse(text)
  const marked = text.replace(STRING_OR_NUMBER, token =>
    NOT_FINITE.test(token) || isLongInteger(token) ? JSON.stringify(MARK + token) : token,
  )
  return JSON.parse(marked, (_, value) => {
    if (typeof value !== 'string' || !value.startsWith(MARK)) return value
    const token = value.slice(MARK.length)
    return NOT_FINITE.test(token) ? Number(token) : BigInt(token)
  })
}

export const toPythonJson = (json: unknown): string =>
  JSON.stringify(json, (_, value) =>
    typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value)) ? MARK + value : value,
  ).replace(MARKED, '$1')
