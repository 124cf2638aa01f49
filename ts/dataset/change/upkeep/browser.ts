// What `#upkeep` provides in browsers, which have no file system.
export const upkeep: typeof import('./node.js').upkeep = undefined
