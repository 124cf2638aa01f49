// Turns Node's chunks into CommonJS, which `require`, Jest and `import` can all load, and gives each entry point a small
// ES module that passes its names on. Rolldown's own CommonJS defines a getter for each name that chunks share, and calls
// it at each use. Here such a name is copied once, when its chunk loads.
import { RUNTIME_MODULE_ID } from 'rolldown'

/** @typedef {import('rolldown').RenderedChunk} Chunk */

// Before minification, Rolldown prints each of these on a line of its own.
const IMPORT = /^import (?:(?:\{ (.*) \}|(?:\* as )?([\w$]+)) from )?"(.+)";$/gm
const EXPORT = /^export \{ ?(.*?) ?\};$/gm
const DYNAMIC_IMPORT = /(?<![\w$.])import\("([^"]+)"\)/g
const TAKEN_NAME = /^(?:(?:async )?function\*?|class|const|let|var) (require|module|exports|process)(?![\w$])/m
const PACKAGE_FILE = /new URL\(("\.[^"]+"), import\.meta\.url\)/g

/** A server that was bundled into an ES module has no `require`, and no `__filename`. */
const load = (/** @type {string} */ path) =>
  path.startsWith('node:') ? `(process.getBuiltinModule?.("${path}") ?? require("${path}"))` : `require("${path}")`
const OWN_URL = `${load('node:url')}.pathToFileURL(typeof __filename === "string" ? __filename : process.argv[1] ?? "")`

/** File tracers follow this form. Bundlers leave it alone, so none of them fails on the addon or on an absent file. */
const packageFile = (/** @type {string} */ literal) =>
  `${load('node:url')}.pathToFileURL(require("node:path").join(__dirname, ${literal}))`

/** `a as b, c` gives `[['a', 'b'], ['c', 'c']]`. */
const pairsOf = (/** @type {string} */ list) =>
  list
    .split(', ')
    .filter(Boolean)
    .map(item => item.split(' as '))
    .map(([from, to = from]) => [from, to])

/**
 * A copy is stale if its variable changes later, or if it is made while its own chunk is still loading.
 * @param {string} code
 * @param {Chunk} chunk
 * @param {Record<string, Chunk>} chunks
 */
function checkCopiesAreSafe(code, chunk, chunks) {
  const reached = new Set(chunk.imports)
  for (const name of reached) for (const next of chunks[name]?.imports ?? []) reached.add(next)
  if (reached.has(chunk.fileName)) throw new Error(`The chunk ${chunk.name} imports itself, by way of others.`)
  const exported = [...code.matchAll(EXPORT)].flatMap(([, list]) => pairsOf(list).map(([local]) => local))
  const changing = [...code.matchAll(/^let ([\w$]+)/gm)].find(([, name]) => exported.includes(name))
  if (changing) throw new Error(`${changing[1]} is shared between chunks, so it must be a constant.`)
}

/** @param {Chunk | undefined} chunk */
export const holdsOnlyHelpers = chunk => chunk?.moduleIds.length === 1 && chunk.moduleIds[0] === RUNTIME_MODULE_ID

/** @param {import('rolldown').OutputChunk} entry */
function esModuleOf({ fileName, exports, code }) {
  if (code.startsWith('#!')) return `#!/usr/bin/env node\nimport './${fileName}'\n`
  const names = exports.filter(name => name !== 'default')
  const lines = [`import entry from './${fileName}'`, `export const { ${names.join(', ')} } = entry`]
  if (exports.includes('default')) lines.push('export default entry.default')
  return `${lines.join('\n')}\n`
}

/** @type {import('rolldown').Plugin} */
export const asCommonJs = {
  name: 'as-common-js',
  renderChunk(code, chunk, _, { chunks }) {
    // finish-chunks.mjs copies the helpers into the chunks that import them.
    if (holdsOnlyHelpers(chunk)) return null
    checkCopiesAreSafe(code, chunk, chunks)
    const [, taken] = code.match(TAKEN_NAME) ?? []
    if (taken) throw new Error(`The chunk ${chunk.name} declares \`${taken}\`, which CommonJS needs. Rename it.`)
    const converted = code
      .replace(IMPORT, (statement, list, whole, path) => {
        if (holdsOnlyHelpers(chunks[path.slice(2)])) return statement
        const target = list ? `{ ${pairsOf(list).map(([name, local]) => `${name}: ${local}`)} }` : whole
        return target ? `const ${target} = ${load(path)};` : `${load(path)};`
      })
      .replace(
        EXPORT,
        (_, list) => `module.exports = { ${pairsOf(list).map(([local, name]) => `${name}: ${local}`)} };`,
      )
      .replace(DYNAMIC_IMPORT, (_, path) => `Promise.resolve().then(() => ${load(path)})`)
      .replace(PACKAGE_FILE, (_, literal) => packageFile(literal))
      .replaceAll('import.meta.url', `${OWN_URL}.href`)
    // No line has moved, and the source maps give only lines.
    return { code: converted, map: null }
  },
  generateBundle(_, files) {
    for (const file of Object.values(files)) {
      if (file.type !== 'chunk' || !file.isEntry) continue
      this.emitFile({ type: 'asset', fileName: `${file.name}.js`, source: esModuleOf(file) })
    }
  },
}
