// What a table format provides: from a table's log to its columns and its list of files.
// To add one, write a `TableFormat` and name it in `registry.ts`. All else that a dataset does then works.
import type { Field } from '../../format/fields.js'
import type { Requester } from '../../io/source.js'
import type { Member } from '../list/member.js'
import type { TableFormatName } from '../list/store.js'
import type { StatedColumns } from '../schema/describe.js'
import type { TableStorage } from './storage/storage.js'

/** Which state of a table a dataset shows. */
export interface TableInfo {
  format: TableFormatName
  /** Delta's version, Iceberg's snapshot id or Hudi's instant. Undefined if nothing was committed yet. */
  version: bigint | undefined
  /** Of that commit, where the log or the store tells. */
  timestamp: Date | undefined
  /** The commit or metadata file that was taken, as a path from the table's folder. */
  metadata: string
}

/** One commit. */
export interface TableVersion {
  version: bigint
  timestamp: Date | undefined
  /** In the format's own words, such as `'WRITE'`, `'append'` or `'deltacommit'`. */
  operation: string | undefined
  /** What else the writer recorded, as JSON values. */
  details: Record<string, unknown>
}

/** At most one of `version` and `asOf` is set. With neither, the newest state is wanted. */
export interface SnapshotRequest {
  version?: bigint
  /** The last commit at or before it. */
  asOf?: Date
  /** Set if the user named an Iceberg metadata file: its path from the table's folder. */
  metadataFile?: string
}

/**
 * One data file. There may be millions, so leave the parsing of bounds to `boundsOf`. It and the other optional members
 * are called as methods, so a class can provide them. `Member` describes them.
 */
export interface TableFile
  extends Pick<Member, 'constants' | 'boundsOf' | 'mayPass' | 'checkStored' | 'loadDeletedRows'> {
  /** What `TableStorage.resolve` gave. */
  path: string
  byteLength?: number
  /** With the deleted rows. */
  rowCount?: number
  /** How many rows `loadDeletedRows` would give. Set it only if that is exact, since `count` relies on it. */
  deletedRowCount?: number
  /**
   * For rows that no Parquet file holds, such as those of a Hudi log: makes a Parquet file of them, when a read first
   * needs it. `path` then only names it, and a split carries the bytes.
   */
  loadBytes?(requester: Requester): Promise<Uint8Array>
}

/** Columns, and the files that hold their rows. */
export interface FileList extends StatedColumns {
  /** In the table's order, partition columns among them. `resolveFields` makes them. */
  fields: Field[]
  /** In the order in which they are read. There may be none. */
  files: TableFile[]
}

export interface Snapshot extends FileList {
  info: TableInfo
}

/**
 * Errors are ParquetErrors: `UNSUPPORTED` names a feature that is not implemented, `CORRUPT_METADATA` is for a damaged
 * log, and `NOT_FOUND` for a version or time that the table does not have. Count what a log lists with `checkEntries`.
 */
export interface TableFormat {
  snapshot(storage: TableStorage, request: SnapshotRequest): Promise<Snapshot>
  /** Newest first, and at most `limit`. */
  history(storage: TableStorage, request: { metadataFile?: string; limit: number }): Promise<TableVersion[]>
}
