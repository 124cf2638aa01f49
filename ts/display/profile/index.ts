// What a column holds, for `marquetry stats` and the viewer.
import type { Dataset, Field, ParquetError, ParquetFile, ReadOptions } from '../../index.js'
import { type Pass, summarizeStream } from './streamed.js'
import { type Summary, summarize } from './summary.js'
import { findTarget, type Target, targetsOf, visitValues } from './targets.js'

export type { Bin } from './summary.js'
export { findTarget, type Target, targetsOf }

type Input = ParquetFile | Dataset

export interface ProfileOptions extends Pick<ReadOptions, 'filter' | 'signal' | 'onProgress'> {
  /** What the distinct values may take. Past it, the column is read again, and the progress starts again. */
  memoryBytes?: number
}

export interface ColumnProfile extends Summary {
  /** Such as `total`, `place.city`, `tags[]` or `items[].sku`. */
  column: string
  /** The type of `min`, `max`, `histogram` and `commonest`. */
  field: Field
  /** Those that pass the filter. Within a list or a map, `values` and `nulls` count elements, and so have another sum. */
  rows: number
  /** What the figures after `nulls` describe. A struct, Variant, interval or geometry has none of them. */
  describes: 'values' | 'lengths' | 'nothing'
}

const MEMORY_BYTES = 2 ** 29
const UNORDERED = ['struct', 'interval', 'geometry', 'geography', 'null']

function describedBy({ type }: Field): ColumnProfile['describes'] {
  if (type === 'list' || type === 'map') return 'lengths'
  return UNORDERED.includes(type) ? 'nothing' : 'values'
}

/** Any one leaf has the nulls and lengths of the groups around it. */
function selectorOf(target: Target): string[] | number {
  const { selector, position, field } = target
  if (position !== undefined) return position
  const within = targetsOf({ fields: [field] }).find(each => !['struct', 'list'].includes(each.field.type))
  const isWhole = !within || target.route.some(({ type }) => type === 'map')
  return isWhole ? selector : [...selector, ...within.selector.slice(1)]
}

/** One pass of the kernels counts each value, and all else follows from those counts. */
async function summarizeGroups(input: Input, { name, field }: Target, options: ReadOptions): Promise<Summary> {
  const values = { [`${name} count`]: { $count: '*' } }
  const groups = await input.aggregate({ ...options, groupBy: [name], values, orderBy: [name] })
  const keys = groups.column(0)
  return summarize(field, { valueAt: index => keys.get(index), counts: groups.column(1).toTypedArray() })
}

const lengthOf = (value: unknown): unknown =>
  value instanceof Map ? value.size : ((value as unknown[])?.length ?? null)

/** A name as in `ColumnProfile`, the steps of a path, or one of `targetsOf`. */
type Named = string | readonly string[] | Target

const targetIn = ({ schema }: Input, column: Named): Target =>
  typeof column === 'object' && 'route' in column ? column : findTarget(schema, column)

export async function profileColumn(
  input: Input,
  column: Named,
  { memoryBytes = MEMORY_BYTES, ...options }: ProfileOptions = {},
): Promise<ColumnProfile> {
  const target = targetIn(input, column)
  const describes = describedBy(target.field)
  const field: Field =
    describes === 'lengths' ? { name: 'length', type: 'int32', physicalType: 'INT32', nullable: true } : target.field
  const heading = { column: target.name, field, describes }

  // The kernels go by name, and a column named "a.b" hides the member b of a.
  const isHidden = target.position !== undefined || findTarget(input.schema, target.name).field !== target.field
  if (describes === 'values' && !target.isRepeated && !isHidden) {
    try {
      const summary = await summarizeGroups(input, target, { ...options, limits: { decodedBytes: memoryBytes } })
      return { ...heading, rows: summary.values + summary.nulls, ...summary }
    } catch (error) {
      if ((error as ParquetError).code !== 'LIMIT_EXCEEDED') throw error
    }
  }

  let rows = 0
  const pass: Pass = async visit => {
    const visitOne = describes === 'lengths' ? (value: unknown) => visit(lengthOf(value)) : visit
    rows = 0
    for await (const batch of input.batches({ ...options, columns: [selectorOf(target)], batchRows: 2 ** 16 })) {
      rows += batch.numRows
      for (const value of batch.column(0)) visitValues(value, target.route, 0, visitOne)
    }
  }
  const counts = { values: 0, nulls: 0 }
  if (describes === 'nothing') await pass(value => counts[value === null ? 'nulls' : 'values']++)
  const summary = describes === 'nothing' ? counts : await summarizeStream(field, pass, memoryBytes / 2)
  return { ...heading, rows, ...summary }
}

/** The most stored bytes that one pass of `profileColumn` fetches. It reads no data pages to find out. */
export async function bytesToProfile(
  input: Input,
  column: Named,
  { filter, signal }: ProfileOptions = {},
): Promise<number> {
  const columns = [selectorOf(targetIn(input, column))]
  return (await input.explain({ columns, filter, signal })).bytesToRead
}
