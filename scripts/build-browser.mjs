// The scripts and WebAssembly modules of dist/browser.
import { existsSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { gzipSync } from 'fflate'
import { bundle, wholeChunks } from './bundle.mjs'
import { entryPoints } from './entries.mjs'
import { root } from './stamps.mjs'

/** @typedef {import('./bundle.mjs').Files} Files */

const WASM_FILES = ['marquetry.wasm', 'encode.wasm', 'query.wasm']
/** Too large to ship both as a file and inside a script. */
const EMBEDDED_ONLY = ['inflate.wasm', 'brotli.wasm']
/** As a folder, since a chunk is named after the last part of its module's id. */
const EMBEDDED = '\0embedded/'

/** A page that reads only footers downloads no code for rows. */
const CHUNKS = {
  // With what both of the others import, so that neither needs the other.
  footer: ['ts/index.ts', 'ts/support/concurrency.ts'],
  rows: ['ts/query/api.ts'],
  http: ['ts/io/http/open.ts'],
}

/**
 * @param {string[]} names
 * @returns {Files} Empty until the Rust crate is built.
 */
function readWasm(names) {
  const paths = names.map(name => join(root, 'wasm/pkg', name)).filter(path => existsSync(path))
  return new Map(paths.map(path => [basename(path), readFileSync(path)]))
}

/**
 * Resolves `embedded:NAME` to a file's text, or for WebAssembly to the Base64 of its gzip.
 * @param {Files} files
 * @returns {import('rolldown').Plugin}
 */
const embed = files => ({
  name: 'embed',
  resolveId: { filter: { id: /^embedded:/ }, handler: id => EMBEDDED + id.split(':')[1] },
  load(id) {
    if (!id.startsWith(EMBEDDED)) return null
    const name = id.slice(EMBEDDED.length)
    const contents = files.get(name) ?? new Uint8Array(0)
    const text = name.endsWith('.wasm')
      ? Buffer.from(gzipSync(contents, { level: 9, mtime: 0 })).toString('base64')
      : Buffer.from(contents).toString()
    return { code: `export default ${JSON.stringify(text)}`, moduleType: 'js' }
  },
})

export async function bundleForBrowsers() {
  /** @type {import('rolldown').InputOptions} */
  const common = { platform: 'browser', transform: { target: 'es2023' } }
  const output = { dir: 'dist/browser', minify: true }
  const worker = await bundle(
    { ...common, input: 'ts/backend/wasm/worker.ts' },
    { ...output, format: 'iife', strict: true, sourcemap: false },
  )
  const assets = new Map([...readWasm(WASM_FILES), ...worker])
  // The package's own entry point cannot limit how much a page expands.
  const alias = {
    'brotli-decoder': join(root, 'node_modules/brotli/dec/decode.js'),
    'brotli-streams': join(root, 'node_modules/brotli/dec/streams.js'),
  }
  const plugins = [embed(new Map([...assets, ...readWasm(EMBEDDED_ONLY)]))]
  const scripts = await bundle(
    { ...common, input: entryPoints('dist/browser'), plugins, resolve: { alias } },
    { ...output, codeSplitting: wholeChunks(CHUNKS) },
  )
  return new Map([...assets, ...scripts])
}
