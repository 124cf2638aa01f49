import type { Field, PrimitiveField } from '../format/fields.js'
import type { Requester, Source } from '../io/source.js'
import { isNever } from '../plan/condition.js'
import { compileFilter } from '../plan/filter.js'
import { project } from '../plan/projection.js'
import { emptyStats } from '../read/file/stats.js'
import { throwIfAborted } from '../support/abort.js'
import { ParquetError, placed } from '../support/errors.js'
import { discover, type Found } from './list/discover.js'
import { loadMembers, type Member, type Shared, shareAmongFiles } from './list/member.js'
import { readTypes } from './list/partitions.js'
import type { ResolvedDatasetOptions } from './options.js'
import { Collection, columnsOf, partitionValues } from './scan/collection.js'
import { relax } from './scan/conditions.js'
import { inPartition } from './scan/file-filters.js'
import { type DatasetColumns, describeColumns } from './schema/describe.js'
import { type FileFields, mergeColumns, mergeSchemas } from './schema/merge.js'
import { checkNames } from './schema/settle.js'

/** A file that is listed and then gone means that a commit came between. */
const OPEN_ATTEMPTS = 20

/** The distinct schemas of the members whose footers are known. */
export function schemasOf(members: Member[]): FileFields[] {
  const schemas = new Map<unknown, FileFields>()
  for (const { name, file, summary } of members) {
    const { schema } = (file ?? summary)?.footer ?? {}
    if (schema && !schemas.has(schema)) schemas.set(schema, { name, fields: schema.fields })
  }
  return [...schemas.values()]
}

export const mergedFields = (members: Member[]): Field[] => mergeSchemas(schemasOf(members))

/** Those that the folders leave. A filter that does not suit the folders' types may suit the files', and leaves all. */
function prune(members: Member[], keys: PrimitiveField[], options: ResolvedDatasetOptions): Member[] {
  if (!options.filter || keys.length === 0) return members
  try {
    const condition = compileFilter(relax(options.filter, new Set(keys.map(key => key.name))), columnsOf(keys), options)
    const partitions = [...new Set(members.map(member => member.partition))]
    const left = new Set(
      partitions.filter(partition => !isNever(inPartition(condition, partitionValues({ partition }, keys)))),
    )
    return members.filter(member => left.has(member.partition))
  } catch (error) {
    if ((error as ParquetError).code === 'INVALID_ARGUMENT') return members
    throw error
  }
}

async function collect(
  { name, members: all, types }: Found,
  options: ResolvedDatasetOptions,
  shared: Shared,
  requester: Requester,
): Promise<Collection> {
  const { partitioning, schema, filter } = options
  if (partitioning === false) for (const member of all) member.partition = []
  const given = {
    recorded: readTypes(types, String(name)),
    asked: partitioning ? partitioning.fields : [],
    settled: schema?.fields,
  }
  const describe = (described: Member[]): DatasetColumns => {
    const partitions = [...new Set(all.filter(member => !member.isEmpty).map(member => member.partition))]
    return describeColumns({ ...given, schemas: schemasOf(described), partitions })
  }
  const failures: Error[] = []
  const load = async (members: Member[]): Promise<void> => {
    for (const failure of await loadMembers(
      members.filter(member => !member.summary),
      shared,
      requester,
    )) {
      if ((failure as ParquetError).code === 'SOURCE_CHANGED') throw failure
      failures.push(failure)
    }
  }

  const { keys } = describe([])
  let members = prune(all, keys, options)
  // A file outside the folders of a key may hold it as a column.
  const outside = all.filter(member => member.partition.length < keys.length)
  await load([...new Set([...members, ...outside])])
  let telling = members
  // With every file ruled out, one still has to say what the columns are.
  for (let next = 0; schemasOf(telling).length === 0 && failures.length === 0 && next < all.length; next++) {
    telling = [all[next]]
    await load(telling)
  }
  // A damaged partition spoils only the reads that need it.
  const isBlank = schemasOf(telling).length === 0
  if (failures.length > 0 && (isBlank || keys.length === 0)) throw failures[0]
  if (isBlank) throw new ParquetError('NOT_FOUND', 'There are no data files here, only files of no bytes.')
  // Where files hold a key, their folders cannot rule them out.
  if (members.length < all.length && describe([...telling, ...outside]).storedKeys?.length) {
    members = telling = all
    await load(all)
  }

  const collectionOf = (described: Member[]): Collection => {
    const columns = describe(described)
    if (schema) checkNames({ ...mergeColumns(schemasOf(described)), keys: columns.keys }, schema.fields)
    const collection = new Collection(name, members, columns, shared, filter)
    collection.check(options.columns ? project(collection.columns, options.columns) : [], filter, options)
    return collection
  }
  try {
    return collectionOf(telling)
  } catch (error) {
    // A column that is asked for may be only in partitions that the filter rules out. In the others it is null.
    if ((error as ParquetError).code !== 'UNKNOWN_COLUMN') throw error
    await load(all)
    return collectionOf(all)
  }
}

export const noVersions = (): ParquetError =>
  new ParquetError('INVALID_ARGUMENT', 'Only a Delta, Iceberg or Hudi table has versions, and this is none.')

/** For files that no table's log lists. */
export async function openCollection(
  input: string | URL | readonly Source[],
  options: ResolvedDatasetOptions,
  closed: AbortSignal,
): Promise<Collection> {
  const requester = { signal: options.signal, traffic: emptyStats() }
  for (let attempt = 1; ; attempt++) {
    throwIfAborted(options.signal)
    const found = await discover(input, options, requester)
    try {
      if (options.version !== undefined || options.asOf) throw noVersions()
      if (found.members.length === 0) throw new ParquetError('NOT_FOUND', 'There are no data files here.')
      return await collect(found, options, shareAmongFiles(options.limits, closed, options.decryption), requester)
    } catch (error) {
      if ((error as ParquetError).code !== 'SOURCE_CHANGED' || attempt === OPEN_ATTEMPTS)
        throw placed(error, { source: found.name })
    }
  }
}
