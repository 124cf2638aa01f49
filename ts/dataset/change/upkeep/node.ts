// What `#upkeep` provides in Node: the changes that replace a dataset's files.
import { lazy } from '../../../support/lazy.js'

const loaders = {
  loadCompaction: lazy(() => import('../compact.js')),
  loadDeletion: lazy(() => import('../delete.js')),
}

/** Undefined where there is no file system. */
export const upkeep: typeof loaders | undefined = loaders
