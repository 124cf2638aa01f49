// Work as JSON, for another process to do.
import { folders } from '#folders'
import type { Field, PrimitiveField } from '../../format/fields.js'
import { withoutSecrets } from '../../io/location.js'
import type { Filter } from '../../plan/filter.js'
import { plannedRowCount } from '../../plan/planned-rows.js'
import { type ColumnSelector, project } from '../../plan/projection.js'
import type { ResolvedOptions } from '../../read/file/options.js'
import { emptyStats } from '../../read/file/stats.js'
import { invalidArgument, ParquetError } from '../../support/errors.js'
import { isBytes, isDate, isRegExp } from '../../support/validate.js'
import { Decimal } from '../../table/decimal.js'
import { Timestamp } from '../../table/timestamp.js'
import type { Deletions } from '../list/deletions.js'
import { openMember } from '../list/discover.js'
import { type Member, shareAmongFiles } from '../list/member.js'
import type { PartitionText } from '../list/partitions.js'
import type { DatasetColumns } from '../schema/describe.js'
import { allOf, Collection } from './collection.js'

const SPLIT_FORMAT = 1
const DEFAULT_SPLIT_BYTES = 2 ** 27

export interface Split {
  format: number
  /** Row groups `start` to `end` of each. */
  files: {
    location: string
    byteLength: number
    partition: PartitionText
    start: number
    end: number
    /** @internal */
    deletions?: Deletions
  }[]
  /** Before the filter. */
  numRows: number
  /** Its share of the files' bytes. */
  bytes: number
  fields: Field[]
  /** How many of the last fields are partition keys. */
  keyCount: number
  /** Where there are any: the keys that files hold, the columns of a chosen type, and why others cannot be read. */
  storedKeys?: string[]
  settled?: string[]
  clashes?: [column: string, reason: string][]
  /** @internal */
  matchBy?: DatasetColumns['matchBy']
  columns?: readonly ColumnSelector[]
  /** With each value that JSON lacks as `{ $literal: [kind, text] }`. */
  filter?: unknown
}

const LITERALS: Record<string, (text: string) => unknown> = {
  bigint: BigInt,
  number: Number,
  bytes: text => Uint8Array.from(JSON.parse(text)),
  regex: text => new RegExp(text.slice(text.indexOf('/') + 1), text.slice(0, text.indexOf('/'))),
  date: text => new Date(Number(text)),
  timestamp: text => new Timestamp(BigInt(text)),
  decimal: text => new Decimal(BigInt(text.replace('.', '')), text.split('.')[1]?.length ?? 0),
}

function literalOf(value: unknown): [kind: string, text: string] | undefined {
  if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value)))
    return [typeof value, String(value)]
  if (isBytes(value)) return ['bytes', `[${value.join()}]`]
  if (isRegExp(value)) return ['regex', `${value.flags}/${value.source}`]
  if (isDate(value)) return ['date', String(value.getTime())]
  if (value instanceof Timestamp) return ['timestamp', String(value.epochNanoseconds)]
  return value instanceof Decimal ? ['decimal', String(value)] : undefined
}

function filterToJson(filter: Filter): unknown {
  // The holder has the value from before `toJSON`.
  const text = JSON.stringify(filter, function (this: Record<string, unknown>, key, value) {
    const $literal = literalOf(this[key])
    return $literal ? { $literal } : value
  })
  return JSON.parse(text)
}

const filterFromJson = (json: unknown): Filter =>
  JSON.parse(JSON.stringify(json), (_, value) =>
    value?.$literal ? LITERALS[value.$literal[0]](value.$literal[1]) : value,
  )

async function addressOf({ location, name }: Member): Promise<string> {
  if (location === undefined)
    throw new ParquetError('INVALID_ARGUMENT', 'Another process cannot open this source. Splits need paths or URLs.', {
      source: name,
    })
  return folders && !location.includes('://') ? (await folders()).resolve(location) : location
}

export async function splitDataset(
  collection: Collection,
  options: ResolvedOptions & { splitBytes?: number },
): Promise<Split[]> {
  const { columns, signal, splitBytes = DEFAULT_SPLIT_BYTES } = options
  const filter = allOf(collection.filter, options.filter)
  const { storedKeys, settled, clashes, matchBy } = collection.described
  const common = {
    format: SPLIT_FORMAT,
    fields: structuredClone(collection.columns.schema.fields),
    keyCount: collection.keys.length,
    ...(storedKeys?.length && { storedKeys }),
    ...(settled?.length && { settled }),
    ...(clashes.size > 0 && {
      clashes: Array.from(clashes, ([name, error]): [string, string] => [name, error.message]),
    }),
    ...(matchBy && { matchBy }),
    ...(columns && { columns }),
    ...(filter && { filter: filterToJson(filter) }),
  }
  const splits: Split[] = []
  const everyRow = { ...options, offset: undefined, limit: undefined }
  for (const { member, part } of await collection.choose(project(collection.columns, columns), everyRow, {
    signal,
    traffic: emptyStats(),
  })) {
    if (!part?.plans.length) continue
    const [location, { byteLength }] = [await addressOf(member), part.file.source]
    const { partition, deletions } = member
    const { footer } = part.file
    for (const plan of part.plans) {
      const { rowGroup, cuts } = plan
      const bytes = Math.round((byteLength * footer.rowGroups[rowGroup].rowCount) / footer.rowCount)
      if (!(splits[splits.length - 1]?.bytes + bytes <= splitBytes))
        splits.push({ ...common, files: [], numRows: 0, bytes: 0 })
      const split = splits[splits.length - 1]
      let last = split.files.at(-1)
      if (last?.location !== location || last.end !== rowGroup) {
        last = { location, byteLength, partition, start: rowGroup, end: rowGroup }
        if (deletions) last.deletions = { ...deletions, remaining: {} }
        split.files.push(last)
      }
      last.end++
      if (last.deletions && cuts) last.deletions.remaining[rowGroup] = [...cuts]
      split.numRows += plannedRowCount(plan)
      split.bytes += bytes
    }
  }
  return splits
}

export function collectionOfSplit(split: Split, options: ResolvedOptions, closed: AbortSignal): Collection {
  if (split?.format !== SPLIT_FORMAT || !Array.isArray(split.files))
    throw invalidArgument('the split', 'one that splits() of this version gave', split)
  const members = split.files.map(
    ({ location, partition, deletions, ...share }): Member => ({
      name: withoutSecrets(location),
      location,
      partition,
      share,
      deletions,
      open: requester => openMember(location, options, requester),
    }),
  )
  const { storedKeys, settled, matchBy } = split
  const fields = split.fields.slice(0, split.fields.length - split.keyCount)
  const keys = split.fields.slice(fields.length) as PrimitiveField[]
  const clashes = new Map(split.clashes?.map(([name, reason]) => [name, new ParquetError('SCHEMA_MISMATCH', reason)]))
  return new Collection(
    undefined,
    members,
    { fields, keys, clashes, storedKeys, settled, matchBy },
    shareAmongFiles(options.limits, closed, options.decryption),
    allOf(split.filter ? filterFromJson(split.filter) : undefined, options.filter),
  )
}
