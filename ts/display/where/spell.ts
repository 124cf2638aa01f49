// Conditions as text.
import type { Field, Schema } from '../../index.js'
import { nanosecondsOf, parseTime } from '../../table/parse.js'
import { escapeControls } from '../text.js'
import { toText } from '../values.js'
import { CONNECTIVES } from './columns.js'
import { type Kind, kindOf } from './operands.js'
import { RESERVED } from './syntax.js'
import { isWord } from './tokens.js'
import { VALUE_WORDS } from './translate.js'

/** A box of one line would drop a line end, so control characters are escaped. */
function inQuotes(text: string, mark: string): string {
  const doubled = text.replaceAll(mark, mark + mark)
  if (escapeControls(text) === text) return mark + doubled + mark
  return `E${mark}${escapeControls(doubled.replaceAll('\\', '\\\\'))}${mark}`
}

const spellName = (name: string): string =>
  isWord(name) && !RESERVED.test(name) && !VALUE_WORDS.test(name) && !/^where$/i.test(name) ? name : inQuotes(name, '"')

function literalOf(value: unknown, field: Field): string | undefined {
  const kind = kindOf(field)
  if (kind === undefined) return undefined
  const text = toText(value, field)
  if (kind === 'time' && parseTime(text) === undefined) return undefined
  if (kind === 'moment') return nanosecondsOf(text) === undefined ? undefined : `'${text}'`
  return typeof value === 'string' ? inQuotes(text, "'") : text
}

/**
 * The condition that keeps the rows with this value, such as `country = 'DE'`. `path` is a column's name, or the names
 * that lead to a member of a struct. Undefined where no condition can say it.
 */
export function conditionFor(path: string | readonly string[], value: unknown, field: Field): string | undefined {
  const steps = [path].flat()
  if (CONNECTIVES.test(steps.join('.'))) return undefined
  const name = steps.map(spellName).join('.')
  if (value === null) return `${name} is null`
  if (field.type === 'struct' && field.annotation === 'variant') return undefined
  const literal = literalOf(value, field)
  return literal && `${name} = ${literal}`
}

const EXAMPLES: Partial<Record<Kind, string>> = {
  text: "= 'abc'",
  exact: '> 100',
  float: '> 100',
  moment: ">= '2024-05-31'",
  boolean: 'is true',
}

/** A condition that suits this schema, with two tests where it has columns for them. */
export function exampleFor({ fields }: Schema): string | undefined {
  const usable = fields.filter(({ name }) => !CONNECTIVES.test(name))
  const tests = [...new Set(Object.values(EXAMPLES))].flatMap(test => {
    const field = usable.find(each => 'physicalType' in each && EXAMPLES[kindOf(each) as Kind] === test)
    return field ? `${spellName(field.name)} ${test}` : []
  })
  return tests.slice(0, 2).join(' and ') || (usable[0] && `${spellName(usable[0].name)} is not null`)
}
