import { upkeep } from '#upkeep'
import type { NameOf, TypedOpenOptions, TypedReads, WithNulls } from '../file/typed.js'
import type { Source } from '../io/source.js'
import type { Filter } from '../plan/filter.js'
import type { OpenOptions } from '../read/file/options.js'
import { ParquetError } from '../support/errors.js'
import { lazy } from '../support/lazy.js'
import type { Row } from '../table/table.js'
import { guard, type WriteData } from '../write/api.js'
import type { CompactReport } from './change/compact.js'
import type { DeleteReport } from './change/delete.js'
import type { DatasetSummary } from './change/write.js'
import type { Dataset } from './dataset.js'
import type { CompactOptions, DatasetOptions, DatasetWriteOptions, DeleteOptions } from './options.js'
import type { Split } from './scan/splits.js'

const load = lazy(() => import('./dataset.js'))
const loadWriting = lazy(() => import('./change/write.js'))

type DatasetInput = string | URL | readonly Source[]

/** A dataset that was opened with a schema. */
export type TypedDataset<Shape, Name extends NameOf<Shape> = NameOf<Shape>> = TypedReads<
  WithNulls<Shape>,
  Name & keyof WithNulls<Shape>
> &
  Omit<Dataset, keyof TypedReads<Shape, Name>>

/** With a schema, values are converted to its types, and the rows have its type. */
export function openDataset<Shape, Name extends NameOf<Shape> = NameOf<Shape>>(
  input: DatasetInput,
  options: TypedOpenOptions<Shape, Name> &
    Pick<DatasetOptions, 'partitioning' | 'version' | 'asOf' | 'allowedLocations'>,
): Promise<TypedDataset<Shape, Name>>
/** Opens a folder, a glob, an `s3://` prefix, a `_metadata` file or a list of sources as one table. */
export function openDataset<T = Row>(input: DatasetInput, options?: DatasetOptions): Promise<Dataset<T>>
export async function openDataset(input: DatasetInput, options?: unknown): Promise<unknown> {
  return (await load()).openDataset(input, options)
}

/** Opens one of the parts that `dataset.splits()` describes. */
export async function openSplit<T = Row>(split: Split, options?: OpenOptions): Promise<Dataset<T>> {
  return (await load()).openSplit(split, options)
}

/** Adds files to a folder or an `s3://` prefix. In a folder, readers see all of them or none. */
export async function writeDataset<T = Row>(
  folder: string | URL,
  data: WriteData<NoInfer<T>>,
  options?: DatasetWriteOptions<T>,
): Promise<DatasetSummary> {
  guard(data)
  return (await loadWriting()).writeDataset(folder, data, options)
}

/** Removes the rows that pass the filter from a folder, in one commit. */
export async function deleteRows(folder: string | URL, filter: Filter, options?: DeleteOptions): Promise<DeleteReport> {
  if (!upkeep) throw new ParquetError('UNSUPPORTED', 'Deleting rows needs a local folder.')
  return (await upkeep.loadDeletion()).deleteRows(folder, filter, options)
}

/** Merges the small files of each partition of a folder into large ones. Safe to kill at any moment. */
export async function compact(folder: string | URL, options?: CompactOptions): Promise<CompactReport> {
  if (!upkeep) throw new ParquetError('UNSUPPORTED', 'Compaction needs a local folder.')
  return (await upkeep.loadCompaction()).compact(folder, options)
}
