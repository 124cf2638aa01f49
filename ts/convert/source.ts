// From what a user names as the input to the rows that it stands for.
import { METADATA_FILE, TableMet } from '../dataset/list/store.js'
import { type Dataset, type Source, Table } from '../index.js'
import { toPath } from '../io/file.js'
import { isUrl } from '../io/location.js'
import { isS3, s3Text } from '../io/s3/options.js'
import { OPEN_RULES, resolveOptions } from '../read/file/options.js'
import { atPlace, ParquetError, placed } from '../support/errors.js'
import { ignore } from '../support/promises.js'
import { formatOfName, inputFormat, LOADERS } from './formats.js'
import { type FileSource, isPath, namesMany, openInput, type Resources } from './input.js'
import type { ConvertOptions } from './options.js'
import { type OpenSource, ofDataset, openDatasetInput, openParquetInput, rowsOfTable } from './parquet.js'

export type ConvertSource = FileSource | readonly FileSource[] | Table<unknown> | Pick<Dataset<unknown>, 'files'>

async function openFile(source: FileSource, options: ConvertOptions, resources: Resources): Promise<OpenSource> {
  const input = await openInput(source, options, resources)
  const { name } = input
  const from = options.from ?? atPlace({ source: name }, () => inputFormat(input))
  const named = (error: unknown): Promise<never> => Promise.reject(placed(error, { source: name }))
  if (from === 'parquet') return { from, name, parquet: await openParquetInput(input, options, resources).catch(named) }
  return { from, name, read: async context => (await LOADERS[from]()).read(input, context) }
}

async function openNamed(path: string, options: ConvertOptions, resources: Resources): Promise<OpenSource> {
  const asDataset = async (): Promise<OpenSource> => ({
    from: 'parquet',
    parquet: await openDatasetInput(path, options, resources),
  })
  const asMany = async (): Promise<OpenSource> =>
    (await import('./many/list.js'))
      .openMany(path, options, resources)
      .catch(error => (error instanceof TableMet ? asDataset() : Promise.reject(error)))
  const isOfTable = options.version !== undefined || options.asOf || METADATA_FILE.test(path)
  if (isOfTable || /(^|[\\/])_metadata$/.test(path)) return asDataset()
  if (await namesMany(path)) return asMany()
  if (!isS3(path) && (!isUrl(path) || formatOfName(path.replace(/[?#].*/s, ''))))
    return openFile(path, options, resources)
  // Only asking the server tells an object from a prefix, and a file from a table.
  if (isS3(path))
    return openFile(path, options, resources).catch(error =>
      ['NOT_FOUND', 'INVALID_ARGUMENT'].includes(error.code)
        ? asMany().catch(firstIfAbsent(error))
        : Promise.reject(error),
    )
  const file = openFile(path, options, resources)
  // A page that lists a folder passes for CSV.
  if (await file.then(({ from }) => options.from || from !== 'csv', ignore)) return file
  const table = await (await import('../dataset/tables/open.js'))
    .tableAt(path, undefined, resolveOptions({ signal: options.signal }, OPEN_RULES))
    .catch(ignore)
  return table ? asDataset() : file
}

const firstIfAbsent = (first: Error) => (error: ParquetError) =>
  Promise.reject(error.code === 'NOT_FOUND' ? first : error)

export async function openConvertSource(
  source: ConvertSource,
  options: ConvertOptions,
  resources: Resources,
): Promise<OpenSource> {
  if (isPath(source)) {
    const text = isS3(source) ? s3Text(source) : String(source)
    return openNamed(/^file:/i.test(text) ? toPath(new URL(text)) : text, options, resources)
  }
  if (options.version !== undefined || options.asOf)
    throw new ParquetError('INVALID_ARGUMENT', "The options version and asOf need a table's folder as the input.")
  if (source instanceof Table) return { from: 'parquet', read: ({ options }) => rowsOfTable(source as Table, options) }
  if (typeof Object(source).sourcesOf === 'function')
    return { from: 'parquet', parquet: await ofDataset(source as Dataset, options) }
  if (Array.isArray(source)) return (await import('./many/list.js')).openMany(source, options, resources)
  return openFile(source as Source, options, resources)
}
