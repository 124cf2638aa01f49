// Bundles the library for Node and for browsers, and writes its type declarations.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { gzipSync } from 'fflate'

const root = fileURLToPath(new URL('..', import.meta.url))
const ENTRY = 'ts/index.ts'
const COMMON = /** @type {const} */ ({ absWorkingDir: root, format: 'esm', bundle: true })
const WASM_FILES = ['marquetry.wasm', 'encode.wasm', 'inflate.wasm']
/** Too large to ship both as a file and inside a script. */
const EMBEDDED_ONLY = ['brotli.wasm']

/** @typedef {Map<string, Uint8Array>} Files By name. */

/**
 * @param {import('esbuild').BuildOptions} options
 * @returns {Promise<Files>}
 */
async function bundle(options) {
  const { outputFiles } = await build({ ...COMMON, ...options, write: false })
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
      const contents = files.get(path) ?? new Uint8Array(0)
      return path.endsWith('.wasm')
        ? { contents: gzipSync(contents, { level: 9, mtime: 0 }), loader: 'base64' }
        : { contents, loader: 'text' }
    })
  },
})

/**
 * esbuild makes a chunk for each set of entry points that share code, and small chunks compress badly. Once every lazy
 * part imports the main entry point, all that this loads anyway is one chunk.
 * @param {import('esbuild').BuildOptions} options
 * @returns {Promise<import('esbuild').Plugin>}
 */
async function keepWhole(options) {
  const { inputs } = (await build({ ...COMMON, ...options, write: false, metafile: true })).metafile
  const eager = new Set([ENTRY])
  for (const path of eager) {
    for (const { path: imported, kind, external } of inputs[path].imports) {
      if (kind === 'import-statement' && !external) eager.add(imported)
    }
  }
  const eagerFiles = new Set([...eager].map(path => join(root, path)))
  return {
    name: 'keep-whole',
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /./ }, ({ path, kind }) =>
        kind === 'entry-point' || path === 'main-entry' ? { path: join(root, ENTRY), sideEffects: true } : null,
      )
      onLoad({ filter: /\.ts$/ }, ({ path }) =>
        eagerFiles.has(path) ? null : { contents: `${readFileSync(path, 'utf8')}\nimport 'main-entry'`, loader: 'ts' },
      )
    },
  }
}

async function bundleForBrowsers() {
  /** @type {import('esbuild').BuildOptions} */
  const common = { outdir: 'dist/browser', platform: 'browser', target: 'es2023', minify: true }
  const worker = await bundle({ ...common, entryPoints: ['ts/backend/wasm/worker.ts'], format: 'iife' })
  const assets = new Map([...readWasm(WASM_FILES), ...worker])
  const options = {
    ...common,
    entryPoints: [ENTRY],
    splitting: true,
    plugins: [embed(new Map([...assets, ...readWasm(EMBEDDED_ONLY)]))],
    alias: {
      '#platform': './ts/platform/browser.ts',
      // The package's own entry point cannot limit how much a page expands.
      'brotli-decoder': './node_modules/brotli/dec/decode.js',
      'brotli-streams': './node_modules/brotli/dec/streams.js',
    },
  }
  const scripts = await bundle({ ...options, plugins: [...options.plugins, await keepWhole(options)] })
  return new Map([...assets, ...scripts])
}

function bundleForNode() {
  return bundle({
    entryPoints: { index: ENTRY, cli: 'ts/cli/main.ts' },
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
