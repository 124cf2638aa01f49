// From what a filter asks of one column to a condition, checked against the column's type.

import { isBox } from '../format/box.js'
import { childrenOf, groupAnnotationOf, isPrimitive, isText, primitivesOf } from '../format/fields.js'
import { afterPrefix } from '../format/order.js'
import { describe, invalidArgument, ParquetError, quote } from '../support/errors.js'
import { suggest } from '../support/suggest.js'
import { isRegExp } from '../support/validate.js'
import type { ValueOptions } from '../table/scalars.js'
import { ALWAYS, all, any, type Condition, isNever, NEVER, not, substitute, type Test } from './condition.js'
import { complement, type KeySet, keysBetween, keysFrom, NO_KEYS } from './key-set.js'
import { MAX_SORTED_OPERANDS, ValueList } from './lists/value-list.js'
import { keysOfPlaces, type OperandKind, operandKindOf, type Place } from './operands.js'
import type { Columns } from './projection.js'
import { memberMatcher } from './variant-matcher.js'

const MAX_DEPTH = 100

const RANGES: Record<string, (place: Place) => KeySet> = {
  $lt: ({ from }) => complement(keysFrom(from)),
  $lte: ({ to }) => complement(keysFrom(to)),
  $gt: ({ to }) => keysFrom(to),
  $gte: ({ from }) => keysFrom(from),
}
const OPERATORS = [
  '$eq',
  '$ne',
  ...Object.keys(RANGES),
  '$in',
  '$nin',
  '$startsWith',
  '$endsWith',
  '$contains',
  '$regex',
  '$some',
  '$hasKey',
  '$intersectsBox',
  '$not',
]
export const CONNECTIVES = ['$and', '$or', '$not']

/** Made by a literal or by JSON.parse, in any realm; an instance of a class is an operand. */
function isLiteral(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false
  const prototype = Object.getPrototypeOf(value)
  return prototype === null || Object.getPrototypeOf(prototype) === null
}

function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw new ParquetError('LIMIT_EXCEEDED', `The filter nests deeper than ${MAX_DEPTH} levels.`)
}

/** Joins the terms of a filter by `$and`, `$or` and `$not`. `compileTerm` gets every other key. */
export function compileTerms(
  filter: unknown,
  depth: number,
  compileTerm: (key: string, value: unknown, depth: number) => Condition,
): Condition {
  checkDepth(depth)
  if (!isLiteral(filter)) throw invalidArgument('a filter', 'an object', filter)
  return all(
    Object.entries(filter).map(([key, inner]) => {
      if (!CONNECTIVES.includes(key)) return compileTerm(key, inner, depth)
      if (key === '$not') return not(compileTerms(inner, depth + 1, compileTerm))
      if (!Array.isArray(inner)) throw invalidArgument(key, 'an array of filters', inner)
      return (key === '$and' ? all : any)(Array.from(inner, part => compileTerms(part, depth + 1, compileTerm)))
    }),
  )
}

/** Compiles what a filter asks of one column. */
export class ColumnCompiler {
  /** Matches nothing. */
  readonly #blank: Test
  readonly #columns: Columns
  readonly #options: ValueOptions
  #kind: OperandKind | undefined

  constructor(blank: Test, columns: Columns, options: ValueOptions) {
    this.#columns = columns
    this.#blank = blank
    this.#options = options
  }

