// A Delta table that is open for a change.
import { folders } from '#folders'
import { isS3 } from '../../../../io/s3/options.js'
import { ParquetError, placed } from '../../../../support/errors.js'
import { DEFAULT_LIMITS } from '../../../../support/limits.js'
import type { DatasetWriteOptions } from '../../../options.js'
import type { Collection } from '../../../scan/collection.js'
import { collectionOf } from '../../collect.js'
import { TableStorage } from '../../storage/storage.js'
import type { AddFile } from '../actions.js'
import { fileListOf } from '../delta.js'
import { loadState } from '../replay.js'
import { TableState } from '../state.js'
import { blankDefinition } from './definition.js'
import { checkWritable, type Definition } from './features.js'
import type { ObjectStore } from './store/objects.js'

export type TableOptions = Pick<DatasetWriteOptions, 's3' | 'signal' | 'backend' | 'threads' | 'encryption'>

export interface OpenTable {
  storage: TableStorage
  objects: ObjectStore
  /** Blank, and at version -1, if the table is yet to be made. A commit moves it on. */
  state: TableState
  /** As they were when the table was opened. */
  definition: Definition
}

async function objectsAt(location: string, options: TableOptions): Promise<ObjectStore> {
  if (isS3(location) || !folders) return (await import('./store/bucket.js')).bucketObjects(location, options)
  return (await (await folders()).loadFolderObjects()).folderObjects(location)
}

async function openTable(location: string, options: TableOptions, mayBeNew: boolean): Promise<OpenTable> {
  const { s3, signal, backend, threads, encryption } = options
  if (encryption) {
    const reason = 'A Delta table cannot be encrypted: other engines could not read it, and its log would show values.'
    throw new ParquetError('UNSUPPORTED', reason)
  }
  const storage = await TableStorage.at(location, { s3, signal, backend, threads, limits: DEFAULT_LIMITS })
  const state = (await loadState(storage)) ?? Object.assign(new TableState(storage), blankDefinition())
  if (state.version < 0 && !mayBeNew) throw new ParquetError('NOT_FOUND', 'This Delta table has no commits.')
  checkWritable(state)
  const definition = { protocol: state.protocol, metadata: state.metadata }
  return { storage, objects: await objectsAt(location, { s3 }), state, definition }
}

export function withTable<Result>(
  location: string,
  options: TableOptions,
  work: (table: OpenTable) => Promise<Result>,
  mayBeNew = false,
): Promise<Result> {
  return openTable(location, options, mayBeNew)
    .then(work)
    .catch(error => Promise.reject(placed(error, { source: location })))
}

/** Some files as one thing to scan. Its members are in the order of `files`. */
export function collect({ storage }: OpenTable, definition: Definition, files: AddFile[]): Collection {
  const state = Object.assign(new TableState(storage), definition)
  state.apply(files.map(add => ({ add })))
  return collectionOf(storage, fileListOf(storage, state), new AbortController().signal)
}
