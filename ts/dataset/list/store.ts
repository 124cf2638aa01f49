// Where a dataset's files are kept: a folder, or a prefix of a bucket.

import type { Sink } from '../../io/sink.js'
import type { ByteSource, Requester } from '../../io/source.js'
import { ParquetError, quote } from '../../support/errors.js'

/** The footers of all files in one, as Spark and pyarrow can write it. */
export const SUMMARY_FILE = '_metadata'
/** Holds the types of the keys, which their text alone does not tell. */
export const TYPES_FILE = '_partitioning.json'
/** Which files of a dataset share a schema. */
export const RECORD_FILE = '_schemas.json'
/** Holds one empty file, whose name is a hash of files that all have one schema. */
export const MARK_FOLDER = '_schemas'
/** The latest commits to a folder. */
export const LOG_FILE = '_commits.json'

export interface StoredFile {
  /** From the store's root, with `/` between its steps. */
  path: string
  /** An absolute path or a URL, by which another process can open it. */
  location: string
  /** The source holds nothing scarce between its reads. */
  open(requester: Requester): Promise<ByteSource>
}

/** A file to remove, unless it has another version by then. */
export interface Removal {
  path: string
  version: string | undefined
}

/** New files, and old ones to remove. */
export interface Transaction {
  /** The file is no part of the dataset before `commit`. */
  create(path: string): Promise<Sink>
  /** Replaces a small file at the root. In a folder that is part of the next commit. */
  writeText(name: typeof TYPES_FILE | typeof RECORD_FILE, text: string): Promise<void>
  /** Replaces the empty file in `MARK_FOLDER` in the same way. */
  writeMark(name: string): Promise<void>
  /** One that was created and closed. */
  created(path: string): StoredFile
  /**
   * Adds the files created since the last commit, and removes those that `decide` gives, and a summary. Where the store
   * can see to it, no other commit runs from the call of `decide` on.
   */
  commit(decide: () => Promise<Removal[]>): Promise<void>
  /** Drops what was not committed. Never fails. */
  end(): Promise<void>
}

export interface Store {
  readonly name: string
  /** The files that `isHidden` lets through, in any order; with `most`, at least that many of them. */
  list(signal: AbortSignal | undefined, most?: number): Promise<StoredFile[]>
  /** Throws a `TableMet` if any folder above is a table. A listing looks there only if the folder's name gives cause. */
  refuseTableAbove(signal: AbortSignal | undefined): Promise<void>
  /** For a path that `checkInside` has passed. */
  file(path: string): StoredFile
  /** Of a small file at the root, if it exists. */
  readText(name: string, signal: AbortSignal | undefined): Promise<string | undefined>
  /** Of a file that was listed. It changes with the file's content. */
  versionOf(path: string): Promise<string | undefined>
  /** Only one exclusive transaction runs at a time, where the store can tell. */
  begin(isExclusive: boolean, signal: AbortSignal | undefined): Promise<Transaction>
}

/**
 * The markers, checksums and work in progress of Hadoop, Spark and others, and what Explorer and Finder leave. A partition
 * key may start with `_`.
 */
export const isHidden = (name: string): boolean =>
  name.startsWith('.') ||
  (name.startsWith('_') && !name.includes('=')) ||
  /(\.crc|_\$folder\$)$/.test(name) ||
  /^(thumbs\.db|desktop\.ini|Icon\r)$/i.test(name)

export type TableFormatName = 'delta' | 'iceberg' | 'hudi'

const TABLE_FORMATS: [RegExp, TableFormatName, string][] = [
  [/(^|\/)_delta_log(\/|$)/, 'delta', 'a Delta Lake'],
  [/(^|\/)\.hoodie(\/|$)/, 'hudi', 'an Apache Hudi'],
  [/(^|\/)metadata\/([^/]*\.metadata\.json(\.gz)?|version-hint\.text)$/, 'iceberg', 'an Apache Iceberg'],
]

/** A path or URL of one state of an Iceberg table. */
export const METADATA_FILE = /\.metadata\.json(\.gz)?([?#].*)?$/

/** What a listing fails with when it meets a table. So a plain folder pays nothing for the question. */
export class TableMet extends ParquetError {
  /** Set if the folder that was listed is the table itself. */
  readonly format: TableFormatName | undefined
  /** With its article, as in "an Apache Hudi". */
  readonly title: string

  constructor(title: string, source: string, format: TableFormatName | undefined) {
    const reason = `These files belong to ${title} table, and may hold rows that were deleted or replaced. Open the table's own folder, and choose rows with a filter.`
    super('UNSUPPORTED', reason, { source })
    this.format = format
    this.title = title
  }
}

/** Call with every path that a listing meets, hidden ones too. `isListed` says that it starts at the listed folder. */
export function refuseTableFormat(path: string, source: string, isListed = true): void {
  for (const [pattern, format, title] of TABLE_FORMATS) {
    const match = pattern.exec(path)
    if (match) throw new TableMet(title, source, isListed && match.index === 0 ? format : undefined)
  }
}

/** Hudi's partitions can have any name, but each holds this file. */
export const isHudiPartitionMark = (path: string): boolean => /(^|\/)\.hoodie_partition_metadata[^/]*$/.test(path)

/** Call after a listing that met such a mark, and no table. */
export const refuseHudiPartition = (source: string): void => refuseTableFormat('.hoodie', source, false)

/** For a path that a file names. */
export function checkInside(path: unknown, source: string): string {
  const isInside =
    typeof path === 'string' &&
    !/[\\\0]|^[a-z][a-z\d+.-]*:/i.test(path) &&
    path.split('/').every(step => step !== '' && step !== '..')
  if (isInside) return path
  throw new ParquetError('CORRUPT_METADATA', `The path ${quote(String(path))} leads outside the dataset.`, { source })
}
