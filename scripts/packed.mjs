// The scripts that carry WebAssembly modules, and the code that loads them. ts/platform/browser-packed.ts unpacks them.
import { gzipSync } from 'node:zlib'

/** @typedef {import('./bundle.mjs').Files} Files */

/** These are also shipped as files, which Node and Cloudflare Workers need. The others are too large for that. */
export const SHIPPED_AS_FILES = ['marquetry', 'encode', 'query']
export const MODULE_NAMES = [...SHIPPED_AS_FILES, 'inflate', 'brotli']
/** A page asks for the files of these first, and Vite always copies those. */
const FETCHED_AS_FILES = ['marquetry', 'encode']

/** Tables are looked for in blocks, since a module stores its data in pieces, without long runs of zeros. */
const BLOCK_BYTES = 2 ** 11

const dictionaryPath = '../node_modules/brotli/dec/dictionary-data.js'
/** @type {Uint8Array} */
const dictionary = (await import(dictionaryPath)).initData()
const logarithms = new Uint8Array(new Float32Array(2 ** 16).map((_, i) => Math.log2(i || 1)).buffer)

/**
 * Overwrites the blocks of a table with zeros, and says where they were.
 * @param {Buffer} bytes
 * @param {Uint8Array} table
 */
function takeOut(bytes, table) {
  const gaps = []
  for (let start = 0; start < table.length; start += BLOCK_BYTES) {
    const block = table.subarray(start, start + BLOCK_BYTES)
    const at = bytes.indexOf(block)
    if (at < 0) continue
    bytes.fill(0, at, at + block.length)
    gaps.push([at, start, block.length])
  }
  return gaps
}

/**
 * @param {Uint8Array} contents
 * @param {Record<string, Uint8Array>} tables
 */
function pack(contents, tables) {
  const bytes = Buffer.from(contents)
  const found = Object.entries(tables).map(([name, table]) => [name, takeOut(bytes, table)])
  const gaps = Object.fromEntries(found.filter(([, places]) => places.length > 0))
  const base64 = gzipSync(bytes, { level: 9 }).toString('base64')
  return `export default ${JSON.stringify({ base64, gaps })}\n`
}

/**
 * The targets of `#packed/*` in package.json.
 * @param {Files} modules The .wasm files that are built.
 * @returns {Files}
 */
export function packedScripts(modules) {
  const scripts = [['dictionary-packed.js', pack(dictionary, {})]]
  for (const name of MODULE_NAMES) {
    const module = modules.get(`${name}.wasm`)
    const isCompiled = module && SHIPPED_AS_FILES.includes(name)
    const missing = `throw new Error('${name}.wasm is not available here.')\nexport default null\n`
    scripts.push(
      [`${name}-packed.js`, module ? pack(module, { dictionary, logarithms }) : missing],
      [`${name}-workerd.js`, isCompiled ? `export { default } from './${name}.wasm'\n` : missing],
    )
  }
  return new Map(scripts.map(([name, text]) => [name, Buffer.from(text)]))
}

/**
 * A bundler follows `#packed/NAME`, by the conditions of its target. Without a bundler that fails, and the script is
 * loaded from beside this one. A build of Vite takes the second way too, with the script as an asset, since it would
 * put all that a worker can import into the worker's one script.
 * @param {string} name
 */
function loaderOf(name) {
  const path = `'./${name}-packed.js'`
  const location = FETCHED_AS_FILES.includes(name) ? path : `new URL(${path}, import.meta.url).href`
  return `import beside from 'packed:beside'
    const load = () => beside(${location})
    export default () => import.meta.env?.PROD && !import.meta.env.SSR ? load() : import('#packed/${name}').catch(load)`
}

const BESIDE = 'export default location => import(/* @vite-ignore */ /* webpackIgnore: true */ location)'

/**
 * Resolves `packed:NAME` to a function that loads that script.
 * @type {import('rolldown').Plugin}
 */
export const packedLoaders = {
  name: 'packed-loaders',
  resolveId: {
    filter: { id: /^packed:|^#packed\// },
    handler: id => (id[0] === '#' ? { id, external: true } : `\0${id}`),
  },
  load(id) {
    if (!id.startsWith('\0packed:')) return null
    const [, name] = id.split(':')
    return { code: name === 'beside' ? BESIDE : loaderOf(name), moduleType: 'js' }
  },
}

/**
 * Gives the decoder in JavaScript empty memory in place of its own copy of the dictionary.
 * @type {import('rolldown').Plugin}
 */
export const sharedDictionary = {
  name: 'shared-dictionary',
  resolveId: { filter: { id: /^(#dictionary-data|brotli-dictionary)$/ }, handler: () => '\0dictionary' },
  load: id =>
    id === '\0dictionary'
      ? `const bytes = new Uint8Array(${dictionary.length}); export const initData = () => bytes`
      : null,
}
