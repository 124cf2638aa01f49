// Bundles the library for Node and for browsers, and writes its type declarations.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { gzipSync } from 'node:zlib'
import { build } from 'esbuild'

const root = fileURLToPath(new URL('..', import.meta.url))
const WASM_FILES = ['marquetry.wasm', 'encode.wasm', 'inflate.wasm']
/** Too large to ship both as a file and inside a script. */
const EMBEDDED_ONLY = ['brotli.wasm']

/** @typedef {Map<string, Uint8Array>} Files By name. */

/**
 * @param {import('esbuild').BuildOptions} options
 * @returns {Promise<Files>}
 */
async function bundle(options) {
  const { outputFiles } = await build({ absWorkingDir: root, format: 'esm', bundle: true, ...options, write: false })
  return new Map(outputFiles.map(file => [basename(file.path), file.contents]))
}

/**
 * Replaces the folder's files one by one, so that whoever runs them meanwhile finds each one whole.
 * @param {string} folder
 * @param {Files} files
 */
function publish(folder, files) {
  const path = join(root, folder)
  mkdirSync(path, { recursive: true })
  for (const [name, contents] of files) {
    const draft = join(path, `../.draft-${process.pid}`)
    writeFileSync(draft, contents, { mode: name === 'cli.js' ? 0o755 : 0o644 })
    renameSync(draft, join(path, name))
  }
  for (const name of readdirSync(path)) if (!files.has(name)) rmSync(join(path, name), { recursive: true, force: true })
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
 * @returns {import('esbuild').Plugin}
 */
const embed = files => ({
  name: 'embed',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^embedded:/ }, ({ path }) => ({ path: path.split(':')[1], namespace: 'embedded' }))
    onLoad({ filter: /./, namespace: 'embedded' }, ({ path }) => {
      const contents = files.get(path) ?? ''
      return path.endsWith('.wasm')
        ? { contents: gzipSync(contents, { level: 9 }), loader: 'base64' }
        : { contents, loader: 'text' }
    })
  },
})

async function bundleForBrowsers() {
  /** @type {import('esbuild').BuildOptions} */
  const common = { outdir: 'dist/browser', platform: 'browser', target: 'es2023', minify: true }
  const worker = await bundle({ ...common, entryPoints: ['ts/backend/wasm/worker.ts'], format: 'iife' })
  const assets = new Map([...readWasm(WASM_FILES), ...worker])
  const scripts = await bundle({
    ...common,
    entryPoints: ['ts/index.ts'],
    splitting: true,
    plugins: [embed(new Map([...assets, ...readWasm(EMBEDDED_ONLY)]))],
    alias: {
      '#platform': './ts/platform/browser.ts',
      // The package's own entry point cannot limit how much a page expands.
      'brotli-decoder': './node_modules/brotli/dec/decode.js',
      'brotli-streams': './node_modules/brotli/dec/streams.js',
    },
  })
  return new Map([...assets, ...scripts])
}

function bundleForNode() {
  return bundle({
    entryPoints: { index: 'ts/index.ts', cli: 'ts/cli/main.ts' },
    outdir: 'dist/node',
    platform: 'node',
    target: 'node20',
    splitting: true,
    external: ['@uwdata/flechette', 'fzstd'],
  })
}

export async function buildJs() {
  publish('dist/node', await bundleForNode())
  publish('dist/browser', await bundleForBrowsers())
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], {
    cwd: root,
    stdio: 'inherit',
  })
}
