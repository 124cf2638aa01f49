// From a condition's syntax to a filter, by SQL's logic of three values.
//
// A filter's $not keeps exactly the other rows, nulls among them. In SQL a test of a null is neither true nor false. So
// each part is translated for one outcome: to the rows for which it is true, or to those for which it is false.
import { type Comparisons, Decimal, type Filter, type Operand, type Schema } from '../../index.js'
import { typeName } from '../fields.js'
import { quote } from '../text.js'
import { exactMatches, isName, matchesOf, type Subject, subjectOf } from './columns.js'
import { ConditionError } from './error.js'
import { comparisonsOfLike } from './like.js'
import { isNull, kindOf, operandOf, type TextOptions } from './operands.js'
import type { Order, Syntax, Term } from './syntax.js'

type Of<Kind> = Extract<Syntax, { kind: Kind }>

const OPERATORS = { '<': '$lt', '<=': '$lte', '>': '$gt', '>=': '$gte' } as const
const MIRRORED = { '=': '=', '<': '>', '<=': '>=', '>': '<', '>=': '<=' } as const
const OPPOSITE = { '<': '>=', '<=': '>', '>': '<=', '>=': '<' } as const
const NO_ROWS: Filter = { $or: [] }

/** Where a value is expected, these are values even if a column has that name. */
export const VALUE_WORDS = /^(null|true|false|nan|inf|infinity)$/i
const isValueWord = ({ kind, text }: Term): boolean => kind === 'word' && VALUE_WORDS.test(text)

const isNumber = (operand: Operand): boolean =>
  typeof operand === 'number' || typeof operand === 'bigint' || operand instanceof Decimal

/** As in IEEE 754, a comparison with NaN is false and not unknown, so its negation keeps NaN. */
function inOrder({ name, field }: Subject, sign: Order, operand: Operand, outcome: boolean): Filter {
  const range = { [name]: { [OPERATORS[outcome ? sign : OPPOSITE[sign]]]: operand } }
  const mayBeNaN = field ? kindOf(field) === 'float' : isNumber(operand)
  return mayBeNaN && !outcome ? { $or: [range, { [name]: Number.NaN }] } : range
}

export class Translator {
  readonly #schema: Schema
  readonly #options: TextOptions

  constructor(schema: Schema, options: TextOptions) {
    this.#schema = schema
    this.#options = options
  }

  /** The rows for which `syntax` has this outcome. */
  rowsWhere(syntax: Syntax, outcome: boolean): Filter {
    switch (syntax.kind) {
      case 'not':
        return this.rowsWhere(syntax.part, !outcome)
      case 'and':
      case 'or': {
        const parts = syntax.parts.map(part => this.rowsWhere(part, outcome))
        return (syntax.kind === 'and') === outcome ? { $and: parts } : { $or: parts }
      }
      case 'compare':
        return this.#compare(syntax, outcome)
      case 'in':
        return this.#among(syntax, outcome)
      case 'like':
        return this.#like(syntax, outcome)
      case 'is':
        return this.#is(syntax, outcome)
      case 'bare':
        return { [this.#boolean(syntax.column).name]: outcome }
    }
  }

  #is({ column, value }: Of<'is'>, outcome: boolean): Filter {
    const { name, field } = typeof value === 'boolean' ? this.#boolean(column) : subjectOf(this.#schema, column)
    if (Number.isNaN(value) && field && kindOf(field) !== 'float')
      throw new ConditionError(`${quote(name)} is of type ${typeName(field)}, which has no NaN.`, column)
    return { [name]: outcome ? value : { $ne: value } }
  }

  #boolean(term: Term): Subject {
    const subject = subjectOf(this.#schema, term)
    const { name, field } = subject
    if (!field || field.type === 'boolean') return subject
    throw new ConditionError(
      `${quote(name)} is of type ${typeName(field)}, not boolean. Compare it with a value.`,
      term,
    )
  }

  #refuseColumn(term: Term): void {
    if (isValueWord(term) || exactMatches(this.#schema, term).length === 0) return
    const reason = `${quote(term.text)} is a column, and a column can only be compared with a value. Put text in single quotes.`
    throw new ConditionError(reason, term)
  }

  #operand(subject: Subject, term: Term): Operand {
    this.#refuseColumn(term)
    return operandOf(subject, term, this.#options)
  }

  #compare({ left, sign: written, right }: Of<'compare'>, outcome: boolean): Filter {
    const isColumn = (term: Term): boolean => matchesOf(this.#schema, term).length > 0
    const mayBeValue = !isName(left) || isValueWord(left) || left.kind === 'quoted'
    const isMirrored = mayBeValue && !isColumn(left) && (isColumn(right) || (!isName(left) && isName(right)))
    const [column, sign, value] = isMirrored ? [right, MIRRORED[written], left] : [left, written, right]
    const subject = subjectOf(this.#schema, column)
    if (isNull(value))
      throw new ConditionError('No comparison with null is ever true. Write "is null" or "is not null".', value)
    const operand = this.#operand(subject, value)
    if (sign === '=') return { [subject.name]: outcome ? operand : { $nin: [operand, null] } }
    if (Number.isNaN(operand))
      throw new ConditionError('No number is above or below NaN. Write "is nan" or "is not nan".', value)
    return inOrder(subject, sign, operand, outcome)
  }

  #among({ column, choices }: Of<'in'>, outcome: boolean): Filter {
    const subject = subjectOf(this.#schema, column)
    const operands = choices.filter(choice => !isNull(choice)).map(choice => this.#operand(subject, choice))
    if (outcome) return { [subject.name]: { $in: operands } }
    // No value is known to differ from a null in the list.
    return operands.length < choices.length ? NO_ROWS : { [subject.name]: { $nin: [...operands, null] } }
  }

  #like(syntax: Of<'like'>, outcome: boolean): Filter {
    const { column, pattern } = syntax
    const { name, field } = subjectOf(this.#schema, column)
    if (field && !['string', 'enum', 'json', 'binary'].includes(field.type))
      throw new ConditionError(`"like" needs text, and ${quote(name)} is of type ${typeName(field)}.`, column)
    if (pattern.kind !== 'text' && pattern.kind !== 'quoted')
      throw new ConditionError("Expected a pattern in single quotes, such as 'abc%'.", pattern)
    this.#refuseColumn(pattern)
    const takesBytes = kindOf(field, this.#options) === 'bytes'
    const matching: Comparisons = comparisonsOfLike(syntax, part =>
      takesBytes ? new TextEncoder().encode(part) : part,
    )
    return { [name]: outcome ? matching : { $ne: null, $not: matching } }
  }
}
