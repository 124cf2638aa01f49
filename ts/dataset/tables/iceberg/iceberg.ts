// Apache Iceberg, format versions 1 to 3.
import { type Field, primitivesOf } from '../../../format/fields.js'
import type { Leaf } from '../../../format/schema.js'
import type { Summary } from '../../../plan/bounds.js'
import type { Test } from '../../../plan/condition.js'
import { lazy } from '../../../support/lazy.js'
import { ignore } from '../../../support/promises.js'
import { inTurn, isTurnOver } from '../../../support/turns.js'
import type { Snapshot, SnapshotRequest, TableFile, TableFormat } from '../format.js'
import type { TableStorage } from '../storage/storage.js'
import type { DeleteContext } from './equality-deletes.js'
import { type Entry, liveEntries, type ManifestContext, refuseEncryption } from './manifests.js'
import { guarded, type Metadata, type MetadataJson, pathResolver, readMetadata, type SnapshotJson } from './metadata.js'
import { summaryOf } from './metrics.js'
import { newestMetadata } from './newest.js'
import { Spec } from './partitions.js'
import { columnsOf, nameMappingOf, type SchemaJson } from './schema.js'
import { chooseSnapshot, historyOf } from './snapshots.js'

const loadDeletes = lazy(() => import('./deletes.js'))

class DataFile implements TableFile {
  readonly path: string
  readonly byteLength: number
  readonly rowCount: number
  readonly constants: TableFile['constants']
  readonly #entry: Entry
  /** A filter may have many tests of one column. */
  #last: { leaf: Leaf; summary: Summary | undefined } | undefined

  constructor(entry: Entry, path: string, fields: Field[]) {
    this.path = path
    this.byteLength = entry.file.file_size_in_bytes
    this.rowCount = entry.rowCount
    this.constants = entry.file.partition.constantsOf(fields)
    this.#entry = entry
  }

  boundsOf(leaf: Leaf): Summary | undefined {
    if (this.#last?.leaf !== leaf) this.#last = { leaf, summary: summaryOf(this.#entry, leaf) }
    return this.#last.summary
  }

  mayPass(test: Test): boolean {
    return this.#entry.file.partition.mayPass(test)
  }
}

/** The schema with this id, or else the current one, and then all that the table has had, the newest first. */
function schemasOf(json: MetadataJson, id: number | null | undefined): SchemaJson[] {
  const all = json.schemas ?? (json.schema ? [json.schema] : [])
  const wanted = id ?? json['current-schema-id']
  const schema = json.schemas && wanted !== undefined ? all.find(each => each['schema-id'] === wanted) : json.schema
  if (!schema) throw new Error(`the metadata lacks the schema ${wanted ?? 'of the table'}`)
  return [schema, ...all.toSorted((a, b) => (b['schema-id'] ?? 0) - (a['schema-id'] ?? 0))]
}

function specFinder(json: MetadataJson, fields: Field[]): ManifestContext['specOf'] {
  const declared = new Map(json['partition-specs']?.map(spec => [spec['spec-id'], spec.fields]))
  const leaves = new Map(fields.flatMap(primitivesOf).map(leaf => [leaf.fieldId, leaf]))
  const specs = new Map<number, Spec>()
  return (id, stated) => {
    if (!specs.has(id)) specs.set(id, new Spec(declared.get(id) ?? stated(), sourceId => leaves.get(sourceId)))
    return specs.get(id) as Spec
  }
}

async function filesOf(snapshot: SnapshotJson, fields: Field[], context: DeleteContext): Promise<TableFile[]> {
  if (snapshot['key-id']) refuseEncryption(context.storage.name)
  const entries = await liveEntries(snapshot, context)
  const deleteFiles = entries.filter(entry => entry.file.content)
  const deletes = deleteFiles.length > 0 ? new (await loadDeletes()).Deletes(deleteFiles, context) : undefined
  const files: TableFile[] = []
  for (const entry of entries) {
    if (entry.file.content) continue
    files.push(Object.assign(new DataFile(entry, context.resolve(entry.file.file_path), fields), deletes?.of(entry)))
    if (files.length % 1024 === 0 && isTurnOver()) await inTurn(ignore)
  }
  return files
}

async function snapshotOf(storage: TableStorage, metadata: Metadata, request: SnapshotRequest): Promise<Snapshot> {
  const { json } = metadata
  const snapshot = chooseSnapshot(json, request)
  // A change of the schema makes no snapshot, so the present state has the table's schema, and not its snapshot's.
  const isPresent = request.version === undefined && !request.asOf
  const schemas = schemasOf(json, isPresent ? undefined : snapshot?.['schema-id'])
  const { fields, defaults } = columnsOf(schemas[0].fields)
  const nameMapping = nameMappingOf(json.properties?.['schema.name-mapping.default'])
  const resolve = pathResolver(storage, metadata)
  const context = { storage, resolve, specOf: specFinder(json, fields), schemas, nameMapping }
  return {
    fields,
    defaults,
    nameMapping,
    matchBy: 'fieldId',
    files: snapshot ? await filesOf(snapshot, fields, context) : [],
    info: {
      format: 'iceberg',
      version: snapshot && BigInt(snapshot['snapshot-id']),
      timestamp: snapshot && new Date(snapshot['timestamp-ms']),
      metadata: metadata.path,
    },
  }
}

async function withMetadata<T>(
  storage: TableStorage,
  path: string | undefined,
  use: (metadata: Metadata) => T | Promise<T>,
): Promise<T> {
  const metadata = await (path
    ? readMetadata(storage, path)
    : guarded(storage, 'metadata', () => newestMetadata(storage)))
  return guarded(storage, metadata.path, () => use(metadata))
}

export const iceberg: TableFormat = {
  snapshot: (storage, request) =>
    withMetadata(storage, request.metadataFile, metadata => snapshotOf(storage, metadata, request)),
  history: (storage, { metadataFile, limit }) =>
    withMetadata(storage, metadataFile, ({ json }) => historyOf(json).slice(0, limit)),
}
