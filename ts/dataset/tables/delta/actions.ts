// The actions of a Delta log, as its JSON spells them. Those of a checkpoint are given the same form.
import { isPlainObject } from '../../../support/validate.js'
import type { TableStorage } from '../storage/storage.js'

export interface Protocol {
  minReaderVersion: number
  minWriterVersion: number
  readerFeatures?: string[] | null
  writerFeatures?: string[] | null
}

export interface Metadata {
  id: string
  name?: string | null
  description?: string | null
  format: { provider: string; options?: Record<string, string> }
  schemaString: string
  partitionColumns: string[]
  createdTime?: number | null
  configuration: Record<string, string>
}

export interface DeletionVector {
  storageType: string
  pathOrInlineDv: string
  offset?: number | null
  sizeInBytes: number
  cardinality: number
}

interface FileAction {
  /** A URI, so it is escaped. */
  path: string
  dataChange: boolean
  stats?: string | null
  tags?: Record<string, string | null> | null
  deletionVector?: DeletionVector | null
  baseRowId?: number | null
  defaultRowCommitVersion?: number | null
}

export interface AddFile extends FileAction {
  /** By physical name. */
  partitionValues: Record<string, string | null>
  size: number
  modificationTime: number
  /** In place of `stats`, from a checkpoint that has only these. The values are those that a read gives. */
  stats_parsed?: Record<string, unknown> | null
  clusteringProvider?: string | null
}

export interface RemoveFile extends FileAction {
  deletionTimestamp?: number | null
  extendedFileMetadata?: boolean | null
  partitionValues?: Record<string, string | null> | null
  size?: number | null
}

export interface SetTransaction {
  appId: string
  /** An application may use all 64 bits, as for a time in nanoseconds. */
  version: number | bigint
  lastUpdated?: number | null
}

export interface DomainMetadata {
  domain: string
  configuration: string
  removed: boolean
}

export interface CommitInfo extends Record<string, unknown> {
  timestamp?: number
  inCommitTimestamp?: number
  operation?: string
}

/** One line of a commit. Kinds that are not named here say nothing of a table's rows. */
export interface Action {
  protocol?: Protocol
  metaData?: Metadata
  add?: AddFile
  remove?: RemoveFile
  cdc?: Pick<AddFile, 'path' | 'partitionValues' | 'size' | 'dataChange'>
  txn?: SetTransaction
  domainMetadata?: DomainMetadata
  commitInfo?: CommitInfo
  sidecar?: { path: string; sizeInBytes?: number }
  checkpointMetadata?: { version: number }
}

/** Text is decoded in pieces of about this size, since a commit may be longer than a string can be. */
const PIECE_BYTES = 2 ** 20
const NEWLINE = 10

function parseLine(line: string): Action | undefined {
  try {
    const action = JSON.parse(line)
    if (!isPlainObject(action)) return undefined
    const { txn } = action as Action
    if (txn && !Number.isSafeInteger(txn.version)) {
      const [, digits] = /"version"\s*:\s*(-?\d{1,19})\s*[,}]/.exec(line) ?? []
      if (digits) txn.version = BigInt(digits)
    }
    return action
  } catch {
    return undefined
  }
}

/** The lines of a JSON file of the log, a piece at a time. */
export function* parseActions(bytes: Uint8Array, storage: TableStorage, path: string): Generator<Action[]> {
  const decoder = new TextDecoder('utf-8', { fatal: true })
  let [lineNumber, isEmpty] = [0, true]
  for (let start = 0; start < bytes.length; ) {
    const end = bytes.indexOf(NEWLINE, start + PIECE_BYTES) + 1 || bytes.length
    let text: string
    try {
      text = decoder.decode(bytes.subarray(start, end))
    } catch {
      throw storage.damaged('it is not text in UTF-8', path)
    }
    const actions: Action[] = []
    for (const line of text.replace(/\n$/, '').split('\n')) {
      lineNumber++
      if (line.trim() === '') continue
      const action = parseLine(line)
      if (!action) throw storage.damaged(`line ${lineNumber} is no JSON object`, path)
      actions.push(action)
    }
    isEmpty &&= actions.length === 0
    yield actions
    start = end
  }
  // As a crash can leave it. The rows of that commit would be missing without a word.
  if (isEmpty) throw storage.damaged('this file is empty', path)
}
