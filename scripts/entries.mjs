// The entry points, as "exports" in package.json lists them. The types in dist/types/X.d.ts name the source, ts/X.ts.
import { readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { root } from './stamps.mjs'

/** @typedef {string | { [condition: string]: Target }} Target */

/** @type {Record<string, Target>} */
const subpaths = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).exports

/** @type {(target: Target) => string[]} */
const pathsOf = target => (typeof target === 'string' ? [target] : Object.values(target).flatMap(pathsOf))

const entries = Object.values(subpaths).flatMap(target => {
  const paths = pathsOf(target)
  const [, module] = paths.join('\n').match(/^\.\/dist\/types\/(.+)\.d\.ts$/m) ?? []
  return module ? [{ module, paths }] : []
})

/** Paths from ts/, and from dist/types, without an extension. */
export const entryModules = entries.map(({ module }) => module)

/**
 * The source of each script that is exported from a folder, by the script's name.
 * @param {string} folder
 * @returns {Record<string, string>}
 */
export function entryPoints(folder) {
  return Object.fromEntries(
    entries.flatMap(({ module, paths }) =>
      paths
        .filter(path => path.startsWith(`./${folder}/`) && path.endsWith('.js'))
        .map(path => [basename(path, '.js'), `ts/${module}.ts`]),
    ),
  )
}
