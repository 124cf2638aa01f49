// Bundles the library for Node and for browsers, and writes its type declarations.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { basename, dirname, join } from 'node:path'
import { build } from 'esbuild'
import { gzipSync } from 'fflate'
import { inWholeChunks, loadAtOnce } from './chunks.mjs'
import { declarations } from './declarations.mjs'
import { entryPoints } from './entries.mjs'
import { notices } from './notices.mjs'
import { byLine } from './source-maps.mjs'
import { filesIn, fingerprint, root, unlessCurrent } from './stamps.mjs'

const ENTRY = 'ts/index.ts'
/** What reads rows, where the main entry point reads only footers. */
const READER = 'ts/read/api/results.ts'
const COMMON = /** @type {const} */ ({ absWorkingDir: root, format: 'esm', bundle: true })
const WASM_FILES = ['marquetry.wasm', 'encode.wasm']
/** Too large to ship both as a file and inside a script. */
const EMBEDDED_ONLY = ['inflate.wasm', 'brotli.wasm']

/** @typedef {Map<string, Uint8Array>} Files By name. */

/** @type {Set<string>} Every source file that has code in a bundle. */
const bundled = new Set()

/**
 * @param {import('esbuild').BuildOptions} options
 * @returns {Promise<Files>}
 */
async function bundle(options) {
  const maps = { sourcemap: true, sourcesContent: false }
  const { outputFiles, metafile } = await build({ ...maps, ...options, write: false, metafile: true })
  for (const { inputs } of Object.values(metafile.outputs)) for (const path of Object.keys(inputs)) bundled.add(path)
  return new Map(
    outputFiles.map(file => [
      basename(file.path),
      file.path.endsWith('.map') ? Buffer.from(byLine(file.text)) : file.contents,
    ]),
  )
}

/**
 * Replaces the folder's files one by one, so that whoever runs them meanwhile finds each one whole.
 * @param {string} folder
 * @param {Files} files
 */
function publish(folder, files) {
  const path = join(root, folder)
  for (const [name, contents] of files) {
    mkdirSync(dirname(join(path, name)), { recursive: true })
    const draft = join(path, `../.draft-${process.pid}`)
    writeFileSync(draft, contents, { mode: name === 'cli.js' ? 0o755 : 0o644 })
    renameSync(draft, join(path, name))
  }
  for (const name of filesIn(folder)) if (!files.has(name)) rmSync(join(path, name), { force: true })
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

async function bundleForBrowsers() {
  /** @type {import('esbuild').BuildOptions} */
  const common = { ...COMMON, outdir: 'dist/browser', platform: 'browser', target: 'es2023', minify: true }
  const worker = await bundle({
    ...common,
    entryPoints: ['ts/backend/wasm/worker.ts'],
    format: 'iife',
    sourcemap: false,
  })
  const assets = new Map([...readWasm(WASM_FILES), ...worker])
  const options = {
    ...common,
    entryPoints: entryPoints('dist/browser'),
    plugins: [embed(new Map([...assets, ...readWasm(EMBEDDED_ONLY)]))],
    alias: {
      // The package's own entry point cannot limit how much a page expands.
      'brotli-decoder': './node_modules/brotli/dec/decode.js',
      'brotli-streams': './node_modules/brotli/dec/streams.js',
    },
  }
  const scripts = await bundle(await inWholeChunks(options, [ENTRY, READER, 'ts/io/http/open.ts']))
  return new Map([...assets, ...scripts])
}

/**
 * The package has each WebAssembly module once, so Node reads those of the browser build.
 * @type {import('./chunks.mjs').Rewrite}
 */
const shareWasm = (_, source) => source.replaceAll('../../wasm/pkg/', '../browser/')

/**
 * An import of one of Node's modules evaluates all its exports, and so loads streams and more that a read never uses.
 * @type {import('./chunks.mjs').Rewrite}
 */
function requireBuiltins(_, source) {
  const rewritten = source.replace(/^import \{([^}]+)\} from ('node:(?:fs|os|url|util)')/gm, (_, names, builtin) => {
    const values = names.replace(/\btype \w+,?/g, '').replaceAll(' as ', ': ')
    return `const {${values}} = requireFrom(import.meta.url)(${builtin})`
  })
  return rewritten === source ? source : `${rewritten}\nimport { createRequire as requireFrom } from 'node:module'`
}

/**
 * CommonJS reaches the library by `import()`, so that a process has one copy of it.
 * @type {import('esbuild').Plugin}
 */
const importMainEntry = {
  name: 'import-main-entry',
  setup({ onResolve }) {
    onResolve({ filter: /\/index\.js$/ }, ({ path, resolveDir, kind }) => {
      if (join(resolveDir, path).replace(/js$/, 'ts') !== join(root, ENTRY)) return null
      if (kind === 'dynamic-import') return { path: './index.js', external: true }
      return { errors: [{ text: 'An entry point for CommonJS can load the main one only by import().' }] }
    })
  },
}

/**
 * Bundled CommonJS packages ask for Node's modules by `require`, which an ES module lacks.
 * @type {import('esbuild').Plugin}
 */
const importBuiltins = {
  name: 'import-builtins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^[\w:]+$/ }, ({ path, kind }) =>
      kind === 'require-call' && isBuiltin(path) ? { path, namespace: 'builtin' } : null,
    )
    onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({ contents: `export * from '${path}'` }))
  },
}

async function bundleForNode() {
  /** @type {import('esbuild').BuildOptions} */
  const common = {
    ...COMMON,
    outdir: 'dist/node',
    platform: 'node',
    target: 'node20',
    mainFields: ['module', 'main'],
    // Names stay, for stack traces. Lines stay short, since Node prints the one that threw.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
  }
  const entries = { ...entryPoints('dist/node'), cli: 'ts/cli/main.ts' }
  const options = { ...common, entryPoints: entries, plugins: [importBuiltins] }
  const rewrites = [shareWasm, requireBuiltins, loadAtOnce([READER, 'ts/format/traits.ts', 'ts/backend/wasm/node.ts'])]
  const modules = await bundle(await inWholeChunks(options, [ENTRY, 'ts/reference/backend.ts'], rewrites))
  const commonJs = await bundle({
    ...common,
    entryPoints: entryPoints('dist/node', '.cjs'),
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    plugins: [importMainEntry],
  })
  return new Map([...modules, ...commonJs])
}

export function buildJs() {
  const sources = ['ts', 'scripts', 'wasm/pkg'].flatMap(folder => filesIn(folder).map(path => `${folder}/${path}`))
  const settings = ['package.json', 'package-lock.json', 'tsconfig.json', 'tsconfig.types.json']
  return unlessCurrent('dist/node', fingerprint([...sources, ...settings]), async () => {
    publish('dist/node', await bundleForNode())
    publish('dist/browser', await bundleForBrowsers())
    writeFileSync(join(root, 'dist/NOTICE'), notices(bundled))
    publish('dist/types', declarations())
  })
}
