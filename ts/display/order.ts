// The order of `orderBy`, for JavaScript values.

/** UTF-8 puts what lies beyond U+FFFF last, where UTF-16 puts its surrogates before U+E000. */
const utf8Rank = (unit: number): number => (unit >= 0xd800 && unit < 0xe000 ? unit + 0x2800 : unit)

function compareSequences(a: string | Uint8Array, b: string | Uint8Array): number {
  let at = 0
  while (at < a.length && at < b.length && a[at] === b[at]) at++
  if (at === a.length || at === b.length) return a.length - b.length
  const rankIn = (items: string | Uint8Array): number =>
    typeof items === 'string' ? utf8Rank(items.charCodeAt(at)) : items[at]
  return rankIn(a) - rankIn(b)
}

/** Of two numbers or bigints, booleans, strings or arrays of bytes. NaN is above every number, and null is last. */
export function compareValues(a: unknown, b: unknown): number {
  if (a === null || b === null) return +(a === null) - +(b === null)
  if (typeof a === 'string' || typeof a === 'object') return compareSequences(a as string, b as string)
  if (Number.isNaN(a) || Number.isNaN(b)) return +Number.isNaN(a) - +Number.isNaN(b)
  return (a as number) < (b as number) ? -1 : +((a as number) > (b as number))
}