  compile(value: unknown, depth: number): Condition {
    checkDepth(depth)
    if (groupAnnotationOf(this.#blank.field) === 'variant') return this.#compileMember(undefined, value, depth)
    const isInterval = this.#blank.field.type === 'interval' && isLiteral(value) && 'months' in value
    if (!isLiteral(value) || isInterval) return this.#oneOf([value])
    const { $options, ...operators } = value
    if ('$regex' in value) operators.$regex = this.#regexOf(value.$regex, $options)
    else if ('$options' in value) this.#fail('$options holds the flags of a $regex, and there is none.')
    const entries = Object.entries(operators)
    if (entries.length === 0) this.#fail('The filter has no operator for this column.')
    return all(entries.map(([operator, operand]) => this.#operator(operator, operand, depth)))
  }

  /** For the member at the dotted `path` below this column. Undefined if there is none. */
  compileAt(path: string, value: unknown, depth: number): Condition | undefined {
    const { field } = this.#blank
    if (field.type === 'map') return this.#compileEntry(path, value, depth)
    if (field.type !== 'struct') return undefined
    if (field.annotation === 'variant') return this.#compileMember(path, value, depth)
    const own = field.fields.findIndex(({ name }) => name === path)
    if (own >= 0) return this.#child(own).compile(value, depth)
    for (const [index, { name }] of field.fields.entries()) {
      const found =
        path.startsWith(`${name}.`) && this.#child(index).compileAt(path.slice(name.length + 1), value, depth)
      if (found) return found
    }
    return undefined
  }

  /** Without a `path`, for the Variant itself. */
  #compileMember(path: string | undefined, value: unknown, depth: number): Test {
    const matches = memberMatcher(
      path,
      value,
      { fail: reason => this.#fail(reason), checkDepth, regexOf: (source, flags) => this.#regexOf(source, flags) },
      depth,
    )
    const leaves = primitivesOf(this.#blank.field).map(leaf => this.#columns.leafOf(leaf))
    return { ...this.#decidedBy({ variant: { matches, path, wanted: value, leaves } }), matchesNull: matches(null) }
  }

  /** A key that the map lacks counts as null. Below values that are groups, the key ends at the first dot. */
  #compileEntry(path: string, value: unknown, depth: number): Condition | undefined {
    const [keys, values] = [this.#child(0), this.#child(1)]
    const dot = isPrimitive(values.#blank.field) ? -1 : path.indexOf('.')
    const wanted = dot < 0 ? values.compile(value, depth) : values.compileAt(path.slice(dot + 1), value, depth)
    if (!wanted) return undefined
    const key = dot < 0 ? path : path.slice(0, dot)
    const hasKey = keys.#oneOf([/^u?int\d/.test(keys.#blank.field.type) && /^-?\d+$/.test(key) ? BigInt(key) : key])
    const passesNull = !isNever(substitute(wanted, test => (test.matchesNull ? ALWAYS : NEVER)))
    return passesNull
      ? not(this.#decidedBy({ some: all([hasKey, not(wanted)]) }))
      : this.#decidedBy({ some: all([hasKey, wanted]) })
  }

  /** Of a struct or a map, names are those of its members. */
  #compileElement(value: unknown, depth: number): Condition {
    const { field } = this.#blank
    const hasMembers = field.type === 'map' || (field.type === 'struct' && field.annotation !== 'variant')
    if (!hasMembers || !isLiteral(value)) return this.compile(value, depth)
    const names = childrenOf(field).map(child => child.name)
    return compileTerms(value, depth, (key, inner, at) =>
      OPERATORS.includes(key)
        ? this.compile({ [key]: inner }, at)
        : (this.compileAt(key, inner, at) ??
          this.#fail(`The elements have no member ${quote(key)}. ${suggest(key, names)}`)),
    )
  }

  #child(index: number): ColumnCompiler {
    const { field: parent, name, path, level } = this.#blank
    const field = childrenOf(parent)[index]
    const isMember = parent.type === 'struct'
    const blank = {
      ...this.#blank,
      name: isMember ? `${name}.${field.name}` : name,
      path: [...path, field.name],
      field,
      leaf: this.#columns.leafOf(primitivesOf(field)[0]),
      level: level + +!isMember + +field.nullable,
    }
    return new ColumnCompiler(blank, this.#columns, this.#options)
  }

  #decidedBy(rule: Pick<Test, 'among' | 'box' | 'pattern' | 'some' | 'variant'>): Test {
    return { ...this.#blank, keys: complement(NO_KEYS), ...rule }
  }

  #operator(operator: string, operand: unknown, depth: number): Condition {
    const { field, name } = this.#blank
    if (operator === '$not') return not(this.compile(operand, depth + 1))
    if (operator === '$ne' || operator === '$nin')
      return not(this.#operator(operator === '$ne' ? '$eq' : '$in', operand, depth))
    if (operator === '$eq') return this.#oneOf([operand])
    if (operator === '$in') {
      return Array.isArray(operand)
        ? this.#oneOf(operand)
        : this.#fail(`Expected an array for $in or $nin, but received ${describe(operand)}.`)
    }
    if (operator === '$startsWith') {
      const prefix = this.#partOfText(operator, operand)
      return { ...this.#blank, keys: keysBetween(prefix, afterPrefix(prefix)) }
    }
    if (operator === '$contains' || operator === '$endsWith')
      return this.#decidedBy({
        pattern: { part: this.#partOfText(operator, operand), isAtEnd: operator === '$endsWith' },
      })
    if (operator === '$regex') {
      if (!isText(field) && field.type !== 'binary')
        this.#fail(`$regex needs text, and this column is of type ${field.type}.`)
      return this.#decidedBy({ pattern: { regex: operand as RegExp } })
    }
    if (operator === '$some' || operator === '$hasKey') {
      const kind = operator === '$some' ? 'list' : 'map'
      if (field.type !== kind) this.#fail(`${operator} needs a ${kind}, and this column is of type ${field.type}.`)
      return this.#decidedBy({
        some: this.#child(0).#compileElement(operator === '$some' ? operand : { $eq: operand }, depth + 1),
      })
    }
    if (operator === '$intersectsBox') return this.#meeting(operand)
    if (!Object.hasOwn(RANGES, operator)) {
      const isField = childrenOf(field).some(child => child.name === operator)
      const advice = isField
        ? `Write ${quote(`${name}.${operator}`)} to reach into the group.`
        : suggest(operator, OPERATORS)
      this.#fail(`There is no operator ${quote(operator)}. ${advice}`)
    }
    if (['interval', 'geometry', 'geography'].includes(field.type))
      this.#fail(`Values of type ${field.type} have no order.`)
    const place = this.#place(operand)
    return place ? { ...this.#blank, keys: RANGES[operator](place) } : this.#blank
  }

  #oneOf(operands: unknown[]): Test {
    const { field } = this.#blank
    const place = (operand: unknown): Place | undefined => this.#place(operand)
    const [matchesNull, matchesNaN] = [operands.includes(null), operands.includes(Number.NaN)]
    if (operands.length <= MAX_SORTED_OPERANDS || !isPrimitive(field) || field.type === 'null')
      return { ...this.#blank, keys: keysOfPlaces(Array.from(operands, place)), matchesNull, matchesNaN }
    const among = new ValueList(field, operands, place, !!operandKindOf(field, this.#options).takesText)
    return { ...this.#decidedBy({ among }), matchesNull, matchesNaN }
  }

  #meeting(box: unknown): Test {
    const { type } = this.#blank.field
    if (type !== 'geometry' && type !== 'geography')
      this.#fail(`$intersectsBox needs geometry or geography, and this column is of type ${type}.`)
    if (!isBox(box))
      this.#fail(
        `Expected [xmin, ymin, xmax, ymax] with ymin up to ymax for $intersectsBox, but received ${describe(box)}.`,
      )
    return this.#decidedBy({ box: [...box] })
  }

  #partOfText(operator: string, operand: unknown): Uint8Array {
    const { field } = this.#blank
    if (!isText(field) && field.type !== 'binary')
      this.#fail(`${operator} needs text or bytes, and this column is of type ${field.type}.`)
    const part = this.#place(operand)?.from as Uint8Array | undefined
    return (
      part ??
      this.#fail(`Expected ${operator === '$startsWith' ? 'a prefix' : 'text'} for ${operator}, but received null.`)
    )
  }

  /** With its own flags and those of `$options`, but without the two that make one match depend on the one before. */
  #regexOf(source: unknown, flags: unknown): RegExp {
    if (!isRegExp(source) && typeof source !== 'string')
      this.#fail(`Expected a RegExp or text for $regex, but received ${describe(source)}.`)
    try {
      const added = new RegExp('', flags as string | undefined).flags
      const allFlags = new Set(isRegExp(source) ? source.flags + added : added)
      return new RegExp(source, [...allFlags].join('').replace(/[gy]/g, ''))
    } catch (error) {
      return this.#fail(`The $regex is not valid. ${(error as Error).message}.`)
    }
  }

  /** Undefined for null and NaN, which have no place in any order. */
  #place(operand: unknown): Place | undefined {
    const { field } = this.#blank
    if (operand === null) return undefined
    if (!isPrimitive(field)) this.#fail(`A ${field.type} can only be compared with null.`)
    this.#kind ??= operandKindOf(field, this.#options)
    const kind = this.#kind
    if (Number.isNaN(operand) && kind.place(0)) return undefined
    const place = operand === undefined ? undefined : kind.place(operand)
    if (place) return place
    const advice = Array.isArray(operand)
      ? ' Use $in for a choice of values.'
      : isRegExp(operand)
        ? ' Use $regex for a pattern.'
        : ''
    return this.#fail(
      `Expected ${kind.expected} to compare with type ${field.type}, but received ${describe(operand)}.${advice}`,
    )
  }

  #fail(reason: string): never {
    throw new ParquetError('INVALID_ARGUMENT', reason, { column: this.#blank.name })
  }
}
