import type { NameOf, TypedOpenOptions, TypedReads, WithNulls } from '../file/typed.js'
import type { Source } from '../io/source.js'
import type { OpenOptions } from '../read/file/options.js'
import { lazy } from '../support/lazy.js'
import type { Row } from '../table/table.js'
import { guard, type WriteData } from '../write/api.js'
import type { DatasetSummary } from './change/reports.js'
import type { Dataset } from './dataset.js'
import type { DatasetOptions, DatasetWriteOptions } from './options.js'
import type { Split } from './scan/splits.js'

export { compact, deleteRows, vacuum } from '#upkeep'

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

/** Adds files to a folder or an `s3://` prefix. In a folder or a Delta table, readers see all of them or none. */
export async function writeDataset<T = Row>(
  folder: string | URL,
  data: WriteData<NoInfer<T>>,
  options?: DatasetWriteOptions<T>,
): Promise<DatasetSummary> {
  guard(data)
  return (await loadWriting()).writeDataset(folder, data, options)
}
