// From the `filter` option to a condition, checked against the schema.

import { type Box, isBox } from '../format/box.js'
import { childrenOf, type Field, isPrimitive, isText } from '../format/fields.js'
import { afterPrefix } from '../format/order.js'
import { describe, invalidArgument, ParquetError, quote } from '../support/errors.js'
import { suggest } from '../support/suggest.js'
import type { Decimal } from '../table/decimal.js'
import type { ValueOptions } from '../table/scalars.js'
import type { Timestamp } from '../table/timestamp.js'
import { all, any, type Condition, not, type Test } from './condition.js'
import { complement, type KeySet, keysBetween, keysFrom, NO_KEYS, uniteAll } from './key-set.js'
import { operandKindOf, type Place } from './operands.js'
import { ColumnFinder, type Columns } from './projection.js'

export type Operand =
  | null
  | boolean
  | number
  | bigint
  | string
  | Uint8Array
  | Date
  | Timestamp
  | Decimal
  | { months: number; days: number; milliseconds: number }

export interface Comparisons {
  $eq?: Operand
  $ne?: Operand
  $lt?: Operand
  $lte?: Operand
  $gt?: Operand
  $gte?: Operand
  $in?: readonly Operand[]
  $nin?: readonly Operand[]
  $startsWith?: string | Uint8Array
  $intersectsBox?: Box | readonly number[]
  $not?: Comparisons
}

/** Column names and dotted paths with what they must hold. Sibling keys all apply. */
export interface Filter {
  $and?: readonly Filter[]
  $or?: readonly Filter[]
  $not?: Filter
  [column: string]: Operand | Comparisons | Filter | readonly Filter[] | undefined
}

const MAX_DEPTH = 100

const RANGES: Record<string, (place: Place) => KeySet> = {
  $lt: ({ from }) => complement(keysFrom(from)),
  $lte: ({ to }) => complement(keysFrom(to)),
  $gt: ({ to }) => keysFrom(to),
  $gte: ({ from }) => keysFrom(from),
}
const OPERATORS = ['$eq', '$ne', ...Object.keys(RANGES), '$in', '$nin', '$startsWith', '$intersectsBox', '$not']
const CONNECTIVES = ['$and', '$or', '$not']

/** Made by a literal or by JSON.parse, in any realm; an instance of a class is an operand. */
function isLiteral(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false
  const prototype = Object.getPrototypeOf(value)
  return prototype === null || Object.getPrototypeOf(prototype) === null
}

function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw new ParquetError('LIMIT_EXCEEDED', `The filter nests deeper than ${MAX_DEPTH} levels.`)
}

/** Compiles what a filter asks of one column. */
class ColumnCompiler {
  /** Matches nothing. */
  readonly #blank: Test
  readonly #options: ValueOptions

  constructor(blank: Test, options: ValueOptions) {
    this.#blank = blank
    this.#options = options
  }

  compile(value: unknown, depth: number): Condition {
    checkDepth(depth)
    const isInterval = this.#blank.field.type === 'interval' && isLiteral(value) && 'months' in value
    if (!isLiteral(value) || isInterval) return this.#oneOf([value])
    const entries = Object.entries(value)
    if (entries.length === 0) this.#fail('The filter has no operator for this column.')
    return all(entries.map(([operator, operand]) => this.#operator(operator, operand, depth)))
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
    if (operator === '$startsWith') return { ...this.#blank, keys: this.#withPrefix(operand) }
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
    const places = Array.from(operands, operand => this.#place(operand))
    const keys = uniteAll(places.map(place => (place ? keysBetween(place.from, place.to) : NO_KEYS)))
    return { ...this.#blank, keys, matchesNull: operands.includes(null), matchesNaN: operands.includes(Number.NaN) }
  }

  #meeting(box: unknown): Test {
    const { type } = this.#blank.field
    if (type !== 'geometry' && type !== 'geography')
      this.#fail(`$intersectsBox needs geometry or geography, and this column is of type ${type}.`)
    if (!isBox(box))
      this.#fail(
        `Expected [xmin, ymin, xmax, ymax] with ymin up to ymax for $intersectsBox, but received ${describe(box)}.`,
      )
    return { ...this.#blank, keys: complement(NO_KEYS), box: [...box] }
  }

  #withPrefix(operand: unknown): KeySet {
    const { field } = this.#blank
    if (!isText(field) && field.type !== 'binary')
      this.#fail(`$startsWith needs text or bytes, and this column is of type ${field.type}.`)
    const prefix = this.#place(operand)?.from as Uint8Array | undefined
    return prefix
      ? keysBetween(prefix, afterPrefix(prefix))
      : this.#fail('Expected a prefix for $startsWith, but received null.')
  }

  /** Undefined for null and NaN, which have no place in any order. */
  #place(operand: unknown): Place | undefined {
    const { field } = this.#blank
    if (operand === null) return undefined
    if (!isPrimitive(field)) this.#fail(`A ${field.type} can only be compared with null.`)
    const kind = operandKindOf(field, this.#options)
    if (Number.isNaN(operand) && kind.place(0)) return undefined
    const place = operand === undefined ? undefined : kind.place(operand)
    const advice = Array.isArray(operand) ? ' Use $in for a choice of values.' : ''
    return (
      place ??
      this.#fail(
        `Expected ${kind.expected} to compare with type ${field.type}, but received ${describe(operand)}.${advice}`,
      )
    )
  }

  #fail(reason: string): never {
    throw new ParquetError('INVALID_ARGUMENT', reason, { column: this.#blank.name })
  }
}

/** The field at the dotted `path` below `field`, and the definition level at which it is not null. */
function descend(field: Field, path: string, outerLevel: number): Pick<Test, 'field' | 'level' | 'path'> | undefined {
  const level = outerLevel + +field.nullable
  if (path === field.name) return { field, level, path: [field.name] }
  if (field.type !== 'struct' || !path.startsWith(`${field.name}.`)) return undefined
  const found = field.fields.map(child => descend(child, path.slice(field.name.length + 1), level))
  const inner = found.find(Boolean)
  return inner && { ...inner, path: [field.name, ...inner.path] }
}

export function compileFilter(filter: unknown, footer: Columns, options: ValueOptions): Condition {
  const finder = new ColumnFinder(footer)

  const blankTest = (name: string): Test => {
    if (name.startsWith('$') && !footer.leaves.some(leaf => leaf.path[0] === name.split('.')[0])) {
      throw new ParquetError(
        'INVALID_ARGUMENT',
        `There is no operator ${quote(name)} for joining filters. ${suggest(name, CONNECTIVES)}`,
      )
    }
    const { root, leaves } = finder.find(name)
    const found = descend(root, name, 0)
    if (!found)
      throw new ParquetError('INVALID_ARGUMENT', 'A filter reaches into groups, but not into lists or maps.', {
        column: name,
      })
    return { kind: 'test', name, ...found, leaf: leaves[0], keys: NO_KEYS, matchesNull: false, matchesNaN: false }
  }

  const compile = (value: unknown, depth: number): Condition => {
    checkDepth(depth)
    if (!isLiteral(value)) throw invalidArgument('a filter', 'an object', value)
    return all(
      Object.entries(value).map(([key, inner]) => {
        if (!CONNECTIVES.includes(key)) return new ColumnCompiler(blankTest(key), options).compile(inner, depth)
        if (key === '$not') return not(compile(inner, depth + 1))
        if (!Array.isArray(inner)) throw invalidArgument(key, 'an array of filters', inner)
        return (key === '$and' ? all : any)(Array.from(inner, part => compile(part, depth + 1)))
      }),
    )
  }
  return compile(filter, 0)
}
