import { randomUUID } from 'node:crypto'
import { type FileHandle, open, stat, unlink, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { METADATA_FILE } from '../dataset/list/store.js'
import {
  type Dataset,
  type DatasetOptions,
  type OpenOptions,
  openDataset,
  openParquet,
  ParquetError,
  type ParquetFile,
  type Source,
} from '../index.js'
import { UsageError } from './flags/arguments.js'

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

/** Opens what a command line names. */
export async function withInput(
  names: string[],
  { version, asOf, allowedLocations, ...options }: DatasetOptions,
  use: (input: ParquetFile | Dataset) => Promise<void>,
): Promise<void> {
  const [name] = names
  const isAlone = names.length === 1
  if (names.length === 0) throw new UsageError('Expected one file or more, a folder, or - for standard input.')
  const isOfTable = version !== undefined || asOf !== undefined
  if (isOfTable && name === '-') throw new UsageError('Standard input has no versions.')
  if (isAlone && name === '-') return withStandardInput(options, use)
  if (names.includes('-')) throw new UsageError('Standard input cannot be read together with other files.')
  if (isAlone && !isOfTable && !(await mayBeDataset(name))) return withSource(name, options, use)
  const dataset = await openDataset(isAlone ? name : names, { ...options, version, asOf, allowedLocations })
  try {
    // Only opening it tells a remote file from a prefix or a table.
    const isRemoteFile = (): boolean =>
      /^https?:/i.test(name) || (/^s3:/i.test(name) && dataset.files[0]?.path === name)
    const isObject = isAlone && !dataset.table && isRemoteFile()
    await (isObject ? withSource(name, options, use) : use(dataset))
  } finally {
    await dataset.close()
  }
}
