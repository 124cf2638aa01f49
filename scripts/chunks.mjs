// esbuild makes a chunk for each set of entry points that share code. Small chunks compress badly, and each costs a
// request or a round of Node's loader, so these plugins keep together what is loaded together.
import { readFileSync } from 'node:fs'
import { join, posix, relative, sep } from 'node:path'
import { build } from 'esbuild'
import { root } from './stamps.mjs'

/** @typedef {(path: string, source: string) => string} Rewrite The path is from the repository's root. */
/** @typedef {import('esbuild').Metafile['inputs']} Inputs */

const WHOLE = 'whole:'

/**
 * @param {Rewrite[]} rewrites
 * @returns {import('esbuild').Plugin}
 */
const rewriting = rewrites => ({
  name: 'rewrite',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^whole:/ }, ({ path }) => ({ path: join(root, path.slice(WHOLE.length)), sideEffects: true }))
    onLoad({ filter: /\.ts$/, namespace: 'file' }, ({ path }) => {
      const name = relative(root, path).replaceAll(sep, '/')
      const contents = rewrites.reduce((source, rewrite) => rewrite(name, source), readFileSync(path, 'utf8'))
      return { contents, loader: 'ts' }
    })
  },
})

/**
 * Turns each `import()` of these files into a plain import.
 * @param {string[]} paths
 * @returns {Rewrite}
 */
export const loadAtOnce = paths => (path, source) => {
  let imports = ''
  const rewritten = source.replace(/(?<!typeof )import\('(\.[^']*)\.js'\)/g, (call, stem) => {
    if (!paths.includes(posix.join(path, '..', `${stem}.ts`))) return call
    const name = `${posix.basename(stem).replaceAll('-', '_')}_module`
    imports += `\nimport * as ${name} from '${stem}.js'`
    return `Promise.resolve(${name})`
  })
  return rewritten + imports
}

/**
 * @param {Inputs} inputs
 * @param {string} path
 */
const plainImports = (inputs, path) =>
  inputs[path].imports.filter(({ kind, external }) => kind === 'import-statement' && !external).map(({ path }) => path)

/**
 * Has a file that imports any of a group import its head too, so that the same entry points reach all of the group.
 * @param {Inputs} inputs
 * @param {string[]} heads
 * @returns {Rewrite}
 */
function importHeads(inputs, heads) {
  /** @type {Map<string, string>} */
  const headOf = new Map()
  for (const head of heads) {
    const group = new Set([head])
    for (const path of group) {
      headOf.set(path, head)
      for (const imported of plainImports(inputs, path)) if (!headOf.has(imported)) group.add(imported)
    }
  }
  return (path, source) => {
    if (!(path in inputs)) return source
    const needed = new Set([heads[0], ...plainImports(inputs, path).map(imported => headOf.get(imported))])
    const others = heads.filter(head => needed.has(head) && head !== headOf.get(path))
    return source + others.map(head => `\nimport '${WHOLE}${head}'`).join('')
  }
}

/**
 * Options by which each head, with all that it imports and no earlier head does, is one chunk.
 * @param {import('esbuild').BuildOptions} options
 * @param {string[]} heads The first is the main entry point.
 * @param {Rewrite[]} rewrites
 * @returns {Promise<import('esbuild').BuildOptions>}
 */
export async function inWholeChunks(options, heads, rewrites = []) {
  /** @type {import('esbuild').Plugin} */
  const keepHeads = {
    name: 'keep-heads',
    // An entry point would take "sideEffects" from package.json, and a bare import of it would be dropped.
    setup({ onResolve }) {
      onResolve({ filter: /\.[jt]s$/ }, ({ path, resolveDir }) => {
        const file = join(resolveDir, path).replace(/js$/, 'ts')
        return heads.some(head => join(root, head) === file) ? { path: file, sideEffects: true } : null
      })
    },
  }
  const withRewrites = (/** @type {Rewrite[]} */ all) => ({
    ...options,
    splitting: true,
    plugins: [...(options.plugins ?? []), keepHeads, rewriting(all)],
  })
  const { inputs } = (await build({ ...withRewrites(rewrites), write: false, metafile: true })).metafile
  return withRewrites([...rewrites, importHeads(inputs, heads)])
}
