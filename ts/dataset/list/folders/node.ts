// What `#folders` provides in Node.
import { lazy } from '../../../support/lazy.js'

/** Undefined where there is no file system. */
export const folders: (() => Promise<typeof import('../node-folders.js')>) | undefined = lazy(
  () => import('../node-folders.js'),
)
