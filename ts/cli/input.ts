import { randomUUID } from 'node:crypto'
import { type FileHandle, open, unlink, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { openParquet, ParquetError, type ParquetFile, type ReadOptions, type Source } from '../index.js'
import { UsageError } from './arguments.js'

type Use = (file: ParquetFile) => Promise<void>

async function withSource(source: Source, options: ReadOptions, use: Use): Promise<void> {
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
async function withStandardInput(options: ReadOptions, use: Use): Promise<void> {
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

/** Opens the file that a command line names, where `-` is standard input. */
export function withInput(name: string, options: ReadOptions, use: Use): Promise<void> {
  return name === '-' ? withStandardInput(options, use) : withSource(name, options, use)
}
