// The scripts and WebAssembly modules of dist/browser.
import { existsSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { bundle, wholeChunks } from './bundle.mjs'
import { entryPoints } from './entries.mjs'
import { MODULE_NAMES, packedLoaders, packedScripts, SHIPPED_AS_FILES, sharedDictionary } from './packed.mjs'
import { root } from './stamps.mjs'
import { explainAbsentWasm } from './without-wasm.mjs'

/** @typedef {import('./bundle.mjs').Files} Files */

/** As a folder, since a chunk is named after the last part of its module's id. */
const EMBEDDED = '\0embedded/'

/** A page that reads only footers downloads no code for rows. */
const CHUNKS = {
  // With what both of the others import, so that neither needs the other.
  footer: ['ts/index.ts', 'ts/support/concurrency.ts'],
  rows: ['ts/query/api.ts', 'ts/backend/wasm/pooled.ts'],
  http: ['ts/io/http/open.ts'],
}

/**
 * @param {string[]} names
 * @returns {Files} Empty until the Rust crate is built.
 */
function readWasm(names) {
  const paths = names.map(name => join(root, 'wasm/pkg', `${name}.wasm`)).filter(path => existsSync(path))
  return new Map(paths.map(path => [basename(path), readFileSync(path)]))
}

/**
 * Resolves `embedded:NAME` to a file's text.
 * @param {Files} files
 * @returns {import('rolldown').Plugin}
 */
const embed = files => ({
  name: 'embed',
  resolveId: { filter: { id: /^embedded:/ }, handler: id => EMBEDDED + id.split(':')[1] },
  load(id) {
    if (!id.startsWith(EMBEDDED)) return null
    const text = Buffer.from(files.get(id.slice(EMBEDDED.length)) ?? '').toString()
    return { code: `export default ${JSON.stringify(text)}`, moduleType: 'js' }
  },
})

const HELPER_IMPORT = /^import \{ \w+ as __exportAll \} from "\.\/rolldown-runtime\S+$/m
const HELPER =
  'function __exportAll(all) { for (const name in all) Object.defineProperty(all, name, { get: all[name] }); return all }'

/**
 * Rolldown keeps its helpers in a file of their own, which would cost a read one more round trip for one line.
 * @type {import('rolldown').Plugin}
 */
const inlineHelper = {
  name: 'inline-helper',
  renderChunk: code => ({ code: code.replace(HELPER_IMPORT, HELPER), map: null }),
}

export async function bundleForBrowsers() {
  /** @type {import('rolldown').InputOptions} */
  const common = { platform: 'browser', transform: { target: 'es2023' } }
  // The package holds no TypeScript for a browser's tools to show, so source maps would only take room in it.
  const output = { dir: 'dist/browser', minify: true, sourcemap: false }
  const worker = await bundle(
    { ...common, input: 'ts/backend/wasm/worker.ts' },
    { ...output, format: 'iife', strict: true },
  )
  // The package's own entry point cannot limit how much a page expands.
  const alias = {
    'brotli-decoder': join(root, 'node_modules/brotli/dec/decode.js'),
    'brotli-streams': join(root, 'node_modules/brotli/dec/streams.js'),
  }
  const plugins = [explainAbsentWasm, embed(worker), packedLoaders, sharedDictionary, inlineHelper]
  const scripts = await bundle(
    { ...common, input: entryPoints('dist/browser'), plugins, resolve: { alias } },
    // A program's bundler reads the comments that mark calls and imports.
    { ...output, comments: { annotation: true, legal: false, jsdoc: false }, codeSplitting: wholeChunks(CHUNKS) },
  )
  return new Map([...readWasm(SHIPPED_AS_FILES), ...packedScripts(readWasm(MODULE_NAMES)), ...worker, ...scripts])
}
