import { throwIfAborted } from '../abort.js'
import type { DecryptionOptions } from '../encryption/options.js'
import { ParquetError, placed } from '../errors.js'
import type { Field, PrimitiveField } from '../format/fields.js'
import { SchemaMemo } from '../format/footer.js'
import type { Requester, Source } from '../io/source.js'
import type { Limits } from '../limits.js'
import { isNever } from '../plan/condition.js'
import { compileFilter } from '../plan/filter.js'
import { project } from '../plan/projection.js'
import { IndexCache } from '../read/cache.js'
import { emptyStats } from '../read/stats.js'
import { Collection, columnsOf, inPartition, partitionValues } from './collection.js'
import { relax } from './conditions.js'
import { discover } from './discover.js'
import { loadMembers, type Member, type Shared } from './member.js'
import { type FileFields, mergeSchemas } from './merge.js'
import type { ResolvedDatasetOptions } from './options.js'
import { partitionFields, readTypes } from './partitions.js'

/** A file that is listed and then gone was most likely compacted meanwhile. */
const OPEN_ATTEMPTS = 3

export function shareAmongFiles(limits: Limits, closed: AbortSignal, decryption?: DecryptionOptions): Shared {
  return {
    decryption,
    limits,
    closed,
    cache: new IndexCache(limits.cacheBytes),
    schemas: new SchemaMemo(),
    spareBytes: limits.cacheBytes,
  }
}

export function mergedFields(members: Member[], keys: PrimitiveField[] = []): Field[] {
  const schemas = new Map<unknown, FileFields>()
  for (const { name, file, summary } of members) {
    const { schema } = (file ?? summary)?.footer ?? {}
    if (schema && !schemas.has(schema))
      schemas.set(schema, { name, fields: schema.fields.filter(field => !keys.some(key => key.name === field.name)) })
  }
  return mergeSchemas([...schemas.values()])
}

const keysWithoutFolder = ({ partition }: Member, keys: PrimitiveField[]): PrimitiveField[] =>
  keys.filter(key => !partition.some(([name]) => name === key.name))

/** Outside the folders of a key the key is null, which would hide the values of a column of that name. */
function refuseHiddenColumn(member: Member, keys: PrimitiveField[]): void {
  const fields = (member.file ?? member.summary)?.footer.schema.fields ?? []
  const hidden = keysWithoutFolder(member, keys).find(key => fields.some(field => field.name === key.name))
  if (!hidden) return
  const reason = 'This file stores a column that is a partition key of other files. Open the two layouts apart.'
  throw new ParquetError('SCHEMA_MISMATCH', reason, { source: member.name, column: hidden.name })
}

function prune(members: Member[], keys: PrimitiveField[], options: ResolvedDatasetOptions): Member[] {
  if (!options.filter || keys.length === 0) return members
  const condition = compileFilter(relax(options.filter, new Set(keys.map(key => key.name))), columnsOf(keys), options)
  return members.filter(member => !isNever(inPartition(condition, partitionValues(member, keys))))
}

/** A column that is asked for may be only in partitions that the filter rules out. In the others it is null. */
async function orFromAllFiles(
  collect: (described: Member[]) => Collection,
  some: Member[],
  all: Member[],
  shared: Shared,
  requester: Requester,
): Promise<Collection> {
  try {
    return collect(some)
  } catch (error) {
    if ((error as ParquetError).code !== 'UNKNOWN_COLUMN') throw error
    await loadMembers(
      all.filter(member => !member.summary),
      shared,
      requester,
    )
    return collect(all)
  }
}

export async function openCollection(
  input: string | URL | readonly Source[],
  options: ResolvedDatasetOptions,
  closed: AbortSignal,
  attempt = 1,
): Promise<Collection> {
  const { signal, partitioning, filter } = options
  throwIfAborted(signal)
  const requester = { signal, traffic: emptyStats() }
  const { name, members: all, types } = await discover(input, options, requester)
  if (all.length === 0) throw new ParquetError('NOT_FOUND', 'There are no data files here.', { source: name })
  if (partitioning === false) for (const member of all) member.partition = []
  const keys = partitionFields(
    all.map(member => member.partition),
    partitioning ? partitioning.fields : [],
    readTypes(types, String(name)),
  )
  const members = prune(all, keys, options)

  // With every file ruled out, one still has to say what the columns are.
  const telling = members.length > 0 ? members : [all[0]]
  const shared = shareAmongFiles(options.limits, closed, options.decryption)
  const failures = await loadMembers(
    telling.filter(member => !member.summary),
    shared,
    requester,
  )
  const outside = all.filter(member => keysWithoutFolder(member, keys).length > 0)
  await loadMembers(outside, shared, requester)
  for (const member of outside) refuseHiddenColumn(member, keys)
  const hasVanished = name !== undefined && failures.some(failure => (failure as ParquetError).code === 'NOT_FOUND')
  if (hasVanished && attempt < OPEN_ATTEMPTS) return openCollection(input, options, closed, attempt + 1)
  // A damaged partition spoils only the reads that need it.
  if (failures.length === telling.length || (failures.length > 0 && keys.length === 0)) throw failures[0]
  const collect = (described: Member[]): Collection => {
    const collection = new Collection(name, members, mergedFields(described, keys), keys, shared, filter)
    if (filter) compileFilter(filter, collection.columns, options)
    project(collection.columns, options.columns)
    return collection
  }
  try {
    return await orFromAllFiles(collect, telling, all, shared, requester)
  } catch (error) {
    throw placed(error, { source: name })
  }
}
