// From the text of a condition to its words, literals and signs.
import { quote } from '../text.js'
import { ConditionError, type Span } from './error.js'

export interface Token extends Span {
  /** A `name` is in backquotes. What is `quoted` in double quotes is a name or text, as the schema decides. */
  kind: 'word' | 'name' | 'quoted' | 'text' | 'number' | 'moment' | 'bytes' | 'sign' | 'end'
  /** Without quotes, escapes and prefixes. */
  text: string
}

const WORD = String.raw`[\p{L}_][\p{L}\p{M}\p{N}_$]*`
const TIME = String.raw`\d\d?:\d\d(?::\d\d(?:\.\d+)?)?`
const DAY = String.raw`(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4})`
const WORD_END = String.raw`(?![\p{L}\p{N}_])`

const PATTERNS = Object.entries({
  moment: String.raw`(?:${DAY}(?:[t ]${TIME}(?:z|[+-]\d\d(?::?\d\d)?)?)?|${TIME})${WORD_END}`,
  bytes: String.raw`0x[\da-f]*${WORD_END}|x'[\da-f]*'`,
  number: String.raw`[-+−]?(?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?${WORD_END}|[-+−]inf(?:inity)?${WORD_END}`,
  word: WORD,
  sign: String.raw`<=|>=|<>|!=|===?|&&|\|\||[=<>≠≤≥(),.\[\]]`,
}).map(([kind, source]) => ({ kind: kind as Token['kind'], pattern: new RegExp(source, 'iuy') }))

const SAME_SIGNS: Record<string, string> = { '==': '=', '===': '=', '<>': '!=', '≠': '!=', '≤': '<=', '≥': '>=' }
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f' }
const BLANKS = /[\s\u200b]*/y

const QUOTES: { opening: string; closing: string; kind: Token['kind'] }[] = [
  { opening: "'", closing: "'", kind: 'text' },
  { opening: '‘’‚', closing: "’‘'", kind: 'text' },
  { opening: '"', closing: '"', kind: 'quoted' },
  { opening: '“”„', closing: '”“"', kind: 'quoted' },
  { opening: '`', closing: '`', kind: 'name' },
]

const WHOLE_WORD = new RegExp(`^${WORD}$`, 'u')
export const isWord = (text: string): boolean => WHOLE_WORD.test(text)

/** A quote is doubled to stand for itself. After an E, as in E'a\n', a backslash starts an escape. */
function quotedAt(source: string, position: number): Token | undefined {
  const hasEscapes = /e/i.test(source[position])
  const start = position + +hasEscapes
  const quotes = QUOTES.find(({ opening }) => opening.includes(source[start]))
  if (!quotes) return undefined
  const { closing, kind } = quotes
  let text = ''
  for (let at = start + 1; at < source.length; at++) {
    const [character, next = ' '] = [source[at], source[at + 1]]
    if (hasEscapes && character === '\\') {
      const code = /^u([\da-fA-F]{4})/.exec(source.slice(at + 1, at + 6))?.[1]
      // Taken as plain characters, \x41 and \101 would silently stand for other text than in SQL.
      if (!code && /[\dxuU]/.test(next))
        throw new ConditionError('Write a character by its code as \\u and four hex digits.', {
          position: at,
          length: 2,
        })
      text += code ? String.fromCharCode(Number.parseInt(code, 16)) : (ESCAPES[next] ?? next)
      at += code ? 5 : 1
    } else if (!closing.includes(character)) text += character
    else if (next === character) {
      text += closing.at(-1)
      at++
    } else return { kind, text, position, length: at + 1 - position }
  }
  throw new ConditionError('This quote is never closed.', { position, length: source.length - position })
}

function bareAt(source: string, position: number): Token {
  for (const { kind, pattern } of PATTERNS) {
    pattern.lastIndex = position
    const [match] = pattern.exec(source) ?? []
    if (match === undefined) continue
    const token = { kind, text: match, position, length: match.length }
    if (kind === 'bytes') token.text = match.replace(/^0x|^x'|'$/gi, '')
    if (kind === 'number') token.text = match.replace('−', '-').replaceAll('_', '')
    if (kind === 'sign') token.text = SAME_SIGNS[match] ?? match
    return token
  }
  const [stray] = /^(?:[\p{L}\p{N}_]+|.)/su.exec(source.slice(position)) as string[]
  const reason = `${quote(stray)} has no meaning here. Put text in 'single quotes', and a name with such characters in "double quotes".`
  throw new ConditionError(reason, { position, length: stray.length })
}

/** The last is of the kind `end`. */
export function tokensOf(source: string): Token[] {
  const tokens: Token[] = []
  for (let position = 0; ; ) {
    BLANKS.lastIndex = position
    BLANKS.test(source)
    position = BLANKS.lastIndex
    if (position === source.length) return [...tokens, { kind: 'end', text: '', position, length: 0 }]
    const token = quotedAt(source, position) ?? bareAt(source, position)
    tokens.push(token)
    position += token.length
  }
}
