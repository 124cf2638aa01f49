// Work as JSON, for another process to do.
import { folders } from '#folders'
import type { Field, PrimitiveField } from '../../format/fields.js'
import { withoutSecrets } from '../../io/location.js'
import { bytesSource } from '../../io/memory.js'
import type { Requester } from '../../io/source.js'
import type { Filter } from '../../plan/filter.js'
import { plannedRowCount } from '../../plan/planned-rows.js'
import { type ColumnSelector, project } from '../../plan/projection.js'
import type { OpenFile } from '../../read/file/context.js'
import type { ResolvedOptions } from '../../read/file/options.js'
import { emptyStats } from '../../read/file/stats.js'
import { invalidArgument, ParquetError } from '../../support/errors.js'
import type { Deletions } from '../list/deletions.js'
import { openMember } from '../list/discover.js'
import { type Member, shareAmongFiles } from '../list/member.js'
import type { PartitionText } from '../list/partitions.js'
import type { StatedColumns } from '../schema/describe.js'
import { allOf, Collection } from './collection.js'
import { fromBase64, fromJson, toBase64, toJson } from './literals.js'

/** Format 1 had no deleted rows, stated columns or constants. Its readers would pass over them. */
const SPLIT_FORMAT = 2
const READABLE_FORMATS = [1, SPLIT_FORMAT]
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
    /** @internal */
    constants?: unknown
    /** @internal */
    isForeign?: boolean
    /** @internal In Base64, of a file that a table format has made of other data. */
    content?: string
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
  /** @internal The `StatedColumns` of a table, as JSON. */
  stated?: unknown
  columns?: readonly ColumnSelector[]
  /** With each value that JSON lacks as `{ $literal: [kind, text] }`. */
  filter?: unknown
}

async function addressOf({ location, name }: Member): Promise<string> {
  if (location === undefined)
    throw new ParquetError('INVALID_ARGUMENT', 'Another process cannot open this source. Splits need paths or URLs.', {
      source: name,
    })
  return folders && !location.includes('://') ? (await folders()).resolve(location) : location
}

type FileOfSplit = Omit<Split['files'][number], 'start' | 'end'>

async function describeFile(member: Member, { source }: OpenFile, requester: Requester): Promise<FileOfSplit> {
  const { partition, constants, isForeign } = member
  const { byteLength } = source
  const known = {
    byteLength,
    partition,
    ...(constants && { constants: toJson(constants) }),
    ...(isForeign && { isForeign }),
  }
  if (!member.stated || member.location !== undefined) return { location: await addressOf(member), ...known }
  const bytes = new Uint8Array(byteLength)
  await source.read(0, bytes, requester)
  return { location: member.name, ...known, content: toBase64(bytes) }
}

export async function splitDataset(
  collection: Collection,
  options: ResolvedOptions & { splitBytes?: number },
): Promise<Split[]> {
  const { columns, signal, splitBytes = DEFAULT_SPLIT_BYTES } = options
  const filter = allOf(collection.filter, options.filter)
  const { storedKeys, settled, clashes, matchBy, nameMapping, defaults, storedFields } = collection.described
  const common = {
    format: SPLIT_FORMAT,
    fields: structuredClone(collection.columns.schema.fields),
    keyCount: collection.keys.length,
    ...(storedKeys?.length && { storedKeys }),
    ...(settled?.length && { settled }),
    ...(clashes.size > 0 && {
      clashes: Array.from(clashes, ([name, error]): [string, string] => [name, error.message]),
    }),
    ...(matchBy && { stated: toJson({ matchBy, nameMapping, defaults, storedFields }) }),
    ...(columns && { columns }),
    ...(filter && { filter: toJson(filter) }),
  }
  const splits: Split[] = []
  const everyRow = { ...options, offset: undefined, limit: undefined }
  const requester = { signal, traffic: emptyStats() }
  for (const { member, part } of await collection.choose(project(collection.columns, columns), everyRow, requester)) {
    if (!part?.plans.length) continue
    const file = await describeFile(member, part.file, requester)
    const { deletions } = member
    const { footer } = part.file
    for (const plan of part.plans) {
      const { rowGroup, cuts } = plan
      const bytes = Math.round((file.byteLength * footer.rowGroups[rowGroup].rowCount) / footer.rowCount)
      if (!(splits[splits.length - 1]?.bytes + bytes <= splitBytes))
        splits.push({ ...common, files: [], numRows: 0, bytes: 0 })
      const split = splits[splits.length - 1]
      let last = split.files.at(-1)
      if (last?.location !== file.location || last.end !== rowGroup) {
        last = { ...file, start: rowGroup, end: rowGroup }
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
  if (!READABLE_FORMATS.includes(split?.format) || !Array.isArray(split.files))
    throw invalidArgument('the split', 'one that splits() of this or an earlier version gave', split)
  const members = split.files.map(
    ({ location, partition, deletions, constants, isForeign, content, ...share }): Member => ({
      name: withoutSecrets(location),
      location: content === undefined ? location : undefined,
      partition,
      share,
      deletions,
      isForeign,
      constants: constants ? fromJson(constants) : undefined,
      open: async requester =>
        content === undefined
          ? openMember(location, isForeign ? { ...options, headers: undefined } : options, requester)
          : bytesSource(fromBase64(content)),
    }),
  )
  const { storedKeys, settled, stated = {} } = split
  const fields = split.fields.slice(0, split.fields.length - split.keyCount)
  const keys = split.fields.slice(fields.length) as PrimitiveField[]
  const clashes = new Map(split.clashes?.map(([name, reason]) => [name, new ParquetError('SCHEMA_MISMATCH', reason)]))
  return new Collection(
    undefined,
    members,
    { fields, keys, clashes, storedKeys, settled, ...fromJson<Partial<StatedColumns>>(stated) },
    shareAmongFiles(options.limits, closed, options.decryption),
    allOf(split.filter ? fromJson<Filter>(split.filter) : undefined, options.filter),
  )
}
