// The options of a write, checked against its fields.

import type { Field } from '../../format/fields.js'
import { type FileSchema, isInList, type Leaf, leafName, parseSchema } from '../../format/schema.js'
import { toSchemaElements } from '../../format/schema-elements.js'
import type { SchemaElement } from '../../format/structs.js'
import { ColumnFinder } from '../../plan/projection.js'
import { ParquetError } from '../../support/errors.js'
import type { ColumnPlan } from '../encode/chunk-writer.js'
import { defaultEncodings, encodingsNamed } from '../encode/encodings.js'
import { orderingToWrite } from '../encode/statistics.js'
import type { WriteOptions } from '../options.js'
import { checkVariants } from '../schema/check-variants.js'

export interface SortedLeaf {
  leaf: Leaf
  descending: boolean
  nullsFirst: boolean
}

export interface Layout extends FileSchema {
  elements: SchemaElement[]
  /** One for each leaf. */
  columns: ColumnPlan[]
  sortKeys: SortedLeaf[]
}

const unfit = (reason: string, column: string): ParquetError => new ParquetError('INVALID_ARGUMENT', reason, { column })

function sortedLeavesOf(finder: ColumnFinder, { sortBy = [] }: WriteOptions): SortedLeaf[] {
  return sortBy.map(key => {
    const { column, descending = false, nullsFirst = false } = typeof key === 'string' ? { column: key } : key
    const [leaf] = finder.find(column).leaves
    if (leafName(leaf) !== column || isInList(leaf) || !orderingToWrite(leaf.field)) {
      throw unfit('sortBy needs a column with one ordered value for each row.', column)
    }
    return { leaf, descending, nullsFirst }
  })
}

function encodingsOf(finder: ColumnFinder, { schema, leaves }: FileSchema, { encodings }: WriteOptions): number[][] {
  if (encodings === 'compact' || Array.isArray(encodings)) {
    return leaves.map(({ field }) => {
      const allowed = encodingsNamed(encodings, field)
      return allowed.length > 0 ? allowed : encodingsNamed(['plain'], field)
    })
  }
  const chosen = schema.fields.flatMap(field => defaultEncodings(field))
  for (const [column, names] of Object.entries(encodings ?? {})) {
    for (const { index, field } of finder.find(column).leaves) {
      chosen[index] = encodingsNamed(names, field)
      if (chosen[index].length === 0)
        throw unfit(`The encoding ${names} is not defined for type ${field.type}.`, column)
    }
  }
  return chosen
}

export function layOut(fields: Field[], options: WriteOptions): Layout {
  checkVariants(fields)
  const elements = toSchemaElements(fields)
  const parsed = parseSchema(elements, Number.POSITIVE_INFINITY)
  const { schema, leaves } = parsed
  const finder = new ColumnFinder({ schema, leaves, leafOf: field => parsed.leafOf.get(field) as Leaf })
  const withBloomFilter = new Set(options.bloomFilters?.flatMap(column => finder.find(column).leaves))
  for (const leaf of withBloomFilter) {
    if (leaf.field.type === 'boolean') throw unfit('A boolean column cannot have a Bloom filter.', leafName(leaf))
  }
  const encodings = encodingsOf(finder, parsed, options)
  const columns = leaves.map(leaf => ({
    leaf,
    encodings: encodings[leaf.index],
    hasBloomFilter: withBloomFilter.has(leaf),
  }))
  return { ...parsed, elements, columns, sortKeys: sortedLeavesOf(finder, options) }
}
