// The columns that a condition may name.
import type { Field, Schema } from '../../index.js'
import { suggest } from '../../support/suggest.js'
import { quote } from '../text.js'
import { ConditionError } from './error.js'
import type { Term } from './syntax.js'

export interface Subject {
  /** As a filter spells it. */
  name: string
  /** Undefined in a Variant, where each value has a type of its own. */
  field: Field | undefined
}

/** A filter reads these keys as operators. */
export const CONNECTIVES = /^\$(and|or|not)$/

const isVariant = (field: Field): boolean => field.type === 'struct' && field.annotation === 'variant'
const folded = (name: string): string => name.normalize().toLowerCase()

function subjectsOf(name: string, field: Field): Subject[] {
  if (isVariant(field)) return [{ name, field: undefined }]
  const members = field.type === 'struct' ? field.fields : []
  return [{ name, field }, ...members.flatMap(member => subjectsOf(`${name}.${member.name}`, member))]
}

/** What `path` may mean at or below `field`, if names are compared in the given form. `name` is that of the field. */
function matchesIn(field: Field, name: string, path: string[], form: (name: string) => string): Subject[] {
  if (isVariant(field)) return [{ name: [name, ...path].join('.'), field: undefined }]
  if (path.length === 0) return [{ name, field }]
  if (field.type === 'struct') return matchesAmong(field.fields, `${name}.`, path, form)
  if (field.type !== 'map') return []
  // Below values that are groups, the key ends at the first dot.
  const keySteps = 'physicalType' in field.value ? path.length : 1
  return matchesIn(field.value, [name, ...path.slice(0, keySteps)].join('.'), path.slice(keySteps), form)
}

function matchesAmong(fields: Field[], prefix: string, path: string[], form: (name: string) => string): Subject[] {
  return fields.flatMap(field => {
    const stepCount = field.name.split('.').length
    const isNamed = form(path.slice(0, stepCount).join('.')) === form(field.name)
    return isNamed ? matchesIn(field, prefix + field.name, path.slice(stepCount), form) : []
  })
}

export const isName = ({ kind }: Term): boolean => ['word', 'name', 'quoted', 'path'].includes(kind)

/** The columns that are spelt just so. */
export const exactMatches = ({ fields }: Schema, term: Term): Subject[] =>
  isName(term) ? matchesAmong(fields, '', term.text.split('.'), String) : []

/** Another letter case counts only where no column is spelt just so. */
export function matchesOf(schema: Schema, term: Term): Subject[] {
  const exact = exactMatches(schema, term)
  return exact.length > 0 || !isName(term) ? exact : matchesAmong(schema.fields, '', term.text.split('.'), folded)
}

function reasonForNone(schema: Schema, term: Term): string {
  if (!isName(term)) return `Expected a column, but found the value ${quote(term.text)}.`
  const all = schema.fields.flatMap(field => subjectsOf(field.name, field))
  const list = all.find(({ name, field }) => field?.type === 'list' && term.text.startsWith(`${name}.`))
  if (list) return `${quote(list.name)} is a list. To test its elements, write the filter as JSON, with $some.`
  const names = all.map(({ name }) => name)
  return `There is no column ${quote(term.text)}. ${suggest(term.text, names)}`
}

export function subjectOf(schema: Schema, term: Term): Subject {
  const matches = matchesOf(schema, term)
  if (matches.length === 0) throw new ConditionError(reasonForNone(schema, term), term)
  // One name in quotes, such as "a.b", is the column of that name before it is a path.
  const whole = schema.fields.filter(({ name }) => term.kind !== 'path' && name === term.text)
  const [subject, ...others] = whole.length === 1 ? subjectsOf(term.text, whole[0]).slice(0, 1) : matches
  if (others.length > 0) {
    const names = matches.map(({ name }) => quote(name)).join(', ')
    throw new ConditionError(`${quote(term.text)} could be any of several columns: ${names}.`, term)
  }
  if (CONNECTIVES.test(subject.name)) throw new ConditionError('No filter can name a column that is called so.', term)
  return subject
}
