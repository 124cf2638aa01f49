// A table's state as one Parquet file, so that readers need not replay every commit.
import type { Field } from '../../../../format/fields.js'
import { encodeParquet } from '../../../../write/api.js'
import type { WriteOptions } from '../../../../write/options.js'
import { resolveFields } from '../../../../write/schema/fields.js'
import type { TableStorage } from '../../storage/storage.js'
import type { Action } from '../actions.js'
import { checkpointPath, hintedCheckpoint, LAST_CHECKPOINT } from '../log-files.js'
import type { TableState } from '../state.js'
import { recordCountOf } from '../statistics.js'
import { isEnabled, propertyOf, supports } from './features.js'
import { retentionOf } from './retention.js'
import { type ObjectStore, put } from './store/objects.js'

const DEFAULT_INTERVAL = 10

const [text, int, long, flag] = ['string', 'int32', 'int64', 'boolean'].map(type => ({ type, nullable: true }))
const texts = { type: 'list', nullable: true, element: text }
const textMap = { type: 'map', nullable: true, key: text, value: text }
const struct = (members: Record<string, object>) => ({
  type: 'struct',
  nullable: true,
  fields: Object.entries(members).map(([name, type]) => ({ name, ...type })),
})

const FILE = {
  path: text,
  partitionValues: textMap,
  size: long,
  dataChange: flag,
  deletionVector: struct({ storageType: text, pathOrInlineDv: text, offset: int, sizeInBytes: int, cardinality: long }),
  baseRowId: long,
  defaultRowCommitVersion: long,
}

const ACTIONS = {
  txn: struct({ appId: text, version: long, lastUpdated: long }),
  add: struct({ ...FILE, modificationTime: long, tags: textMap, clusteringProvider: text, stats: text }),
  remove: struct({ ...FILE, deletionTimestamp: long, extendedFileMetadata: flag }),
  metaData: struct({
    id: text,
    name: text,
    description: text,
    format: struct({ provider: text, options: textMap }),
    schemaString: text,
    partitionColumns: texts,
    configuration: textMap,
    createdTime: long,
  }),
  protocol: struct({ minReaderVersion: int, minWriterVersion: int, readerFeatures: texts, writerFeatures: texts }),
  domainMetadata: struct({ domain: text, configuration: text, removed: flag }),
}

const V2_ACTIONS = {
  ...ACTIONS,
  checkpointMetadata: struct({ version: long, tags: textMap }),
  sidecar: struct({ path: text, sizeInBytes: long, modificationTime: long, tags: textMap }),
}

/** Other writers add members of their own to actions. */
function knownMembers(value: unknown, field: Field): unknown {
  if (value === null || value === undefined) return null
  if (field.type === 'map') return new Map(Object.entries(value))
  if (field.type !== 'struct') return value
  const members = value as Record<string, unknown>
  return Object.fromEntries(field.fields.map(member => [member.name, knownMembers(members[member.name], member)]))
}

function* actionsOf(state: TableState): Generator<Action> {
  const { protocol, metadata, version } = state
  if (supports(state, 'v2Checkpoint')) yield { checkpointMetadata: { version } }
  yield { protocol }
  yield { metaData: { ...metadata, format: { options: {}, ...metadata.format } } }
  for (const txn of state.transactions.values()) yield { txn }
  for (const domainMetadata of state.domains.values()) yield { domainMetadata }
  for (const add of state.files.values()) {
    // A file with a deletion vector must state its rows.
    const stats =
      add.stats ?? (add.stats_parsed && JSON.stringify({ numRecords: recordCountOf(add), tightBounds: false }))
    yield { add: { ...add, partitionValues: add.partitionValues ?? {}, stats, dataChange: false } }
  }
  const cutoff = Date.now() - retentionOf(state)
  for (const remove of state.tombstones.values())
    if ((remove.deletionTimestamp ?? 0) > cutoff) yield { remove: { ...remove, dataChange: false } }
}

/** No writer has to make checkpoints. A table that wants their statistics in another form is left to one that can. */
export function isCheckpointDue(state: TableState): boolean {
  const interval = Number(propertyOf(state, 'delta.checkpointInterval') ?? DEFAULT_INTERVAL)
  const wantsJson = propertyOf(state, 'delta.checkpoint.writeStatsAsJson')?.toLowerCase() !== 'false'
  if (!wantsJson || isEnabled(state, 'delta.checkpoint.writeStatsAsStruct')) return false
  // The second test makes up for a writer that was killed before its checkpoint.
  return (
    state.version > 0 &&
    (state.version % interval === 0 || state.version - (state.checkpointVersion ?? 0) >= 2 * interval)
  )
}

export async function writeCheckpoint(
  state: TableState,
  storage: TableStorage,
  objects: ObjectStore,
  options: Pick<WriteOptions, 'backend' | 'threads' | 'signal'>,
): Promise<void> {
  const [row] = resolveFields([{ name: '', ...struct(supports(state, 'v2Checkpoint') ? V2_ACTIONS : ACTIONS) }])
  const fields = row.type === 'struct' ? row.fields : []
  let size = 0
  function* rows(): Generator<Record<string, unknown>> {
    for (const action of actionsOf(state)) {
      size++
      yield knownMembers(action, row) as Record<string, unknown>
    }
  }
  const bytes = await encodeParquet(rows(), { ...options, schema: { fields } })
  const { version } = state
  await put(objects, checkpointPath(version), bytes)
  if (((await hintedCheckpoint(storage))?.version ?? -1) > version) return
  await put(
    objects,
    LAST_CHECKPOINT,
    JSON.stringify({ version, size, sizeInBytes: bytes.length, numOfAddFiles: state.files.size }),
  )
}
