// The statistics of an `add` action, from the footer of a file that we wrote. A bound that some reader could take for
// narrower than it is, or could not parse, is left out.
import {
  childrenOf,
  type Field,
  groupAnnotationOf,
  isPrimitive,
  type PrimitiveField,
} from '../../../../format/fields.js'
import type { Footer } from '../../../../format/footer.js'
import { floorDivide } from '../../../../format/numbers.js'
import { compareKeys, type Key, keyReader, orderingOf } from '../../../../format/order.js'
import type { Leaf } from '../../../../format/schema.js'
import { sum } from '../../../../support/sum.js'
import { Decimal } from '../../../../table/decimal.js'
import { MILLISECONDS_PER_DAY } from '../../../../table/timestamp.js'
import { fileFieldsOf, storedFields } from './definition.js'
import { type Definition, propertyOf, supports } from './features.js'
import { sameName } from './types.js'

const DEFAULT_INDEXED_COLUMNS = 32

/** Each is JSON, since a long or a decimal would not survive as a JavaScript number. */
type Facts = Partial<Record<'minValues' | 'maxValues' | 'nullCount', string>>

const isPlainStruct = (field: Field): boolean => field.type === 'struct' && !groupAnnotationOf(field)

/** A list, a map or a variant counts as one column. */
const pathsOf = (fields: Field[]): string[][] =>
  fields.flatMap(field =>
    isPlainStruct(field) ? pathsOf(childrenOf(field)).map(path => [field.name, ...path]) : [[field.name]],
  )

/** Of a list such as "a, b.c, `d.e`". */
function parseColumnList(text: string): string[][] {
  const paths: string[][] = [[]]
  for (const [token, quoted] of text.matchAll(/`((?:[^`]|``)*)`|,|[^\s.,`]+/g)) {
    if (token === ',') paths.push([])
    else paths[paths.length - 1].push(quoted?.replaceAll('``', '`') ?? token)
  }
  return paths.filter(path => path.length > 0)
}

/** The stored paths, as JSON, of the columns that get statistics. */
function indexedColumns(table: Definition): Set<string> {
  const fields = fileFieldsOf(table)
  const [logical, stored] = [pathsOf(fields), pathsOf(storedFields(table, fields))]
  const listed = propertyOf(table, 'delta.dataSkippingStatsColumns')
  const chosen = listed === undefined ? undefined : parseColumnList(listed)
  const count = Number(propertyOf(table, 'delta.dataSkippingNumIndexedCols') ?? DEFAULT_INDEXED_COLUMNS)
  // The columns that a table is clustered by must have them, wherever they stand.
  const isIndexed = (path: string[], index: number): boolean =>
    supports(table, 'clustering') ||
    (chosen?.some(above => above.every((step, at) => sameName(step, path[at] ?? ''))) ?? (count < 0 || index < count))
  return new Set(stored.filter((_, index) => isIndexed(logical[index], index)).map(path => JSON.stringify(path)))
}

/** Undefined outside the years 1 to 9999. */
function isoText(milliseconds: number): string | undefined {
  const text = new Date(milliseconds).toJSON()
  return text && /^(?!0000)\d/.test(text) ? text : undefined
}

function textOf(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes)
  } catch {
    return undefined
  }
}

/** The footer has cut long text already, and rounded its maximum up. */
function boundJson(field: PrimitiveField, key: Key, isMax: boolean): string | undefined {
  if (field.type === 'string') return JSON.stringify(textOf(key as Uint8Array))
  if (field.type === 'decimal') return String(new Decimal(key as bigint, field.scale))
  if (field.type.startsWith('int')) return String(key)
  if (field.type === 'date') return JSON.stringify(isoText(Number(key) * MILLISECONDS_PER_DAY)?.slice(0, 10))
  if (field.type === 'timestamp') {
    const text = isoText(Number(floorDivide((key as bigint) + (isMax ? 999n : 0n), 1000n)))
    return JSON.stringify(field.utc ? text : text?.slice(0, -1))
  }
  if (typeof key !== 'number' || !Number.isFinite(key)) return undefined
  // A float gets every digit of its value as a double, so it is the same number in either width.
  if (Object.is(key, -0)) return '-0.0'
  return Number.isSafeInteger(key) ? `${key}.0` : key.toExponential()
}

/** A chunk with a NaN has no bounds, and so its file has none. */
function factsOfLeaf(footer: Footer, leaf: Leaf): Facts {
  const chunks = footer.rowGroups.map(({ rowCount }, rowGroup) => ({
    rowCount,
    ...footer.rawChunk(rowGroup, leaf).meta?.statistics,
  }))
  const nullCount = String(sum(chunks, chunk => chunk.nullCount as number))
  const filled = chunks.filter(chunk => chunk.nullCount !== chunk.rowCount)
  if (filled.length === 0 || filled.some(({ min, max }) => !min || !max)) return { nullCount }
  const keysOn = (side: 'min' | 'max'): Key[] =>
    filled
      .map(chunk => chunk[side] as Uint8Array)
      .map(bytes => keyReader(orderingOf(leaf.field), bytes)(0, bytes.length))
      .sort(compareKeys)
  const minValues = boundJson(leaf.field, keysOn('min')[0], false)
  const maxValues = boundJson(leaf.field, keysOn('max')[filled.length - 1], true)
  return minValues && maxValues ? { nullCount, minValues, maxValues } : { nullCount }
}

function factsOfGroup(footer: Footer, fields: Field[], above: string[], indexed: Set<string>): Facts {
  const members = fields.map((field): Facts => {
    const path = [...above, field.name]
    if (isPlainStruct(field)) return factsOfGroup(footer, childrenOf(field), path, indexed)
    return isPrimitive(field) && indexed.has(JSON.stringify(path)) ? factsOfLeaf(footer, footer.leafOf(field)) : {}
  })
  const objectOf = (kind: keyof Facts): string | undefined => {
    const entries = members.flatMap((facts, index) =>
      facts[kind] ? `${JSON.stringify(fields[index].name)}:${facts[kind]}` : [],
    )
    return entries.length > 0 ? `{${entries.join(',')}}` : undefined
  }
  return { minValues: objectOf('minValues'), maxValues: objectOf('maxValues'), nullCount: objectOf('nullCount') }
}

export function statisticsWriter(table: Definition): (footer: Footer) => string {
  const indexed = indexedColumns(table)
  return footer => {
    const {
      minValues = '{}',
      maxValues = '{}',
      nullCount = '{}',
    } = factsOfGroup(footer, footer.schema.fields, [], indexed)
    return `{"numRecords":${footer.rowCount},"minValues":${minValues},"maxValues":${maxValues},"nullCount":${nullCount}}`
  }
}
