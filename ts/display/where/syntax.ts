// The grammar of a condition. It knows no schema.
import { quote } from '../text.js'
import { ConditionError, type Span, spanOf } from './error.js'
import { type Token, tokensOf } from './tokens.js'

/** Each level can take two of a filter's 100. */
const MAX_NESTING = 40

/** A literal, or a name. A path has all its steps in `text`, with dots between them. */
export interface Term extends Span {
  kind: Exclude<Token['kind'], 'sign' | 'end'> | 'path'
  text: string
}

export type Order = '<' | '<=' | '>' | '>='

export type Syntax =
  | { kind: 'and' | 'or'; parts: Syntax[] }
  | { kind: 'not'; part: Syntax }
  | { kind: 'compare'; left: Term; sign: '=' | Order; right: Term }
  | { kind: 'in'; column: Term; choices: Term[] }
  | { kind: 'like'; column: Term; pattern: Term; escapeMark: Term | undefined; ignoresCase: boolean }
  /** The only number is NaN. */
  | { kind: 'is'; column: Term; value: boolean | number | null }
  | { kind: 'bare'; column: Term }

/** These are never taken for a name unless they are in quotes. */
export const RESERVED = /^(and|or|not)$/i
const TYPE_NAMES = /^(date|time|timestamp|timestamptz|datetime)$/i

const negated = (isNegated: boolean, part: Syntax): Syntax => (isNegated ? { kind: 'not', part } : part)

class Parser {
  readonly #tokens: Token[]
  #at = 0

  constructor(source: string) {
    this.#tokens = tokensOf(source)
  }

  whole(): Syntax {
    this.#take('where')
    const syntax = this.#either(0)
    return this.#next.kind === 'end' ? syntax : this.#fail('"and", "or" or the end')
  }

  get #next(): Token {
    return this.#tokens[this.#at]
  }

  #take(...spellings: string[]): boolean {
    const { kind, text } = this.#next
    const isThere = (kind === 'word' || kind === 'sign') && spellings.includes(text.toLowerCase())
    if (isThere) this.#at++
    return isThere
  }

  #fail(expected: string): never {
    const { kind, text } = this.#next
    const found = kind === 'end' ? 'the condition ends' : `found ${quote(text)}`
    throw new ConditionError(`Expected ${expected}, but ${found}.`, this.#next)
  }

  #joined(kind: 'and' | 'or', sign: string, parsePart: () => Syntax): Syntax {
    const parts = [parsePart()]
    while (this.#take(kind, sign)) parts.push(parsePart())
    return parts.length > 1 ? { kind, parts } : parts[0]
  }

  #either(depth: number): Syntax {
    return this.#joined('or', '||', () => this.#joined('and', '&&', () => this.#factor(depth)))
  }

  #factor(depth: number): Syntax {
    if (depth > MAX_NESTING)
      throw new ConditionError(`The condition nests deeper than ${MAX_NESTING} levels.`, this.#next)
    if (this.#take('not')) return { kind: 'not', part: this.#factor(depth + 1) }
    if (!this.#take('(')) return this.#test(this.#term('a column'))
    const inner = this.#either(depth + 1)
    return this.#take(')') ? inner : this.#fail('"and", "or" or ")"')
  }

  #test(column: Term): Syntax {
    const sign = this.#next.text
    if (this.#take('=', '!=', '<', '<=', '>', '>=')) {
      const right = this.#term('a value')
      return negated(sign === '!=', { kind: 'compare', left: column, sign: sign.replace('!', '') as Order, right })
    }
    if (this.#take('is')) return negated(this.#take('not'), { kind: 'is', column, value: this.#state() })
    const isNegated = this.#take('not')
    const test = this.#wordTest(column)
    if (test) return negated(isNegated, test)
    if (isNegated) this.#fail('"in", "like", "ilike" or "between"')
    const { kind, text } = this.#next
    if (kind === 'end' || /^(and|or|&&|\|\||\))$/i.test(text)) return { kind: 'bare', column }
    if (text === '(') throw new ConditionError('A condition has no functions. Compare a column with a value.', column)
    return this.#fail('a comparison such as =, >, in, like, between or is null (a name with spaces needs "quotes")')
  }

  #state(): boolean | number | null {
    if (this.#take('null')) return null
    if (this.#take('nan')) return Number.NaN
    return this.#take('true') || (!this.#take('false') && this.#fail('"null", "nan", "true" or "false"'))
  }

  #wordTest(column: Term): Syntax | undefined {
    if (this.#take('in')) return { kind: 'in', column, choices: this.#list() }
    if (this.#take('between')) {
      const bound = (sign: Order): Syntax => ({ kind: 'compare', left: column, sign, right: this.#term('a value') })
      return { kind: 'and', parts: [bound('>='), this.#take('and') ? bound('<=') : this.#fail('"and"')] }
    }
    const ignoresCase = this.#take('ilike')
    if (!ignoresCase && !this.#take('like')) return undefined
    const pattern = this.#term('a pattern')
    const escapeMark = this.#take('escape') ? this.#term('a character') : undefined
    return { kind: 'like', column, pattern, escapeMark, ignoresCase }
  }

  #list(): Term[] {
    const closing = this.#take('(') ? ')' : this.#take('[') ? ']' : this.#fail('a list in parentheses')
    const choices = [this.#term('a value')]
    while (this.#take(',')) choices.push(this.#term('a value'))
    return this.#take(closing) ? choices : this.#fail(`"," or "${closing}"`)
  }

  #term(expected: string): Term {
    const { kind, text } = this.#next
    if (kind === 'sign' || kind === 'end' || (kind === 'word' && RESERVED.test(text))) this.#fail(expected)
    let term = this.#tokens[this.#at++] as Term
    if (kind === 'word' && TYPE_NAMES.test(text) && this.#next.kind === 'text')
      return { ...spanOf(term, this.#next), kind: 'moment', text: this.#tokens[this.#at++].text }
    while (['word', 'name', 'quoted'].includes(kind) && this.#take('.')) {
      if (!['word', 'name', 'quoted'].includes(this.#next.kind)) this.#fail('a name')
      term = { ...spanOf(term, this.#next), kind: 'path', text: `${term.text}.${this.#tokens[this.#at++].text}` }
    }
    return term
  }
}

export const syntaxOf = (source: string): Syntax => new Parser(source).whole()
