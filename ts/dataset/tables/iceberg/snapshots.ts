// The snapshots of a table: the one that a request means, and all of them as its history.
import type { Long } from '../../../avro/decoder.js'
import { ParquetError } from '../../../support/errors.js'
import type { SnapshotRequest, TableVersion } from '../format.js'
import type { MetadataJson, SnapshotJson } from './metadata.js'

/** Java's way to say that there is none. */
const NO_SNAPSHOT = -1

const snapshotsById = ({ snapshots }: MetadataJson): Map<bigint, SnapshotJson> =>
  new Map(snapshots?.map(snapshot => [BigInt(snapshot['snapshot-id']), snapshot]))

/** The log says when each snapshot became the current one, which a rollback or a branch sets apart from when it was made. */
function currentIdAt(json: MetadataJson, asOf: Date): Long {
  const log = json['snapshot-log'] ?? []
  const entry = log.findLast(each => each['timestamp-ms'] <= asOf.getTime())
  if (entry) return entry['snapshot-id']
  const start = log.length > 0 ? `begins at ${new Date(log[0]['timestamp-ms']).toISOString()}` : 'is empty'
  throw new ParquetError('NOT_FOUND', `The table has no snapshot as of ${asOf.toISOString()}. Its log ${start}.`)
}

/** Undefined if nothing was committed yet. */
export function chooseSnapshot(json: MetadataJson, { version, asOf }: SnapshotRequest): SnapshotJson | undefined {
  const asked = version ?? (asOf && currentIdAt(json, asOf))
  const id = asked ?? json['current-snapshot-id'] ?? NO_SNAPSHOT
  const snapshot = snapshotsById(json).get(BigInt(id))
  if (snapshot || (asked === undefined && id === NO_SNAPSHOT)) return snapshot
  if (asked === undefined) throw new Error(`the metadata lacks its current snapshot, ${id}`)
  throw new ParquetError('NOT_FOUND', `The table has no snapshot with the id ${id}. It may have expired.`)
}

export function historyOf(json: MetadataJson): TableVersion[] {
  const byId = snapshotsById(json)
  const find = (id: Long | null | undefined): SnapshotJson | undefined => byId.get(BigInt(id ?? NO_SNAPSHOT))
  const ancestors = new Set<SnapshotJson>()
  for (let at = find(json['current-snapshot-id']); at && !ancestors.has(at); at = find(at['parent-snapshot-id']))
    ancestors.add(at)
  const refs = new Map<SnapshotJson | undefined, string[]>()
  for (const [name, ref] of Object.entries(json.refs ?? {})) {
    const snapshot = find(ref['snapshot-id'])
    if (!refs.get(snapshot)?.push(name)) refs.set(snapshot, [name])
  }
  const sequenceOf = (snapshot: SnapshotJson): number => Number(snapshot['sequence-number'] ?? 0)
  return [...byId.values()]
    .sort((a, b) => sequenceOf(a) - sequenceOf(b) || a['timestamp-ms'] - b['timestamp-ms'])
    .reverse()
    .map(snapshot => {
      const { operation, ...summary } = snapshot.summary ?? {}
      const details = {
        ...summary,
        parent: snapshot['parent-snapshot-id']?.toString() ?? null,
        isCurrentAncestor: ancestors.has(snapshot),
        refs: refs.get(snapshot) ?? [],
      }
      return {
        version: BigInt(snapshot['snapshot-id']),
        timestamp: new Date(snapshot['timestamp-ms']),
        operation,
        details,
      }
    })
}
