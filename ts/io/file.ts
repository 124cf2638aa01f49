import { fstatSync, type Stats } from 'node:fs'
import { constants, type FileHandle, open } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { messageOf, ParquetError } from '../errors.js'
import { type ByteSource, countRequest, LOCAL_COSTS } from './source.js'

/** One system call reads less than 2 GiB. */
const MAX_READ = 2 ** 30

function fileError(cause: unknown, source: string): ParquetError {
  if (cause instanceof ParquetError) return cause
  const { code } = cause as NodeJS.ErrnoException
  if (code === 'ENOENT' || code === 'ENOTDIR')
    return new ParquetError('NOT_FOUND', 'There is no such file.', { source, cause })
  return new ParquetError('IO', `The file could not be read: ${messageOf(cause)}`, { source, cause })
}

function fileSource(handle: FileHandle, opened: Stats, name: string): ByteSource {
  // A file that is renamed over stays whole behind our descriptor; one that is rewritten in place does not.
  const hasChanged = (): boolean => {
    const { size, mtimeMs } = fstatSync(handle.fd)
    return size !== opened.size || mtimeMs !== opened.mtimeMs
  }
  return {
    name,
    byteLength: opened.size,
    costs: LOCAL_COSTS,
    async read(byteOffset, target, requester) {
      try {
        for (let filled = 0; filled < target.length; ) {
          const { bytesRead } = await handle.read(
            target,
            filled,
            Math.min(target.length - filled, MAX_READ),
            byteOffset + filled,
          )
          if (bytesRead === 0 || hasChanged()) {
            throw new ParquetError('SOURCE_CHANGED', 'The file changed while it was open. Open it again.', {
              byteOffset,
            })
          }
          filled += bytesRead
        }
      } catch (error) {
        throw fileError(error, name)
      }
      countRequest(requester, target.length)
    },
    close: () => handle.close(),
  }
}

export async function openFile(location: string | URL): Promise<ByteSource> {
  let handle: FileHandle | undefined
  try {
    const path = typeof location === 'string' ? location : fileURLToPath(location)
    // Without O_NONBLOCK, opening a named pipe waits for a writer.
    handle = await open(path, constants.O_RDONLY | constants.O_NONBLOCK)
    const stats = fstatSync(handle.fd)
    if (stats.isFile()) return fileSource(handle, stats, path)
    const reason = stats.isDirectory()
      ? 'This is a folder. Name a Parquet file in it.'
      : 'This is a pipe or a device, and Parquet is read from its end. Save it to a file, or pass its bytes.'
    throw new ParquetError('INVALID_ARGUMENT', reason, { source: path })
  } catch (error) {
    await handle?.close()
    throw fileError(error, String(location))
  }
}
