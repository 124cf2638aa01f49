// From a pattern of LIKE to the cheapest comparisons that say the same.
import type { Comparisons } from '../../index.js'
import { ConditionError } from './error.js'
import type { Term } from './syntax.js'

/** What lies between two `%`: its characters, with null for each `_`. */
type Segment = (string | null)[]

function segmentsOf(pattern: Term, escapeMark: Term | undefined): Segment[] {
  if (escapeMark && [...escapeMark.text].length !== 1)
    throw new ConditionError('Expected one character after "escape".', escapeMark)
  const segments: Segment[] = [[]]
  let isEscaped = false
  for (const character of pattern.text) {
    const segment = segments[segments.length - 1]
    const startsEscape: boolean = !isEscaped && character === escapeMark?.text
    if (isEscaped) segment.push(character)
    else if (!startsEscape && character === '%') segments.push([])
    else if (!startsEscape) segment.push(character === '_' ? null : character)
    isEscaped = startsEscape
  }
  if (isEscaped) throw new ConditionError('The pattern ends in its escape character.', pattern)
  return segments.filter((segment, index) => segment.length > 0 || index === 0 || index === segments.length - 1)
}

const sourceOf = (segment: Segment): string =>
  segment.map(character => character?.replace(/[$()*+.?[\\\]^{|}]/, '\\$&') ?? '.').join('')

/**
 * The first place at which an inner segment fits is always as good as a later one. A lookahead never gives back what it
 * took, so the time is at most the text's length times the pattern's.
 */
function regexOf(segments: Segment[]): string {
  const [first, ...inner] = segments.map(sourceOf)
  const last = inner.pop()
  const steps = inner.map((source, index) => `(?=(.*?${source}))(?:\\${index + 1})`)
  return `^${first}${steps.join('')}${last === '' ? '' : `${last === undefined ? '' : `.*${last}`}$`}`
}

/** `spell` gives a part of the text in the form that the column takes. */
export function comparisonsOfLike(
  { pattern, escapeMark, ignoresCase }: { pattern: Term; escapeMark: Term | undefined; ignoresCase: boolean },
  spell: (part: string) => string | Uint8Array,
): Comparisons {
  const segments = segmentsOf(pattern, escapeMark)
  const regex = { $regex: regexOf(segments), $options: ignoresCase ? 'isu' : 'su' }
  if (ignoresCase) return regex
  const [first, second, third] = segments.map(segment => segment.join(''))
  if (segments.every(segment => !segment.includes(null))) {
    if (segments.length === 1) return { $eq: spell(first) }
    if (segments.length === 2 && !second) return { $startsWith: spell(first) }
    if (segments.length === 2 && !first) return { $endsWith: spell(second) }
    if (segments.length === 3 && !first && !third) return { $contains: spell(second) }
  }
  // Statistics can rule out a prefix, and cannot rule out a regex.
  const prefix = segments[0].slice(0, [...segments[0], null].indexOf(null)).join('')
  return prefix ? { $startsWith: spell(prefix), ...regex } : regex
}
