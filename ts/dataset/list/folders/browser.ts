// What `#folders` provides in browsers, which have no file system.
export const folders: typeof import('./node.js').folders = undefined
