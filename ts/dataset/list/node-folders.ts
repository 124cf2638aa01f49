// What datasets need of a file system.
import { resolve, sep } from 'node:path'
import { cachedAccess } from '../../backend/native.js'
import { openReopenable as openFirst } from '../../io/reopenable-file.js'
import type { ByteSource } from '../../io/source.js'
import { folderStore as storeOf } from './folder-store.js'
import type { Store } from './store.js'

export { toPath } from '../../io/file.js'
export { kindOfPath } from './folder-store.js'
export { resolve }

/** With `/` between its steps on every system. */
export const absolutePath = (path: string): string => resolve(path).replaceAll(sep, '/')
export const loadLocalPlace = (): Promise<typeof import('../tables/storage/local.js')> =>
  import('../tables/storage/local.js')
export const loadFolderObjects = (): Promise<typeof import('../tables/delta/write/store/folder.js')> =>
  import('../tables/delta/write/store/folder.js')

export const folderStore = (folder: string): Store => storeOf(folder, cachedAccess)
export const openReopenable = (path: string): Promise<ByteSource> => openFirst([path], cachedAccess)
