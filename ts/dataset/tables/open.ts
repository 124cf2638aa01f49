// From what a user names to a table's snapshot or history.
import { project } from '../../plan/projection.js'
import { ParquetError, placed } from '../../support/errors.js'
import { settleAll } from '../../support/promises.js'
import { METADATA_FILE, type TableFormatName } from '../list/store.js'
import type { ResolvedDatasetOptions } from '../options.js'
import type { Collection } from '../scan/collection.js'
import { collectionOf } from './collect.js'
import type { TableFormat, TableInfo, TableVersion } from './format.js'
import { loadFormat } from './registry.js'
import { withChosenTypes } from './retype.js'
import { type StorageOptions, TableStorage } from './storage/storage.js'

/** Where there is no listing, a table has at least one of these. */
const MARKERS: [TableFormatName, string][] = [
  ['delta', '_delta_log/_last_checkpoint'],
  ['delta', '_delta_log/00000000000000000000.json'],
  ['iceberg', 'metadata/version-hint.text'],
  ['iceberg', 'metadata/v1.metadata.json'],
  ['hudi', '.hoodie/hoodie.properties'],
]

export interface FoundTable {
  storage: TableStorage
  format: TableFormat
  metadataFile?: string
}

/** The table that an Iceberg metadata file belongs to is the folder above its `metadata` folder. */
async function tableOfMetadata(location: string, options: StorageOptions): Promise<FoundTable> {
  const { name } = await TableStorage.at(location, options)
  const [metadataFile] = /(?<=\/)(metadata\/)?[^/]*$/.exec(name) as string[]
  const storage = await TableStorage.at(location, options, metadataFile.split('/').length)
  return { storage, format: await loadFormat('iceberg'), metadataFile }
}

/** Without a `name`, asks a server that gives no listing. Undefined if there is no table. */
export async function tableAt(
  location: string,
  name: TableFormatName | undefined,
  options: StorageOptions,
): Promise<FoundTable | undefined> {
  if (METADATA_FILE.test(location) && !name) return tableOfMetadata(location, options)
  const storage = await TableStorage.at(location, options)
  const found = name ? [] : await settleAll(MARKERS.map(([, path]) => storage.stat(path)))
  const format = name ?? MARKERS.find((_, index) => found[index])?.[0]
  return format && { storage, format: await loadFormat(format) }
}

export interface OpenTable {
  info: TableInfo
  history(limit: number, signal: AbortSignal | undefined): Promise<TableVersion[]>
}

export async function openTable(
  { storage, format, metadataFile }: FoundTable,
  options: ResolvedDatasetOptions,
  closed: AbortSignal,
): Promise<{ collection: Collection; table: OpenTable }> {
  const { version, asOf, filter, columns, schema } = options
  try {
    if (version !== undefined && asOf) throw new ParquetError('INVALID_ARGUMENT', 'Pass version or asOf, but not both.')
    if (options.partitioning !== undefined)
      throw new ParquetError(
        'INVALID_ARGUMENT',
        "A table's log states its partitions. Choose types with the schema option.",
      )
    const request = { version: version === undefined ? undefined : BigInt(version), asOf, metadataFile }
    const snapshot = await format.snapshot(storage, request)
    const collection = collectionOf(
      storage,
      schema ? await withChosenTypes(snapshot, schema.fields) : snapshot,
      closed,
      filter,
    )
    collection.check(columns ? project(collection.columns, columns) : [], filter, options)
    const history: OpenTable['history'] = (limit, signal) =>
      format
        .history(storage.withSignal(signal), { metadataFile, limit })
        .catch(error => Promise.reject(placed(error, { source: storage.name })))
    return { collection, table: { info: snapshot.info, history } }
  } catch (error) {
    throw placed(error, { source: storage.name })
  }
}
