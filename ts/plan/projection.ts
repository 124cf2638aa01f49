// From the `columns` option to the fields of a result.

import { childrenOf, type Field, hasAnnotation, isPrimitive, memberOf, primitivesOf } from '../format/fields.js'
import type { Footer } from '../format/footer.js'
import { type Leaf, leafName } from '../format/schema.js'
import { ParquetError, quote } from '../support/errors.js'
import { suggest } from '../support/suggest.js'

/** A name, a dotted path, a path as an array, or the position of a top-level column. */
export type ColumnSelector = string | readonly string[] | number

function addTo<Item>(groups: Map<string, Item[]>, key: string, item: Item): void {
  const group = groups.get(key)
  if (group) group.push(item)
  else groups.set(key, [item])
}

/** An array is matched step by step, and a string by its dots, which may also be within a name. */
const keyOf = (selector: string | readonly string[]): string =>
  typeof selector === 'string' ? `.${selector}` : JSON.stringify(selector)

function indexByPrefix(leaves: Leaf[], pathOf: (leaf: Leaf) => string[]): Map<string, Leaf[]> {
  const index = new Map<string, Leaf[]>()
  for (const leaf of leaves) {
    const prefix: string[] = []
    for (const step of pathOf(leaf)) {
      prefix.push(step)
      addTo(index, keyOf(prefix), leaf)
      addTo(index, keyOf(prefix.join('.')), leaf)
    }
  }
  return index
}

/** What follows `name` at the start of a path. In a dotted path, the name may span several steps. */
function stepsAfter(name: string, steps: readonly string[], isDotted: boolean): string[] | undefined {
  const own = isDotted ? name.split('.') : [name]
  return own.every((step, index) => step === steps[index]) ? steps.slice(own.length) : undefined
}

/** For a path to a shredded member of a variant: the variant, its metadata, and the member's columns. */
function shreddedPath(field: Field, steps: readonly string[], isDotted: boolean, variant?: Field): Field[] | undefined {
  if (steps.length === 0) return variant && [variant, memberOf(variant, 'metadata') as Field, ...primitivesOf(field)]
  const owner = variant ?? (field.type === 'struct' && field.annotation === 'variant' ? field : undefined)
  const holder = owner ? memberOf(field, 'typed_value') : field
  if (holder?.type === 'list') return shreddedPath(holder.element, steps, isDotted, owner)
  for (const child of holder ? childrenOf(holder) : []) {
    const rest = stepsAfter(child.name, steps, isDotted)
    const found = rest && shreddedPath(child, rest, isDotted, owner)
    if (found) return found
  }
  return undefined
}

export type Columns = Pick<Footer, 'schema' | 'leaves' | 'leafOf'>

/** Finds columns by the names that users give them. */
export class ColumnFinder {
  readonly #footer: Columns
  readonly #byName = new Map<string, Field[]>()
  readonly #indexes = new Map<Field, Map<string, Leaf[]>[]>()

