// The entry points, as "exports" in package.json lists them. The types in dist/types/X.d.ts name the source, ts/X.ts.
import { readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { root } from './stamps.mjs'

/** @typedef {{ types: string, node?: string, browser?: string, default: string }} Conditions */

/** @type {Record<string, string | Conditions | { import: Conditions, require: Conditions }>} */
const subpaths = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).exports

const targets = Object.values(subpaths).flatMap(target => {
  if (typeof target === 'string') return []
  return 'import' in target ? [target.import, target.require] : [target]
})

/** Paths from dist/types. */
export const declarationEntries = targets.map(({ types }) => types.replace('./dist/types/', ''))

/**
 * The source of each script that is exported from a folder, by the script's name.
 * @param {string} folder
 * @param {string} extension
 * @returns {Record<string, string>}
 */
export function entryPoints(folder, extension = '.js') {
  return Object.fromEntries(
    targets.flatMap(({ types, ...scripts }) =>
      Object.values(scripts)
        .filter(path => path.startsWith(`./${folder}/`) && path.endsWith(extension))
        .map(path => [basename(path, extension), types.replace(/^\.\/dist\/types\/(.+)\.d\.c?ts$/, 'ts/$1.ts')]),
    ),
  )
}
