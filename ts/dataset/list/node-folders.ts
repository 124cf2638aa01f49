// What datasets need of a file system.
import { cachedAccess } from '../../backend/native.js'
import { openReopenable as openFirst } from '../../io/reopenable-file.js'
import type { ByteSource } from '../../io/source.js'
import { folderStore as storeOf } from './folder-store.js'
import type { Store } from './store.js'

export { resolve } from 'node:path'
export { toPath } from '../../io/file.js'
export { kindOfPath } from './folder-store.js'

export const folderStore = (folder: string): Store => storeOf(folder, cachedAccess)
export const openReopenable = (path: string): Promise<ByteSource> => openFirst([path], cachedAccess)
