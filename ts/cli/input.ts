import { randomUUID } from 'node:crypto'
import { type FileHandle, open, stat, unlink, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { METADATA_FILE } from '../dataset/list/store.js'
import { ConditionError, parseCondition } from '../display/where/index.js'
import {
  type Dataset,
  type DatasetOptions,
  type Filter,
  type OpenOptions,
  openDataset,
  openParquet,
  ParquetError,
  type ParquetFile,
  type Source,
} from '../index.js'
import { UsageError } from './flags/arguments.js'

export type Input = ParquetFile | Dataset

/** `where` is a condition as people type it, which becomes a filter once the columns are known. */
export type InputOptions = DatasetOptions & { where?: string }

type Use = (file: ParquetFile) => Promise<void>

async function withSource(source: Source, options: OpenOptions, use: Use): Promise<void> {
  const file = await openParquet(source, options)
  try {
    await use(file)
  } finally {
    await file.close()
  }
}

async function sourceOf(handle: FileHandle): Promise<Source> {
  return {
    byteLength: (await handle.stat()).size,
    async slice(start: number, end: number) {
      const { buffer, bytesRead } = await handle.read(new Uint8Array(end - start), 0, end - start, start)
      return buffer.subarray(0, bytesRead)
    },
  }
}

/** Parquet is read from its end, so a stream has to be kept whole: on disk, to leave memory bounded. */
async function withStandardInput(options: OpenOptions, use: Use): Promise<void> {
  if (process.stdin.isTTY) throw new UsageError('Standard input is a terminal. Pipe a Parquet file in, or name one.')
  const path = join(tmpdir(), `marquetry-${randomUUID()}`)
  const handle = await open(path, 'wx+', 0o600)
  try {
    // Without a name, the copy goes with the process however that ends.
    await unlink(path)
    await writeFile(handle, process.stdin)
    await withSource(await sourceOf(handle), options, use)
  } catch (error) {
    if (!(error instanceof ParquetError)) throw error
    const { code, reason, column, rowGroup, byteOffset } = error
    throw new ParquetError(code, reason, { source: 'standard input', column, rowGroup, byteOffset })
  } finally {
    await handle.close()
  }
}

export const INPUT_USAGE = `INPUT is a file, a URL, - for standard input, or a dataset: a folder, a glob, an s3:// prefix, a _metadata file,
several files and folders, or a Delta, Iceberg or Hudi table.`

/** What exists under this very name is no glob, whatever its characters. */
async function mayBeDataset(name: string): Promise<boolean> {
  if (METADATA_FILE.test(name)) return true
  if (/^https?:\/\//i.test(name)) return !/\.parquet([?#]|$)/i.test(name)
  if (/^[a-z][a-z\d+.-]+:\/\//i.test(name)) return /^s3:/i.test(name)
  if (/(^|[\\/])_metadata$/.test(name)) return true
  return stat(name).then(
    stats => stats.isDirectory(),
    () => /[*?[{]/.test(name),
  )
}

export const filterFor = ({ schema }: Input, { where, filter, ...options }: InputOptions): Filter | undefined =>
  where === undefined ? filter : parseCondition(where, schema, options)

/**
 * A dataset that is opened with its filter reads no footer in the partitions that it rules out, but a condition needs the
 * columns first. A filter that keeps nothing gets them from one file, and the dataset's own columns then confirm the result.
 */
async function openWhere(source: string | string[], { where, ...options }: InputOptions): Promise<[Dataset, Filter?]> {
  if (where === undefined) return [await openDataset(source, options), options.filter]
  let opened: Filter | undefined = { $or: [] }
  for (let attempt = 0; ; attempt++) {
    const dataset = await openDataset(source, { ...options, filter: opened })
    let filter: Filter | undefined
    try {
      filter = filterFor(dataset, { ...options, where })
    } catch (error) {
      // The other files may have the column, or a wider type for it.
      if (!opened || !(error instanceof ConditionError)) throw await dataset.close().then(() => error)
    }
    if (!opened || isDeepStrictEqual(filter, opened)) return [dataset, opened ?? filter]
    await dataset.close()
    opened = attempt === 0 ? filter : undefined
  }
}

/** Opens what a command line names. `use` must pass `filter` to each of its reads. */
export async function withInput(
  names: string[],
  given: InputOptions,
  use: (input: Input, filter: Filter | undefined) => Promise<void>,
): Promise<void> {
  const { version, asOf, allowedLocations, where: _, ...options } = given
  const useFile: Use = file => use(file, filterFor(file, given))
  const [name] = names
  const isAlone = names.length === 1
  if (names.length === 0) throw new UsageError('Expected one file or more, a folder, or - for standard input.')
  const isOfTable = version !== undefined || asOf !== undefined
  if (isOfTable && name === '-') throw new UsageError('Standard input has no versions.')
  if (isAlone && name === '-') return withStandardInput(options, useFile)
  if (names.includes('-')) throw new UsageError('Standard input cannot be read together with other files.')
  if (isAlone && !isOfTable && !(await mayBeDataset(name))) return withSource(name, options, useFile)
  const [dataset, filter] = await openWhere(isAlone ? name : names, given)
  try {
    // Only opening it tells a remote file from a prefix or a table.
    const isRemoteFile = (): boolean =>
      /^https?:/i.test(name) || (/^s3:/i.test(name) && dataset.files[0]?.path === name)
    const isObject = isAlone && !dataset.table && isRemoteFile()
    await (isObject ? withSource(name, options, useFile) : use(dataset, filter))
  } finally {
    await dataset.close()
  }
}
