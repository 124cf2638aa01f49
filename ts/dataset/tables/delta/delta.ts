// Delta Lake as a table format.
import type { Leaf } from '../../../format/schema.js'
import type { Summary } from '../../../plan/bounds.js'
import { ParquetError } from '../../../support/errors.js'
import { isWhole } from '../../../support/validate.js'
import type { FileList, TableFile, TableFormat } from '../format.js'
import type { TableStorage } from '../storage/storage.js'
import type { AddFile } from './actions.js'
import { readDeletionVector } from './deletion-vector.js'
import { commitAt, dateOf, firstTimedVersion, historyOf, readCommitInfo } from './history.js'
import { commitPath } from './log-files.js'
import { partitionReader } from './partition-values.js'
import { loadState } from './replay.js'
import { schemaOf } from './schema.js'
import type { TableState } from './state.js'
import { type BoundsReader, boundsReader, recordCountOf } from './statistics.js'

export class DeltaFile implements TableFile {
  readonly path: string
  readonly action: AddFile
  readonly constants: TableFile['constants']
  readonly loadDeletedRows: TableFile['loadDeletedRows']
  readonly #readBounds: BoundsReader

  constructor(
    storage: TableStorage,
    path: string,
    action: AddFile,
    constants: TableFile['constants'],
    readBounds: BoundsReader,
  ) {
    const { deletionVector } = action
    this.path = storage.resolve(path)
    this.action = action
    this.constants = constants
    this.loadDeletedRows = deletionVector
      ? (requester, rowCount) => readDeletionVector(storage, deletionVector, requester, rowCount)
      : undefined
    this.#readBounds = readBounds
  }

  get byteLength(): number | undefined {
    return isWhole(this.action.size) ? this.action.size : undefined
  }

  get rowCount(): number | undefined {
    return recordCountOf(this.action)
  }

  get deletedRowCount(): number | undefined {
    const count = this.action.deletionVector?.cardinality
    return isWhole(count) ? count : undefined
  }

  boundsOf(leaf: Leaf): Summary | undefined {
    return this.#readBounds(this.action, leaf)
  }
}

/** The live files, in the order of `state.files`. */
export function fileListOf(storage: TableStorage, state: TableState): FileList & { files: DeltaFile[] } {
  const schema = schemaOf(state)
  const [constantsOf, readBounds] = [partitionReader(state.metadata, schema), boundsReader(schema)]
  const files: DeltaFile[] = []
  for (const [path, add] of state.files) files.push(new DeltaFile(storage, path, add, constantsOf(add), readBounds))
  return { fields: schema.fields, matchBy: schema.matchBy, nameMapping: schema.nameMapping, files }
}

async function requireState(storage: TableStorage, version?: number): Promise<TableState> {
  const state = await loadState(storage, version)
  if (state) return state
  const reason = storage.canList
    ? 'This Delta table has no commits.'
    : 'Without a listing, a Delta table needs its first commit or a _last_checkpoint that is whole.'
  throw new ParquetError('NOT_FOUND', reason)
}

async function timestampOf(storage: TableStorage, state: TableState): Promise<Date | undefined> {
  const { version, last } = state
  const wasRead = last.path === commitPath(version)
  if (version >= firstTimedVersion(state))
    return dateOf((wasRead ? last.commitInfo : await readCommitInfo(storage, version))?.inCommitTimestamp)
  return dateOf((wasRead ? last : await storage.stat(commitPath(version)))?.modified ?? last.commitInfo?.timestamp)
}

export const delta: TableFormat = {
  async snapshot(storage, { version, asOf }) {
    if (version !== undefined && !isWhole(Number(version)))
      throw new ParquetError('NOT_FOUND', `The table has no version ${version}.`)
    let state = await requireState(storage, version === undefined ? undefined : Number(version))
    const commit = asOf && (await commitAt(storage, state, asOf))
    if (commit && commit.version !== state.version) state = await requireState(storage, commit.version)
    const timestamp = commit?.timestamp ?? (await timestampOf(storage, state))
    const info = { format: 'delta' as const, version: BigInt(state.version), timestamp, metadata: state.last.path }
    return { ...fileListOf(storage, state), info }
  },
  history: async (storage, { limit }) => historyOf(storage, await requireState(storage), limit),
}