  constructor(footer: Columns) {
    this.#footer = footer
    for (const field of footer.schema.fields) addTo(this.#byName, field.name, field)
  }

  /** The top-level field that `selector` reaches into, and the leaves that it covers there. */
  find(selector: ColumnSelector): { root: Field; leaves: Leaf[] } {
    const { fields } = this.#footer.schema
    if (typeof selector === 'number') {
      if (selector < fields.length) return { root: fields[selector], leaves: this.#leavesOf(fields[selector]) }
      throw new ParquetError(
        'UNKNOWN_COLUMN',
        `There is no column ${selector}: the file has ${fields.length}, counted from 0.`,
      )
    }
    const steps = typeof selector === 'string' ? selector.split('.') : selector
    // The longest name first, so that a top-level name with a dot wins over a path.
    for (let length = typeof selector === 'string' ? steps.length : 1; length > 0; length--) {
      const root = this.#named(steps.slice(0, length).join('.'))
      const leaves = root && (length === steps.length ? this.#leavesOf(root) : this.#leavesUnder(root, selector))
      if (root && leaves) return { root, leaves }
    }
    const column = steps.join('.')
    const choices = new Set([...this.#byName.keys(), ...this.#footer.leaves.map(leafName)])
    throw new ParquetError('UNKNOWN_COLUMN', `There is no such column. ${suggest(column, [...choices])}`, { column })
  }

  #named(name: string): Field | undefined {
    const found = this.#byName.get(name)
    if (found && found.length > 1) {
      throw new ParquetError(
        'AMBIGUOUS_COLUMN',
        `${found.length} columns are named ${quote(name)}. Ask for one by its position.`,
      )
    }
    return found?.[0]
  }

  #leavesUnder(root: Field, selector: string | readonly string[]): Leaf[] | undefined {
    let indexes = this.#indexes.get(root)
    if (!indexes) {
      const leaves = this.#leavesOf(root)
      indexes = [indexByPrefix(leaves, leaf => leaf.path), indexByPrefix(leaves, leaf => leaf.storedPath)]
      this.#indexes.set(root, indexes)
    }
    return indexes[0].get(keyOf(selector)) ?? indexes[1].get(keyOf(selector))
  }

  #leavesOf(field: Field): Leaf[] {
    return primitivesOf(field).map(primitive => this.#footer.leafOf(primitive))
  }
}

/** A map keeps its keys whenever a part of its values is wanted; its keys alone are a list. */
function prune(field: Field, wanted: Set<Field>): Field | undefined {
  if (isPrimitive(field)) return wanted.has(field) ? field : undefined
  if (field.type === 'struct') {
    const fields = field.fields.flatMap(child => prune(child, wanted) ?? [])
    if (fields.length === 0) return undefined
    // Some of the stored columns of a variant or a file are a plain group.
    const { annotation, ...plain } = field
    const keepsMeaning = annotation && (wanted.has(field) || primitivesOf(field).every(leaf => wanted.has(leaf)))
    return { ...(keepsMeaning ? field : plain), fields: Object.freeze(fields) as Field[] }
  }
  if (field.type === 'list') {
    const element = prune(field.element, wanted)
    return element && { ...field, element }
  }
  const { key, value, ...base } = field
  const prunedValue = prune(value, wanted)
  if (prunedValue) return { ...field, value: prunedValue }
  const element = prune(key, wanted)
  return element && { ...base, type: 'list', element }
}

function findShredded(
  { schema }: Columns,
  roots: Field[],
  selector: ColumnSelector,
): { root: Field; parts: Field[] } | undefined {
  if (typeof selector === 'number') return undefined
  const isDotted = typeof selector === 'string'
  for (const root of roots) {
    const steps = stepsAfter(root.name, isDotted ? selector.split('.') : selector, isDotted)
    const parts = steps && shreddedPath(root, steps, isDotted)
    // A top-level name with a dot wins over a path.
    if (parts && !schema.fields.some(field => field.name === selector)) return { root, parts }
  }
  return undefined
}

/** Top-level fields come in the order asked for, and nested ones in the file's. */
export function project(footer: Columns, selectors: readonly ColumnSelector[] | undefined): Field[] {
  if (!selectors) return footer.schema.fields
  const finder = new ColumnFinder(footer)
  const withVariants = footer.schema.fields.filter(field => hasAnnotation(field, 'variant'))
  const roots = new Set<Field>()
  const wanted = new Set<Field>()
  for (const selector of selectors) {
    const shredded = findShredded(footer, withVariants, selector)
    if (shredded) {
      roots.add(shredded.root)
      for (const part of shredded.parts) wanted.add(part)
      continue
    }
    const { root, leaves } = finder.find(selector)
    roots.add(root)
    for (const leaf of leaves) wanted.add(leaf.field)
  }
  return [...roots].flatMap(root => prune(root, wanted) ?? [])
}
