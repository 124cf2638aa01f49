import { ParquetError } from '../errors.js'
import { limitConcurrency } from '../promises.js'
import { type CachedAccess, fileChanged, openFile } from './file.js'
import type { ByteSource } from './source.js'

/** For all datasets together; well under the 256 descriptors that macOS gives a process. */
const inSlot = limitConcurrency(64)

async function openFirst([path, ...others]: string[], cached: CachedAccess): Promise<ByteSource> {
  try {
    return await openFile(path, cached)
  } catch (error) {
    if (others.length === 0 || (error as ParquetError).code !== 'NOT_FOUND') throw error
    return openFirst(others, cached)
  }
}

/** A file that holds a descriptor until `rest()`, and afterwards only during each read. It may move along `paths`. */
export async function openBriefly(paths: string[], cached: CachedAccess): Promise<ByteSource> {
  let held: ByteSource | undefined = await openFirst(paths, cached)
  const { name, byteLength, costs, version } = held
  const rest = async (): Promise<void> => {
    const source = held
    held = undefined
    await source?.close()
  }
  const readAgain: ByteSource['read'] = async (...request) => {
    const source = await openFirst(paths, cached).catch(error => {
      if (error.code !== 'NOT_FOUND') throw error
      throw new ParquetError('SOURCE_CHANGED', 'The file has gone, perhaps by a compaction. Open the dataset again.')
    })
    try {
      if (source.version !== version) throw fileChanged()
      await source.read(...request)
      source.checkUnchanged?.()
    } finally {
      await source.close()
    }
  }
  return {
    name,
    byteLength,
    costs,
    version,
    rest,
    close: rest,
    read: (...request) => held?.read(...request) ?? inSlot(() => readAgain(...request)),
  }
}
